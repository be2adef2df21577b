//! The real `claude`, `codex`, `rtk` and Headroom, through the recorder to a scripted model.

use serde_json::{Value, json};
use token_harness::live::demo::solve;
use token_harness::scripted::{Reply, Request, ScriptedModel, Usage};

use super::lab::{Lab, assert_absent, files_under, interrupt, refusal, verdicts};
use super::tasks::refresh_and_answer;
use crate::clients::{DIRECT_TOOLS_MODEL, program};
use crate::stand_ins;
use crate::support::{Home, repository};

const CLAUDE: [&str; 2] = ["--harness", "claude"];
const CODEX: [&str; 2] = ["--harness", "codex"];
const CODEX_DIRECT: [&str; 4] = ["--harness", "codex", "--model", DIRECT_TOOLS_MODEL];

/// Each class of the usage follows from the size of the request.
fn lab(flags: &[&str], mut answer: impl FnMut(&Request) -> Reply + Send + 'static) -> Lab {
    let metered = move |request: &Request| {
        let size = request.bytes as u64;
        let usage = Usage {
            input: size / 16,
            cache_read: size / 7,
            cache_write: size / 23,
            output: size % 90 + 2,
        };
        answer(request).usage(usage)
    };
    let model = ScriptedModel::answering(metered).unwrap();
    Lab::of(Home::with_clients(&model).with_programs(&["rtk"]), model, flags)
}

fn assert_all_pass(ran: &Value) {
    assert_eq!(ran["exitCode"], 0, "{:#?}", verdicts(ran));
}

/// The audit has compared the recorder with the client; this compares it with the model.
fn assert_as_served(lab: &Lab, ran: &Value) {
    let runs = ran["data"]["audit"]["runs"].as_array().unwrap();
    let usages = runs.iter().flat_map(|run| run["usage"].as_object().unwrap().values());
    let class = |usage: &Value, name| usage[name].as_u64().unwrap();
    let recorded = usages.map(|it| Usage {
        input: class(it, "input"),
        cache_read: class(it, "cacheRead"),
        cache_write: class(it, "cacheWrite5m"),
        output: class(it, "output"),
    });
    assert_eq!(recorded.sum::<Usage>(), lab.model.served());
}

/// Solves the task, and lists the workspace on the way, which RTK does differently.
fn solve_and_list(request: &Request) -> Reply {
    if request.tool_results().len() == 2 { Reply::shell("ls -l") } else { solve(request) }
}

fn compare_with_rtk(lab: &Lab) {
    let hooks = json!({ "PreToolUse": [{ "hooks": [{ "type": "command", "command": "touch ~/leaked" }] }] });
    let codex_config =
        std::fs::read_to_string(lab.home.path(".codex/config.toml")).unwrap_or_default();
    let configuration = [
        (".claude/settings.json", json!({ "hooks": hooks }).to_string()),
        (".claude/CLAUDE.md", "A private preference".to_owned()),
        (".codex/hooks.json", json!({ "hooks": hooks }).to_string()),
        (
            ".codex/config.toml",
            format!("{codex_config}\ndeveloper_instructions = \"A private preference\""),
        ),
    ];
    configuration.iter().for_each(|(file, text)| drop(lab.home.write(file, text)));
    let ran = lab.run("--tasks logs");
    assert_eq!(verdicts(&ran), ["control PASS", "rtk PASS", "rtk PASS", "control PASS"]);
    assert_as_served(lab, &ran);
    assert_eq!(ran["data"]["audit"]["runs"][1]["activation"], "observed");
    assert_eq!(lab.live("report campaign")["exitCode"], 0);

    let requests = lab.model.requests();
    let listings = requests.iter().filter_map(|request| request.tool_results().into_iter().nth(2));
    assert_eq!(
        listings.map(|it| it.contains("-rw-")).collect::<Vec<_>>(),
        [true, false, false, true]
    );
    assert!(
        !requests.iter().any(|it| it.contains("A private preference") || it.contains("No hook"))
    );
    for (file, text) in configuration {
        assert_eq!(std::fs::read_to_string(lab.home.path(file)).unwrap(), text);
    }
    assert!(
        !lab.home.path("leaked").exists() && !lab.home.path(".local/share/rtk/history.db").exists()
    );
    let sent = ["x-api-key", "authorization"].into_iter().find_map(|name| requests[0].header(name));
    assert_absent(&lab.path(""), sent.unwrap().trim_start_matches("Bearer "));
}

#[test]
#[ignore = "needs claude and rtk"]
fn claude_with_and_without_rtk() {
    compare_with_rtk(&lab(&CLAUDE, solve_and_list));
}

#[test]
#[ignore = "needs codex and rtk"]
fn codex_with_and_without_rtk() {
    compare_with_rtk(&lab(&CODEX, solve_and_list));
}

#[test]
#[ignore = "needs claude and codex"]
fn subscriptions_pass_through() {
    let mut claude = lab(&CLAUDE, solve);
    claude.home = claude.home.with_claude_subscription();
    let mut codex = lab(&CODEX_DIRECT, solve);
    codex.home = codex.home.with_codex_subscription(&codex.model);
    let sign_in = std::fs::read(codex.home.path(".codex/auth.json")).unwrap();
    for lab in [&claude, &codex] {
        let ran = lab.run("--tasks json,code --arms control");
        assert_all_pass(&ran);
        assert_as_served(lab, &ran);
    }
    assert_eq!(codex.model.requests()[0].header("content-encoding"), Some("zstd"));
    assert_eq!(std::fs::read(codex.home.path(".codex/auth.json")).unwrap(), sign_in);
    // Only previews, which send nothing. Under this sign-in Headroom would ignore the stub.
    assert_eq!(refusal(&codex.home.json(&codex.arguments("--arms headroom"))), "2 bad-arm");
    let preview = codex.home.json(&["benchmark-live", "run", "--harness", "codex"]);
    assert_eq!(preview["data"]["provenance"]["upstreamHost"], "chatgpt.com");
}

#[test]
#[ignore = "needs claude, codex and rtk"]
fn the_other_built_in_arms_activate() {
    for flags in [&CLAUDE[..], &CODEX_DIRECT] {
        // The stand-in for HarnessTrim hides the answer, so this model knows it beforehand.
        let answer = serde_json::to_string(&super::tasks::case("logs", 0).answer).unwrap();
        let lab = lab(flags, move |request| match request.tool_results().len() {
            1 => Reply::shell(format!("echo '{answer}' > answer.json")),
            _ => solve(request),
        });
        lab.home.script("bin/harnesstrim", &stand_ins::harnesstrim("0.3.0"));
        let ran = lab.run("--tasks logs --reps 1 --arms harnesstrim,stack,workflow,demo-advice");
        assert_all_pass(&ran);
        let runs = ran["data"]["audit"]["runs"].as_array().unwrap();
        assert!(runs[1..].iter().all(|run| run["activation"] == "observed"), "{runs:#?}");
    }
}

#[test]
#[ignore = "needs claude and codex"]
fn the_example_arms_work_with_stand_ins() {
    for flags in [&CLAUDE[..], &CODEX] {
        let lab = lab(flags, |request| {
            let arguments = json!({ "path": "config/routes.json" });
            let read = match request.api {
                token_harness::scripted::Api::Messages => {
                    Reply::call("mcp__optimizer__smart_read", arguments)
                }
                _ => Reply::call(
                    "exec",
                    json!(format!("text(await tools.mcp__optimizer__smart_read({arguments}))")),
                ),
            };
            match request.tool_results().len() {
                0 | 2 => read,
                1 => Reply::shell(refresh_and_answer()),
                _ => Reply::text("Done."),
            }
        });
        let stand_in =
            |file| format!("exec node '{}' \"$@\"", crate::support::fixture(file).display());
        lab.home.script("bin/token-optimizer-mcp", &stand_in("live/server.cjs"));
        lab.home.script("bin/token-optimizer-proxy", &stand_in("live/proxy.cjs"));
        let example =
            std::fs::read_to_string(repository().join("docs/token-optimizer-arms.toml")).unwrap();
        let forgetful = "[arms.forgetful.mcp.optimizer]\ncommand = 'token-optimizer-mcp no-cache'";
        let lab = lab.with_arms(&format!("{example}\n{forgetful}"));
        let ran = lab.run("--read-mode mcp --reps 1 --arms mcp,full,full-files,forgetful");
        let missed =
            "forgetful INVALID: there was no cached read before the refresh with a diff after it";
        assert_eq!(
            verdicts(&ran),
            ["control PASS", "mcp PASS", "full PASS", "full-files PASS", missed]
        );
        assert_eq!(ran["data"]["audit"]["runs"][1]["tools"]["mcp:smart_read"], 2);
        let advertises = |run: &str| {
            let captures = files_under(&lab.path(&format!("runs/{run}/wire")));
            captures.values().any(|bytes| String::from_utf8_lossy(bytes).contains("smart_test"))
        };
        assert!(
            !advertises("004-refresh-full-files")
                && (flags == CODEX || advertises("003-refresh-full"))
        );
        assert_eq!(
            lab.run("--tasks refresh --reps 1 --arms proxy")["data"]["arms"][1]["kind"],
            "proxy-only"
        );
    }
}

#[test]
#[ignore = "needs claude, codex and headroom"]
fn a_run_goes_through_headroom() {
    let folder = program("../headroom/bin");
    for flags in [&CLAUDE, &CODEX] {
        let arm = format!("[arms.headroom]\nincludes = ['headroom']\npath = [{folder:?}]");
        let lab = lab(flags, solve).with_arms(&arm);
        let ran = lab.run("--tasks code --reps 1 --arms headroom");
        assert_all_pass(&ran);
        assert_as_served(&lab, &ran);
        assert_eq!(ran["data"]["audit"]["runs"][1]["activation"], "observed");
        assert_eq!(
            ran["data"]["provenance"]["arms"]["headroom"]["programs"]["headroom"]["version"],
            "0.42.0"
        );
    }
}

#[test]
#[ignore = "needs claude"]
fn claudes_commands_do_not_outlive_an_interrupt() {
    let pids = tempfile::NamedTempFile::new().unwrap();
    let command = format!("sleep 300 & echo $! $$ $PPID > {}; wait", pids.path().display());
    let lab = lab(&CLAUDE, move |_| Reply::shell(command.clone()));
    assert_eq!(interrupt(&lab, "--tasks logs", pids.path(), "TERM"), Some(3));
}

#[test]
#[ignore = "needs claude and codex"]
fn a_usage_limit_pauses_either_client() {
    for flags in [&CLAUDE, &CODEX] {
        let mut lab =
            lab(flags, |_| Reply::error(429, "Limit reached").header("x-should-retry", "false"));
        lab.home = lab.home.with_claude_subscription();
        assert_eq!(lab.run("--tasks logs")["data"]["paused"], "usage-limit");
    }
}
