//! What the fuzzer runs. Each target takes any bytes, and panics only on a fault of ours.

use std::path::Path;

use projections::chain::link;
use projections::event::Entry;
use projections::ids::Digest;
use projections::usage::Filter;
use projections::usage::history::By;
use projections::work::task::Step;
use serde_json::{Value, json};
use token_harness::agents::AGENTS;
use token_harness::books::Books;
use token_harness::host::Host;
use token_harness::report::{history, savings};
use token_harness::sources::{Source, Writer, skim};
use token_harness::work::tasks::file::TaskFile;
use token_harness::{bundle, import, insights, work};

/// `dir` is a scratch folder of the target's own.
pub type Target = fn(dir: &Path, input: &[u8]);

pub const TARGETS: [(&str, Target); 4] =
    [("logs", logs), ("bundle", bundle), ("guard", guard), ("task", task)];

fn host(dir: &Path) -> Host {
    let variables = [("TOKEN_HARNESS_HOME".into(), dir.join("state").into())];
    Host::new(variables, dir.to_owned(), dir.to_owned()).unwrap()
}

/// The input is a log of each agent, and a file of HarnessTrim's records.
fn logs(dir: &Path, input: &[u8]) {
    for line in input.split(|byte| *byte == b'\n') {
        let ours = skim::from_slice::<Value>(line);
        if let (Ok(ours), Ok(theirs)) = (ours, serde_json::from_slice::<Value>(line)) {
            assert_eq!(ours, theirs);
        }
    }
    let write = |path: &str| {
        let path = dir.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, input).unwrap();
        path
    };
    let log = write(".claude/projects/p/s.jsonl");
    for agent in AGENTS {
        let source = Source::at(log.clone(), Writer::Agent(agent.harness())).unwrap();
        agent.read_usage(&source, &[], &mut Default::default()).unwrap();
        agent.read_steps(&source, &[], &mut Default::default()).unwrap();
    }
    // A ledger is far slower than the readers.
    if !input.len().is_multiple_of(16) && cfg!(not(test)) {
        return;
    }
    write(".codex/sessions/r.jsonl");
    write(".harnesstrim/metrics.jsonl");
    std::fs::remove_dir_all(dir.join("state")).ok();
    let (books, progress) = (Books::open(&host(dir)).unwrap(), import::progress());
    let report = || {
        let (filter, zone, scope) = (Filter::default(), chrono_tz::UTC, Default::default());
        let request = history::Request { by: By::Day, filter, zone, scope, explain: true };
        history::report(&books, request).unwrap().history.rows
    };
    books.sync(&progress).unwrap();
    insights::report(&books, &Filter::default()).unwrap();
    savings::report(&books, &Default::default()).unwrap();
    let cached = report();
    books.rebuild().unwrap();
    assert_eq!(cached, report());
}

fn bundle(dir: &Path, input: &[u8]) {
    let path = dir.join("bundle.json");
    std::fs::write(&path, resealed(input).as_deref().unwrap_or(input)).unwrap();
    drop(bundle::verify::verify(&path, None));
}

/// The bundle with its hashes made right, as a forger would, so that changes reach the reports.
fn resealed(input: &[u8]) -> Option<Vec<u8>> {
    let mut document: Value = serde_json::from_slice(input).ok()?;
    let mut events: Vec<Entry> = serde_json::from_value(document.get("events")?.clone()).ok()?;
    let mut head = Digest::default();
    for (Entry { header, body }, seq) in events.iter_mut().zip(1..) {
        header.seq = seq;
        header.body_hash = body.as_ref().map_or(header.body_hash, Digest::of);
        head = link(head, header);
        header.hash = head;
    }
    document["bodies"] = json!(events.iter().filter(|entry| entry.body.is_some()).count());
    (document["head"], document["headSeq"]) = (json!(head), json!(events.len()));
    document["events"] = json!(events);
    serde_json::to_vec(&document).ok()
}

/// The host has no `PATH`, and the guard runs nothing of a line in any case.
fn guard(dir: &Path, input: &[u8]) {
    work::guard::inspect(&host(dir), &String::from_utf8_lossy(input), dir, Some("main"));
}

/// What parses must still parse, as the same task, once we have written it back.
fn task(_: &Path, input: &[u8]) {
    let parse = |text: &str| TaskFile::parse("T-4k7m2", text);
    let Ok(mut file) = parse(&String::from_utf8_lossy(input)) else { return };
    let steps = file.task.steps.len();
    assert_eq!(parse(&file.text()).unwrap().task, file.task);
    file.add_steps([Step { text: "One more".into(), done: false, check: None }]);
    file.tick(0, true);
    file.set_plan("A plan");
    file.set_record(&["A record".to_owned()]);
    file.task.front.title = "Another title".into();
    file.task.front.tags.push("one-more".into());
    file.task.front.checks.iter_mut().for_each(|check| check.run = Some("true".into()));
    let written = parse(&file.text()).unwrap().task;
    assert_eq!(written.front, file.task.front);
    assert_eq!(written.steps.len(), steps + 1);
    assert!(written.steps[0].done);
}
