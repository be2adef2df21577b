use std::collections::BTreeSet;

use token_harness::cli::schemas;

use crate::support::repository;

/// `UPDATE_SCHEMAS=1 cargo test schemas` rewrites them.
#[test]
fn the_committed_schemas_are_current() {
    let dir = repository().join("schemas");
    let update = std::env::var_os("UPDATE_SCHEMAS").is_some();
    if update {
        std::fs::remove_dir_all(&dir).ok();
    }
    let mut expected = BTreeSet::new();
    for named in schemas::all() {
        let path = dir.join(format!("{}.schema.json", named.name));
        let text = format!("{:#}\n", named.schema().as_value());
        if update {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(&path, &text).unwrap();
        }
        let committed = std::fs::read_to_string(&path).unwrap_or_default();
        assert!(committed == text, "{path:?} is stale: run `UPDATE_SCHEMAS=1 cargo test schemas`");
        expected.insert(path);
    }
    let files = walkdir::WalkDir::new(&dir).into_iter().map(|entry| entry.unwrap().into_path());
    assert_eq!(files.filter(|path| path.is_file()).collect::<BTreeSet<_>>(), expected);
}

#[test]
fn no_event_holds_a_float() {
    for named in schemas::all().iter().filter(|named| named.name.starts_with("events/")) {
        let text = named.schema().as_value().to_string();
        assert!(!text.contains(r#""format":"double""#), "{}", named.name);
    }
}
