//! Bad luck: killed processes, unwritable and damaged files, wrong clocks and odd paths.

use std::path::Path;

use serde_json::Value;

mod damage;
mod findings;
mod kills;
mod machine;

/// The id in a command's report.
fn id(data: &Value) -> String {
    data["id"].as_str().unwrap().to_owned()
}

fn remove_logs(home: &Path) {
    for dir in [".claude/projects", ".codex/sessions"] {
        std::fs::remove_dir_all(home.join(dir)).unwrap();
    }
}
