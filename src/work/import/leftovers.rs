//! The old tool's hooks and instructions, which would otherwise run beside ours.

use jsonc_parser::cst::{CstNode, CstRootNode};

use crate::error::Result;
use crate::setup::{Draft, Effect};
use crate::work::text::t;
use crate::work::{Workspace, inherited};

const SETTINGS: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];
const INSTRUCTIONS: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"];

pub(super) fn remove(workspace: &Workspace, draft: &mut Draft<'_>, source: &str) -> Result<()> {
    for file in SETTINGS.into_iter().chain(INSTRUCTIONS) {
        let path = workspace.root.join(file);
        let Some(text) = draft.text(&path)? else { continue };
        let without = if SETTINGS.contains(&file) { without_hooks } else { without_section };
        if let Some(edited) = without(&text, source) {
            inherited::plan(draft, Effect::write(path, edited))?;
            draft.note(t!("import-leftovers", source = source, file = file));
        }
    }
    Ok(())
}

/// `None` if no hook runs the tool or a script in its folder.
fn without_hooks(text: &str, source: &str) -> Option<String> {
    let root = CstRootNode::parse(text, &Default::default()).ok()?;
    let is_theirs = |hook: &CstNode| {
        let command = hook
            .as_object()
            .and_then(|it| it.get("command")?.value()?.as_string_lit()?.decoded_value().ok());
        command.is_some_and(|it| {
            it.replace('\\', "/").contains(&format!("{source}/"))
                || it.starts_with(&format!("{} ", &source[1..]))
        })
    };
    let mut found = false;
    for event in root.object_value()?.object_value("hooks")?.properties() {
        for group in event.array_value().map(|groups| groups.elements()).unwrap_or_default() {
            let hooks = group
                .as_object()
                .and_then(|it| it.array_value("hooks"))
                .map_or(vec![group.clone()], |it| it.elements());
            let theirs: Vec<_> = hooks.iter().filter(|hook| is_theirs(hook)).cloned().collect();
            found |= !theirs.is_empty();
            match theirs.len() {
                0 => {}
                all if all == hooks.len() => group.remove(),
                _ => theirs.into_iter().for_each(CstNode::remove),
            }
        }
    }
    found.then(|| root.to_string())
}

/// Drops each section headed with the tool's name, as in `# Claude Harness integration`, up to the
/// next heading of its level. `None` if there is none.
fn without_section(text: &str, source: &str) -> Option<String> {
    let name = source[1..].replace('-', " ");
    let (mut kept, mut dropping, mut in_code) = (String::new(), None, false);
    for line in text.split_inclusive('\n') {
        in_code ^= line.starts_with("```");
        let level = line.len() - line.trim_start_matches('#').len();
        if level > 0 && !in_code && dropping.is_none_or(|dropped| level <= dropped) {
            let title = line[level..].trim().to_lowercase().replace('-', " ");
            dropping = (title == name || title.starts_with(&format!("{name} integration")))
                .then_some(level);
        }
        if dropping.is_none() {
            kept += line;
        }
    }
    (kept != text).then_some(kept)
}
