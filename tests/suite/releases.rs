//! What each release stored must open, whole, in every later one. A failure here calls for a
//! migration: the fixtures never change.

use serde_json::Value;

use crate::support::{Home, fixture};

/// Whether `found` has all that `expected` has. Later releases may add fields.
fn holds(found: &Value, expected: &Value) -> bool {
    match expected {
        Value::Object(fields) => fields.iter().all(|(key, value)| holds(&found[key], value)),
        Value::Array(items) => found.as_array().is_some_and(|found| {
            found.len() == items.len() && found.iter().zip(items).all(|(a, b)| holds(a, b))
        }),
        _ => found == expected,
    }
}

#[test]
fn each_releases_ledger_and_bundle_still_open() {
    let releases = Vec::from_iter(std::fs::read_dir(fixture("releases")).unwrap());
    assert!(!releases.is_empty());
    for release in releases {
        let dir = release.unwrap().path();
        let read = |name| std::fs::read(dir.join(name)).unwrap();
        let expected: Value = serde_json::from_slice(&read("expected.json")).unwrap();
        let home = Home::with_real_clock();
        home.write("state/ledger.db", zstd::decode_all(&*read("ledger.db.zst")).unwrap());
        home.write("project/bundle.json", read("bundle.json"));
        let check = |line: &str| {
            let found = home.ok(line);
            assert!(holds(&found, &expected[line]), "{dir:?}, {line}: {found:#}");
        };

        check("log verify");
        let reports = expected.as_object().unwrap().keys().filter(|line| *line != "log verify");
        reports.clone().for_each(|line| check(line));
        home.ok("log rebuild");
        reports.for_each(|line| check(line));

        home.ok("plan --harness claude --agent-skill");
        assert!(
            home.ok("log verify")["events"].as_u64() > expected["log verify"]["events"].as_u64()
        );

        let other = Home::with_real_clock();
        other.write("project/bundle.json", read("bundle.json"));
        other.ok("bundle import bundle.json");
        assert!(holds(&other.ok("history"), &expected["history --machine local"]));
    }
}
