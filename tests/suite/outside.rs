//! Our output, checked by programs that share no code with us.

use std::process::Command;
use std::time::Duration;

use projections::usage::history::By;
use serde_json::Value;
use token_harness::sys::process;

use crate::bundle::text;
use crate::clients::{program, succeed};
use crate::support::{Home, repository};

/// Python with the packages that `.ci/install` put in its `evidence` environment.
fn python(home: &Home) -> Command {
    home.command(text(&program("../evidence/bin/python")))
}

/// The SQL blocks of a page of the docs.
fn sql_in(page: &str) -> Vec<String> {
    let page = std::fs::read_to_string(repository().join("docs").join(page)).unwrap();
    page.split("```sql")
        .skip(1)
        .map(|block| block.split("```").next().unwrap().to_owned())
        .collect()
}

pub fn assert_fit(home: &Home, schema: &str, documents: &[String]) {
    let mut check = python(home);
    check
        .args(["-m", "check_jsonschema", "--schemafile"])
        .arg(repository().join(format!("schemas/{schema}.schema.json")));
    check.args(
        documents
            .iter()
            .enumerate()
            .map(|(index, document)| home.write(format!("checked/{index}.json"), document)),
    );
    succeed(check);
}

#[test]
#[ignore = "needs check-jsonschema"]
fn an_independent_validator_accepts_bundles_events_and_reports() {
    let home = Home::with_records(1);
    home.write(".claude/projects/-work/damaged.jsonl", "?\n");
    home.copy("usage/claude-code/web-search", ".claude");
    let bundle = home.export("a.json", &["--since", "2027-01-01"]);
    assert_fit(&home, "bundle", &[std::fs::read_to_string(&bundle).unwrap()]);

    let events: Vec<_> = home.run(&["log", "export"]).stdout.lines().map(str::to_owned).collect();
    assert_fit(&home, "event", &events);
    let mut bodies = std::collections::BTreeMap::<String, Vec<String>>::new();
    for event in events.iter().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        bodies
            .entry(event["kind"].as_str().unwrap().to_owned())
            .or_default()
            .push(event["body"].as_str().unwrap().to_owned());
    }
    bodies.iter().for_each(|(kind, bodies)| assert_fit(&home, &format!("events/{kind}"), bodies));

    for (name, flags) in [
        ("history", &["--by", "session", "--explain"][..]),
        ("history", &["--by", "nothing"]),
        ("savings", &["--explain"]),
        ("log", &[]),
        ("log show", &["2"]),
        ("log verify", &[]),
        ("bundle verify", &[text(&bundle)]),
        ("bundle show", &[text(&bundle)]),
    ] {
        let arguments: Vec<_> = name.split(' ').chain(flags.iter().copied()).collect();
        assert_fit(
            &home,
            &format!("reports/{}", name.replace(' ', "-")),
            &[home.json(&arguments).to_string()],
        );
    }
}

#[test]
#[ignore = "needs Python with blake3, cryptography and rfc8785"]
fn a_verifier_written_from_the_docs_agrees() {
    let home = Home::with_records(1);
    let bundle = home.export("a.json", &["--since", "2027-01-01"]);
    let mut verifier = python(&home);
    verifier.arg(repository().join("tests/outside/verify_bundle.py")).arg(&bundle);
    let (head, key) =
        (home.ledger().verify().unwrap().head.unwrap(), home.ledger().public_key().unwrap());
    assert_eq!(succeed(verifier).trim(), format!("{head} {}", key.fingerprint()));
}

#[test]
#[ignore = "needs sqlite3"]
fn the_documented_sqlite_query_gives_historys_output() {
    let home = Home::with_records(1);
    std::fs::remove_dir_all(home.path(".codex")).unwrap();
    let expected: String =
        home.rows(By::Day).iter().map(|(day, .., output)| format!("{day}|{output}\n")).collect();
    let mut sqlite = home.command("sqlite3");
    sqlite.arg(home.path("state/ledger.db")).arg(&sql_in("bundles.md")[0]);
    assert_eq!(succeed(sqlite), expected);
}

#[test]
#[ignore = "needs chdb"]
fn the_fleet_queries_give_historys_totals_on_clickhouse() {
    let (first, second, hub) = (Home::with_records(1), Home::with_records(1), Home::new());
    let export = |home: &Home, flags: &[&str]| {
        ["usage", "reductions"].map(|it| home.run(&[&["export", it], flags].concat()).stdout)
    };
    let mut loads = vec![export(&first, &[]), export(&first, &[])];
    // A fork is exported before its parent arrives, so that its copies have to be retracted.
    second.copy("usage/codex/v0.130-fork", "waiting");
    let mut logs: Vec<_> = std::fs::read_dir(second.path("waiting/sessions"))
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect();
    logs.sort();
    while let Some(log) = logs.pop() {
        let after = second.events().to_string();
        std::fs::rename(&log, second.path(".codex/sessions").join(log.file_name().unwrap()))
            .unwrap();
        loads.insert(0, export(&second, &["--after", &after]));
    }
    for home in [&first, &second] {
        hub.data(&["bundle", "import", text(&home.export("a.json", &[]))]);
    }

    let [tables, load, queries] = &sql_in("fleet.md")[..] else { panic!("three blocks of SQL") };
    let clickhouse = |sql: &str| {
        let mut command = python(&hub);
        command
            .arg(repository().join("tests/outside/run_clickhouse.py"))
            .arg(hub.path("warehouse"));
        let ran = process::run(command, sql.as_bytes(), Duration::from_secs(300)).unwrap();
        assert!(ran.succeeded(), "{}", ran.stderr);
        ran.stdout
    };
    clickhouse(tables);
    for [usage, reductions] in loads {
        hub.write("project/usage.jsonl", usage);
        hub.write("project/reductions.jsonl", reductions);
        clickhouse(load);
    }
    let day = |row: &projections::usage::history::Row| {
        let [input, read, written, output] = row.figures.tokens.to_array();
        format!("\"{}\",{},{input},{read},{written},{output}\n", row.key, row.figures.requests)
    };
    let expected: String = hub.history(By::Day).rows.iter().map(day).collect();
    assert_eq!(clickhouse(queries), expected + "\"rtk\",\"tokens\",57,19802,7207096\n");
}
