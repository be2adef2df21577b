//! Dependencies between the top-level modules point one way.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::support::repository;

#[test]
fn no_modules_depend_on_each_other() {
    let path = Regex::new(r"\bcrate::(\w+|\{[^;]*\})").unwrap();
    let first_word = Regex::new(r"(?:^|[{,]\s*)(\w+)").unwrap();
    for root in ["src", "projections/src"].map(|dir| repository().join(dir)) {
        let mut uses = BTreeMap::<String, BTreeSet<String>>::new();
        for file in walkdir::WalkDir::new(&root).into_iter().map(|it| it.unwrap().into_path()) {
            if file.extension().is_none_or(|extension| extension != "rs") {
                continue;
            }
            let top = file.strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap();
            let (module, text) = (top.replace(".rs", ""), std::fs::read_to_string(&file).unwrap());
            let code =
                String::from_iter(text.lines().filter(|line| !line.trim_start().starts_with("//")));
            let paths = path.captures_iter(&code).map(|it| it.get(1).unwrap().as_str());
            let used = paths.flat_map(|it| first_word.captures_iter(it)).map(|it| it[1].to_owned());
            uses.entry(module.clone()).or_default().extend(used.filter(|it| *it != module));
        }
        assert!(uses.values().any(|used| !used.is_empty()));
        // Take away what uses nothing that is left. A cycle stays, with all that stands on it.
        while let Some(lowest) =
            uses.keys().find(|it| uses[*it].iter().all(|used| !uses.contains_key(used))).cloned()
        {
            uses.remove(&lowest);
        }
        assert!(uses.is_empty(), "{uses:#?}");
    }
}
