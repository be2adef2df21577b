//! The app's server, over real connections. `tests/browser/` drives its pages.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Barrier;
use std::thread;

use chrono::TimeDelta;
use projections::readiness::StepCode;
use projections::stack::CheckedBy;
use serde_json::{Value, json};
use token_harness::host::Host;
use token_harness::sample::history::{self, Spec};
use token_harness::web::{Options, Server};
use token_harness::{dashboard, stack};
use tokio::sync::oneshot;

use crate::support::Home;

const TOKEN: &str = "x-token-harness-token";
const SKILL: &str = ".claude/skills/token-harness/SKILL.md";
#[rustfmt::skip]
const READS: [&str; 10] = [
    "dashboard", "setup", "history?by=session", "savings", "insights", "log", "chain", "work",
    "matrix", "candidates",
];

/// A server on a home in which Claude Code has been used. Dropping it stops the server.
struct App {
    address: String,
    token: String,
    _stop: oneshot::Sender<()>,
}

struct Answer {
    status: u16,
    head: String,
    body: Value,
}

impl Answer {
    fn refusal(&self) -> (u16, &str) {
        (self.status, self.body["diagnostics"][0]["code"].as_str().unwrap_or_default())
    }
}

impl App {
    fn serve(home: &Home, options: Options) -> Self {
        home.write(".claude/settings.json", "{}\n");
        let server = Server::bind(&home.host(), options).unwrap();
        let url = server.url();
        let (address, token) = url.trim_start_matches("http://").split_once("/#token=").unwrap();
        let (stop, stopped) = oneshot::channel();
        thread::spawn(|| server.run_until(async { stopped.await.unwrap_or_default() }));
        Self { address: address.into(), token: token.into(), _stop: stop }
    }

    /// A request as the page sends it, but for `changed` headers. An empty one is left out.
    fn send(&self, line: &str, changed: &[(&str, &str)], body: &str) -> Answer {
        let (origin, length) = (format!("http://{}", self.address), body.len().to_string());
        let mut headers = std::collections::BTreeMap::from([
            ("host", self.address.as_str()),
            ("origin", &origin),
            (TOKEN, &self.token),
            ("content-type", "application/json"),
            ("content-length", &length),
            ("connection", "close"),
        ]);
        headers.extend(changed.iter().copied());
        headers.retain(|_, value| !value.is_empty());
        let headers: String =
            headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all(format!("{line} HTTP/1.1\r\n{headers}\r\n{body}").as_bytes()).unwrap();
        let mut text = Vec::new();
        // A refused body may be left unread, which resets the connection after the answer.
        let _ = stream.read_to_end(&mut text);
        let text = String::from_utf8(text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        let status = head.split(' ').nth(1).unwrap().parse().unwrap();
        Answer { status, head: head.into(), body: serde_json::from_str(body).unwrap_or_default() }
    }

    fn get(&self, route: &str) -> Value {
        let mut answer = self.send(&format!("GET /api/{route}"), &[], "");
        assert_eq!(answer.status, 200, "{route}: {}", answer.body);
        answer.body["data"].take()
    }

    fn post(&self, route: &str, body: &Value) -> Answer {
        self.send(&format!("POST /api/{route}"), &[], &body.to_string())
    }

    /// The body that approves a new preview.
    fn approval(&self, kind: &str) -> Value {
        let preview = self.post("preview", &json!({ "kind": kind })).body;
        json!({ "ticket": preview["data"]["ticket"].as_str().unwrap_or_else(|| panic!("{preview}")) })
    }

    fn is_refreshing(&self) -> bool {
        self.get("activity")["pending"] != json!([])
    }
}

#[test]
fn a_refused_request_writes_nothing_and_spares_the_ticket() {
    let home = Home::new();
    let app = App::serve(&home, Options::default());
    let (approval, events) = (app.approval("agent-skill").to_string(), home.events());
    let other_host = app.address.replace("127.0.0.1", "other.example");
    for (header, value, expected) in [
        ("host", other_host.as_str(), (403, "wrong-host")),
        ("host", "127.0.0.1", (403, "wrong-host")),
        ("origin", "http://other.example", (403, "wrong-origin")),
        ("origin", "null", (403, "wrong-origin")),
        ("origin", "", (403, "wrong-origin")),
        ("sec-fetch-site", "same-site", (403, "cross-site")),
        ("sec-fetch-site", "cross-site", (403, "cross-site")),
        (TOKEN, "", (403, "wrong-token")),
        (TOKEN, &app.token[1..], (403, "wrong-token")),
        ("content-type", "text/plain", (415, "bad-request")),
    ] {
        let answer = app.send("POST /api/apply", &[(header, value)], &approval);
        assert_eq!(answer.refusal(), expected, "{header}: {value}");
    }
    let padded = format!("{approval:<8193}");
    assert_eq!(app.send("POST /api/apply", &[], &padded).status, 413);
    assert_eq!(app.send("GET /api/apply", &[], &approval).status, 405);
    let with_path = approval.replace('{', r#"{"path":"/tmp","#);
    assert_eq!(app.send("POST /api/apply", &[], &with_path).status, 400);
    assert_eq!(app.post("preview", &json!({ "kind": "undo", "path": "/tmp" })).status, 400);
    for route in READS {
        assert_eq!(app.send(&format!("GET /api/{route}"), &[(TOKEN, "")], "").status, 403);
        app.get(route);
    }
    assert_eq!((home.events(), home.path(SKILL).exists()), (events, false));

    assert_eq!(app.send("POST /api/apply", &[], &padded[..8192]).status, 200);
    assert!(home.path(SKILL).exists());
}

#[test]
fn pages_need_no_token_and_forbid_framing() {
    let home = Home::new();
    let app = App::serve(&home, Options::default());
    let page = app.send("GET /usage?by=model", &[(TOKEN, ""), ("origin", "")], "");
    assert_eq!(page.status, 200);
    for expected in ["text/html", "frame-ancestors 'none'", "no-store", "nosniff", "no-referrer"] {
        assert!(page.head.contains(expected), "{expected}");
    }
    assert!(!page.head.contains("access-control"));
    assert_eq!(app.send("GET /../../../tests/browser/support.js", &[], "").status, 404);
}

#[test]
fn a_ticket_works_once_and_only_while_it_is_the_newest() {
    let home = Home::new();
    let app = App::serve(&home, Options::default());
    let (older, newer) = (app.approval("agent-skill"), app.approval("agent-skill"));
    assert_eq!(app.post("apply", &older).refusal(), (409, "ticket-void"));
    assert!(!home.path(SKILL).exists());
    assert_eq!(app.post("apply", &newer).status, 200);
    let events = home.events();
    assert_eq!(app.post("apply", &newer).refusal(), (409, "ticket-void"));
    assert_eq!(home.events(), events);
}

#[test]
fn an_expired_ticket_is_refused() {
    let home = Home::new();
    let app =
        App::serve(&home, Options { ticket_lifetime: TimeDelta::zero(), ..Options::default() });
    assert_eq!(app.post("apply", &app.approval("agent-skill")).refusal(), (409, "ticket-expired"));
    assert!(!home.path(SKILL).exists());
}

#[test]
fn an_undo_never_reverts_edits_that_its_preview_did_not_show() {
    let home = Home::new();
    let app = App::serve(&home, Options::default());
    app.post("apply", &app.approval("agent-skill"));
    let undo = app.approval("undo");
    home.write(SKILL, "mine");
    assert_eq!(app.post("apply", &undo).refusal(), (409, "preview-stale"));
    assert_eq!(std::fs::read_to_string(home.path(SKILL)).unwrap(), "mine");
}

#[test]
fn an_optimized_capture_needs_the_acknowledgement() {
    let home = Home::new();
    let app = App::serve(&home, Options::default());
    let step =
        json!({ "action": "start", "task": "hard", "harness": "claude", "acknowledged": false });
    let start = json!({ "benchmarkId": "fix", "variant": "optimized", "step": step });
    assert_eq!(app.post("capture", &start).refusal(), (400, "not-acknowledged"));
    assert_eq!(home.events(), 0);
}

#[test]
fn a_read_only_app_has_no_write_routes() {
    let home = Home::new();
    let app = App::serve(&home, Options { read_only: true, ..Options::default() });
    for route in ["preview", "apply", "verify", "capture"] {
        assert_eq!(app.post(route, &json!({})).status, 404);
    }
    assert_eq!(app.get("about")["readOnly"], true);
}

#[test]
fn fifty_readers_during_an_import_get_no_error() {
    let home = Home::new();
    let truth =
        history::write(home.root(), &Spec { bytes: 12_000_000, ..Spec::default() }).unwrap();
    let (app, all_ready) = (App::serve(&home, Options::default()), Barrier::new(51));
    thread::scope(|scope| {
        for route in READS.iter().cycle().take(50) {
            scope.spawn(|| {
                all_ready.wait();
                while app.is_refreshing() {
                    app.get(route);
                    thread::sleep(std::time::Duration::from_millis(200));
                }
            });
        }
        app.get("refresh");
        all_ready.wait();
    });
    assert_eq!(app.get("activity")["problems"], json!([]));
    let requests: u64 = truth.values().map(|tally| tally.requests).sum();
    assert_eq!(app.get("history")["totals"]["requests"], requests);
    for (route, command) in [
        ("history?by=model&since=30d", &["history", "--by", "model", "--since", "30d"][..]),
        ("insights?harness=codex", &["insights", "--harness", "codex"]),
        ("savings", &["savings"]),
    ] {
        let printed = home.data(command);
        for (key, value) in app.get(route).as_object().unwrap() {
            assert_eq!(value, &printed[key], "{route}: {key}");
        }
    }
}

#[test]
fn a_port_in_use_is_named() {
    let home = Home::new();
    let app = App::serve(&home, Options::default());
    let port = app.address.rsplit(':').next().unwrap();
    let ran = home.run(&["ui", "--no-open", "--port", port]);
    assert!(ran.code == 4 && ran.stderr.contains(port), "{ran}");
}

#[test]
fn the_bare_program_with_json_reports_the_next_step() {
    let home = Home::new();
    let verdict = |flags: &[&str]| {
        let report = home.data(flags);
        json!([report["state"], report["nextStep"]["code"]])
    };
    assert_eq!(verdict(&[]), json!(["setup-needed", "install-agent"]));
    assert_eq!(verdict(&["ui", "--demo"]), json!(["action-needed", "verify"]));
}

#[test]
fn the_next_step_moves_on_as_each_is_dealt_with() {
    let home = Home::new();
    let mut host = home.host();
    let _sample = token_harness::sample::enter(&mut host).unwrap();
    let next = |host: &Host| dashboard::report(host, None).unwrap().next_step.map(|it| it.code);
    assert_eq!(next(&host), None);
    stack::check(&host, CheckedBy::Verify, Default::default()).unwrap();
    assert_eq!(next(&host), Some(StepCode::SpareAllowance));

    // The window has reset, and Codex still has no optimizer.
    let host = host.at(host.now() + TimeDelta::days(1));
    assert_eq!(next(&host), Some(StepCode::ReviewSetup));
    assert_eq!(next(&host.at(host.now() + TimeDelta::days(30))), Some(StepCode::Verify));
}
