//! `update`, against a loopback release server and stand-in package managers.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::{fs, thread};

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::stand_ins::{harnesstrim, rtk};
use crate::support::Home;

const INSTALL: [&str; 4] = ["update", "--provider", "rtk", "--yes"];

/// Serves `releases/` of the home, where 1.2.1 is the latest.
fn with_releases(home: Home) -> Home {
    let (listener, root) = (TcpListener::bind("127.0.0.1:0").unwrap(), home.path("releases"));
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = request[0].split(' ').nth(1).unwrap();
            let (status, body) = match (path, fs::read(root.join(&path[1..]))) {
                ("/latest", _) => ("302 Found\r\nLocation: /tag/v1.2.1", Vec::new()),
                ("/tag/v1.2.1", _) => ("200 OK", Vec::new()),
                (_, Ok(bytes)) => ("200 OK", bytes),
                _ => ("404 Not Found", Vec::new()),
            };
            let head = format!("HTTP/1.0 {status}\r\nContent-Length: {}\r\n\r\n", body.len());
            stream.write_all(&[head.into_bytes(), body].concat()).unwrap();
        }
    });
    home.var("TOKEN_HARNESS_RELEASES", url)
}

/// Publishes a script as release 1.1.0 of the Apache-only edition, and gives the archive's path.
fn publish(home: &Home, script: &str) -> String {
    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-musl" };
    let name = format!("rtk-oss-{}-{system}.tar.gz", std::env::consts::ARCH);
    home.script("project/rtk", script);
    let archive = home.command("tar").args(["-czf", "-", "rtk"]).output().unwrap().stdout;
    let sum = hex::encode(Sha256::digest(&archive));
    home.write("releases/download/v1.1.0/checksums.txt", format!("{sum}  {name}\n"));
    home.write(format!("releases/download/v1.1.0/{name}"), archive).display().to_string()
}

/// A home whose RTK 0.49.0 lies in `dir`.
fn installed_in(dir: &str) -> Home {
    let home = Home::new().var("TOKEN_HARNESS_PROBE_MS", "60000");
    home.script(&format!("{dir}/rtk"), &rtk("0.49.0"));
    let path =
        std::env::join_paths([home.path(dir), home.path("bin"), "/usr/bin".into(), "/bin".into()]);
    with_releases(home.var("PATH", path.unwrap()))
}

fn offer(home: &Home, provider: &str) -> Value {
    home.json(&["update", "--provider", provider])["data"]["providers"][0].take()
}

#[test]
fn a_release_is_checked_installed_and_otherwise_restored() {
    let home = installed_in(".local/bin");
    let installed = || fs::read(home.path(".local/bin/rtk")).unwrap();
    let before = installed();
    assert_eq!(offer(&home, "rtk")["state"], "blocked");

    let archive = publish(&home, &rtk("1.1.0"));
    assert_eq!(home.outcome(&INSTALL[..3]).0, 8);
    fs::write(archive, "tampered").unwrap();
    let ran = home.run(&INSTALL);
    assert!(ran.code == 6 && ran.stderr.contains("published SHA-256"), "{ran}");
    for broken in [rtk("1.0.9"), "echo rtk 1.1.0".to_owned()] {
        publish(&home, &broken);
        assert_eq!(home.outcome(&INSTALL), (6, vec!["update-failed".into()]));
        assert_eq!(installed(), before);
    }

    publish(&home, &rtk("1.1.0"));
    assert_eq!(home.data(&INSTALL)["providers"][0]["outcome"], "committed");
    let after = offer(&home, "rtk");
    assert_eq!(
        [&after["installed"], &after["state"], &after["target"]],
        ["1.1.0", "blocked", "1.2.1"]
    );
    assert_eq!(fs::read(home.path("state/previous/rtk")).unwrap(), before);
}

#[test]
fn each_package_manager_updates_what_it_installed() {
    for (dir, manager, listing, expected) in [
        (
            "Cellar/rtk/bin",
            "brew",
            r#"{"formulae":[{"versions":{"stable":"1.1.0"}}]}"#,
            "upgrade rtk",
        ),
        ("WinGet/Links", "winget", "Version\n1.2.1\n1.1.0", "--exact --version 1.1.0"),
        (".cargo/bin", "cargo", "", "--tag v1.1.0"),
    ] {
        let home = installed_in(dir);
        publish(&home, &rtk("1.1.0"));
        let install = format!("echo \"$@\" >~/ran; cp ~/project/rtk ~/{dir}/rtk");
        let script = format!("case $1 in info|show) echo '{listing}' ;; *) {install} ;; esac");
        home.script(&format!("bin/{manager}"), &script);
        assert_eq!(home.data(&INSTALL)["providers"][0]["outcome"], "committed");
        assert!(fs::read_to_string(home.path("ran")).unwrap().contains(expected));
    }
}

#[test]
fn a_lagging_winget_gives_way_to_the_release() {
    let home = installed_in("WinGet/Links");
    publish(&home, &rtk("1.1.0"));
    home.script("bin/winget", "echo 0.52.0");
    assert_eq!(home.data(&INSTALL)["providers"][0]["channel"], "release");
}

#[test]
fn npm_restores_the_previous_version_or_says_that_it_could_not() {
    let home = installed_in("elsewhere");
    assert_eq!(offer(&home, "rtk")["state"], "no-channel");
    assert_eq!(offer(&home, "harnesstrim")["state"], "not-installed");
    home.script("bin/harnesstrim", &harnesstrim("0.1.0"));
    home.script("bin/npm", "[ $1 = ls ]");
    assert_eq!(offer(&home, "harnesstrim")["state"], "unavailable");

    let npm = r#"case $1 in view) echo '["0.1.0","0.3.1","0.4.0"]' ;; install) cp ~/npm/$3 ~/bin/harnesstrim ;; esac"#;
    home.script("bin/npm", npm);
    home.script("npm/harnesstrim@0.3.1", "echo 0.3.1");
    let install = ["update", "--provider", "harnesstrim", "--yes"];
    assert_eq!(home.outcome(&install).0, 7);
    for dir in ["bin/harnesstrim", "npm/harnesstrim@0.1.0"] {
        home.script(dir, &harnesstrim("0.1.0"));
    }
    assert_eq!(home.outcome(&install).0, 6);
    home.script("npm/harnesstrim@0.3.1", &harnesstrim("0.3.1"));
    assert_eq!(home.data(&install)["providers"][0]["target"], "0.3.1");
}

#[test]
fn a_version_that_would_make_codex_block_every_command_is_not_put_back() {
    let home = installed_in(".local/bin");
    let hook =
        r#"{"matcher": "Bash", "hooks": [{"type": "command", "command": "rtk hook codex"}]}"#;
    home.write(".codex/hooks.json", format!(r#"{{"hooks": {{"PreToolUse": [{hook}]}}}}"#));
    publish(&home, &rtk("1.0.9"));
    assert_eq!(home.outcome(&INSTALL), (7, vec!["update-failed".into(), "restore-refused".into()]));
    assert_eq!(offer(&home, "rtk")["installed"], "1.0.9");
}
