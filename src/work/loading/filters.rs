//! Which files are not worth an agent's tokens.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::Why;
use crate::sys::pattern::Pattern;
use crate::sys::tail;
use crate::work::config::Files;

/// `dir/` is a folder at any depth, `*end` is how a name ends, and anything else is a whole name.
const RULES: [(Why, &str); 4] = [
    (
        Why::Vendored,
        "node_modules/ vendor/ third_party/ bower_components/ site-packages/ .venv/ venv/ Pods/",
    ),
    (
        Why::Generated,
        "dist/ __pycache__/ .next/ generated/ __generated__/ *.min.js *.min.css *.map *.pb.go *_pb2.py *.g.dart",
    ),
    (Why::Lockfile, "*.lock *.lockb package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum"),
    (
        Why::Binary,
        "*.png *.jpg *.jpeg *.gif *.webp *.ico *.pdf *.zip *.gz *.zst *.jar *.woff *.woff2 *.ttf *.mp3 *.mp4 *.so *.dll \
         *.exe *.o *.a *.class *.pyc *.wasm *.db *.sqlite",
    ),
];
/// Files with these endings are opened only once they matter.
const TEXT: [&str; 22] = [
    "rs", "py", "js", "jsx", "mjs", "ts", "tsx", "go", "java", "kt", "rb", "c", "h", "cpp", "cs",
    "css", "html", "md", "txt", "json", "toml", "yml",
];
const GENERATED_MARKS: [&str; 3] = ["@generated", "do not edit", "auto-generated"];
const OPENING: u64 = 512;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rules {
    pub built_in: BTreeMap<Why, Vec<&'static str>>,
    pub settings: Files,
}

pub struct Filters {
    pub rules: Rules,
    skip: Vec<Pattern>,
    keep: Vec<Pattern>,
}

impl Filters {
    pub fn new(settings: &Files) -> Self {
        let patterns = |list: &[String]| list.iter().map(|it| Pattern::new(it)).collect();
        let built_in = RULES.map(|(why, rules)| (why, rules.split_whitespace().collect())).into();
        Self {
            rules: Rules { built_in, settings: settings.clone() },
            skip: patterns(&settings.skip),
            keep: patterns(&settings.keep),
        }
    }

    /// Why a file is skipped, if it is. `matters` makes it worth a look inside.
    pub fn skips(&self, root: &Path, path: &str, bytes: u64, matters: bool) -> Option<Why> {
        if self.keep.iter().any(|pattern| pattern.matches(path)) {
            return None;
        }
        let (dirs, name) = path.rsplit_once('/').unwrap_or(("", path));
        let fits = |rule: &&str| match (rule.strip_suffix('/'), rule.strip_prefix('*')) {
            (Some(dir), _) => dirs.split('/').any(|it| it == dir),
            (_, Some(end)) => name.ends_with(end),
            _ => name == *rule,
        };
        let is_text = || name.rsplit_once('.').is_some_and(|(_, end)| TEXT.contains(&end));
        let by_rule = self.rules.built_in.iter().find(|(_, rules)| rules.iter().any(fits));
        by_rule
            .map(|(why, _)| *why)
            .or_else(|| {
                self.skip.iter().any(|pattern| pattern.matches(path)).then_some(Why::Filtered)
            })
            .or_else(|| (matters || !is_text()).then(|| by_opening(&root.join(path))).flatten())
            .or((bytes > self.rules.settings.max_bytes).then_some(Why::Huge))
    }
}

fn by_opening(path: &Path) -> Option<Why> {
    let opening = tail::head(path, OPENING);
    if opening.contains(&0) && encoding_rs::Encoding::for_bom(&opening).is_none() {
        return Some(Why::Binary);
    }
    let opening = String::from_utf8_lossy(&opening).to_lowercase();
    let is_marked = |line: &str| GENERATED_MARKS.iter().any(|mark| line.contains(mark));
    opening.lines().take(3).any(is_marked).then_some(Why::Generated)
}
