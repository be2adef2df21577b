//! Playwright's tests and its MCP server, against a page that the test serves.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::time::Duration;

use serde_json::{Value, json};
use token_harness::sys::rpc::Peer;

use super::{UNIT, each, repository, text};
use crate::clients::{program, succeed};
use crate::support::Home;

/// Serves one page on a free local port, and gives its address.
fn shop() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            std::thread::spawn(move || {
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                stream.write_all(
                    b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<h1>Total: 42</h1>",
                )
            });
        }
    });
    address
}

/// A project with one of the folders that `.ci/install` fills, and a Chromium that stays offline.
fn project(installed: &str, name: &str) -> Home {
    let home = repository().with_programs(&[]);
    symlink(
        program("playwright").parent().unwrap().with_file_name(installed),
        home.path("project").join(name),
    )
    .unwrap();
    symlink(which::which("npx").unwrap(), home.path("bin/npx")).unwrap();
    home.write("project/.gitignore", name);
    let chromium = which::which("chromium").expect("chromium is on PATH");
    home.stand_in(
        "browser",
        &format!(
            "exec {chromium:?} --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' \"$@\""
        ),
    );
    let browser = home.path("bin/browser");
    home.var("TOKEN_HARNESS_BROWSER", browser).var("npm_config_offline", "true")
}

fn fails_until_filled_in(home: &Home, failing: &str, proof: &str) {
    home.approve("e2e install");
    home.approve(&format!("config set e2e.base_url {}", shop()));
    home.add(r#"Totals --done-when 'The "total" shows \ 합계' --start"#);
    let file = format!("project/{}", text(&home.ok("e2e new")["file"]));
    let failed = home.exits(3, "e2e run");
    assert!(
        text(&failed["checks"][0]["evidence"]["digest"]).contains("Replace this line"),
        "{failed:#}"
    );
    home.edit(&file, failing, proof);
    assert_eq!(home.ok("e2e new")["written"], false);
    home.ok("e2e run");
    assert_eq!(home.ok("task done")["outcome"], "verified");
}

#[test]
#[ignore = "needs Playwright Test and chromium"]
fn a_playwright_test_becomes_evidence() {
    let proof = "await expect(page.locator('h1')).toHaveText('Total: 42'); //";
    fails_until_filled_in(&project("node_modules", "node_modules"), "throw new Error", proof);
}

#[test]
#[ignore = "needs pytest-playwright and chromium"]
fn a_pytest_test_becomes_evidence() {
    let home = project("browser", ".venv");
    home.write("project/requirements.txt", "flask\n");
    fails_until_filled_in(
        &home,
        "pytest.fail",
        "expect(page.locator('h1')).to_have_text('Total: 42') #",
    );
}

#[test]
fn a_browser_check_is_added_beside_the_projects_own() {
    let home = repository();
    home.approve("config set commands.test true");
    home.add("Totals --start");
    assert_eq!(home.refused("e2e new"), "no-done-when");
    assert_eq!(home.refused("e2e run"), "no-e2e-check");
    home.ok("task edit --done-when Shown");
    assert_eq!(home.ok("e2e new")["amended"], false);
    assert_eq!(each(&home.ok("task show")["checks"], "name"), ["test", "e2e"]);
}

#[test]
#[ignore = "needs the Playwright MCP server, codex and chromium"]
fn the_registered_server_answers_a_tool_call() {
    // Chromium's own sandbox does not start for root, as in a container.
    let home = project("node_modules", "node_modules")
        .with_programs(&["codex"])
        .var("PLAYWRIGHT_MCP_SANDBOX", "false");
    home.approve("init --harness claude,codex --browser");
    home.write(
        ".codex/config.toml",
        format!("[projects.{:?}]\ntrust_level = \"trusted\"\n", home.path("project")),
    );
    let mut listing = home.command("codex");
    listing.args(["mcp", "get", "playwright"]);
    assert!(succeed(listing).contains("e2e mcp"));

    let registered: Value = serde_json::from_str(&home.text_of("project/.mcp.json")).unwrap();
    let entry = &registered["mcpServers"]["playwright"];
    let mut command = home.command(&text(&entry["command"]));
    command.args(entry["args"].as_array().unwrap().iter().map(text));
    let mut server = Peer::start(command, Duration::from_secs(180)).unwrap();
    let client = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    server.request::<Value>("initialize", client).unwrap();
    server.notify("notifications/initialized").unwrap();
    let mut call = |name: &str, arguments: Value| {
        server
            .request::<Value>("tools/call", json!({ "name": name, "arguments": arguments }))
            .unwrap()
            .to_string()
    };
    let answer =
        call("browser_navigate", json!({ "url": shop() })) + &call("browser_snapshot", json!({}));
    assert!(answer.contains("Total: 42"), "{answer}");
    call("browser_close", json!({}));

    home.approve("init --browser off");
    assert!(!home.path("project/.mcp.json").exists());
}

#[test]
#[ignore = "needs Playwright and chromium"]
fn the_offline_report_makes_no_request_and_its_map_responds() {
    let home = project("node_modules", "node_modules");
    home.add(&format!("'</script><img src=x> & co' --playbook ship {UNIT} --start"));
    home.ok("playbook review --html ../health.html --no-open");
    let script = r#"
        import { chromium } from "@playwright/test";
        const browser = await chromium.launch({ executablePath: process.env.TOKEN_HARNESS_BROWSER });
        const page = await browser.newPage();
        const seen = [];
        page.on("request", (request) => seen.push(request.url())).on("pageerror", (error) => seen.push(error));
        await page.goto(`file://${process.env.HOME}/health.html`);
        const ship = page.getByRole("button", { name: "ship" }).first();
        await page.getByRole("checkbox").check();
        const before = await ship.getAttribute("transform");
        await ship.press("ArrowRight");
        await ship.press("Enter");
        const turned = before !== (await ship.getAttribute("transform"));
        const dimmed = (await page.locator(".health-dim").count()) > 0;
        const title = (await page.locator("li").textContent()).includes("</script><img src=x> & co");
        console.log(JSON.stringify([seen.length, turned, dimmed, title]));
        await browser.close();"#;
    let mut node = home.command("node");
    node.args(["--input-type=module", "--eval", script]);
    assert_eq!(succeed(node).trim(), "[1,true,true,true]");
}
