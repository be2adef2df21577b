//! What Tink keeps for reuse: harnesses with their rules, and memory.

use projections::work::note::{About, NoteKind};
use projections::work::parse_time;
use projections::work::playbook::Triggers;
use serde::Deserialize;

use super::{Import, Kind, filled, items};
use crate::work::playbooks::{self, Front, MAX_LINES};
use crate::work::records::Folder;
use crate::work::text::t;
use crate::work::words::clip;

/// Tink's stock harnesses, and the built-in playbook that does the same job.
const STOCK: [(&str, &str); 19] = [
    ("requirements-interview", "interview"),
    ("plan-consensus", "plan-critique"),
    ("goal-checkpoint", "checkpoints"),
    ("delegation-brief", "delegation"),
    ("issue-triage", "triage"),
    ("bug-diagnosis-loop", "diagnose"),
    ("bug-fix", "diagnose"),
    ("review-two-axis", "review"),
    ("review", "review"),
    ("decision-map", "decisions"),
    ("architecture-deepening", "architecture"),
    ("loop-engineering", "iterate"),
    ("ship", "ship"),
    ("pr-merge", "merge"),
    ("pre-publish-multi-agent-verify", "release-audit"),
    ("doc-audit", "doc-audit"),
    ("harness-synthesis", "author-playbook"),
    ("harness-curation", "curate"),
    ("tink-feedback-apply", "curate"),
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listed {
    name: String,
    kind: String,
    use_when: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    target: String,
    select_harnesses: Vec<String>,
    keywords: Vec<String>,
    when: When,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct When {
    changed_paths: Vec<String>,
    task_type: Vec<String>,
    risk: Vec<String>,
}

/// Our name for a harness.
pub(super) fn playbook_name(harness: &str) -> String {
    let name = playbooks::name_from(harness);
    STOCK.into_iter().find(|(theirs, _)| *theirs == name).map_or(name, |(_, ours)| ours.to_owned())
}

pub(super) fn read(import: &mut Import<'_>) {
    harnesses(import);
    for (kind, file) in [
        (NoteKind::Lesson, "lessons"),
        (NoteKind::Mistake, "mistakes"),
        (NoteKind::Preference, "preferences"),
    ] {
        let listed = items(&import.text(&format!("memory/{file}.md")).unwrap_or_default());
        let has_entries = listed.iter().any(|(heading, _)| heading == "entries");
        // Beside the entries, a list explains the format.
        for (_, item) in listed
            .iter()
            .filter(|(heading, _)| heading == "entries" || (!has_entries && heading == file))
        {
            entry(import, Kind::Memories, kind, item);
        }
    }
    for (kind, folder) in [
        (Kind::Memories, "approved"),
        (Kind::Candidates, "candidate"),
        (Kind::Rejections, "rejected"),
    ] {
        for (.., text) in import.folder(&format!("memory/{folder}")) {
            let prose: Vec<_> = text.lines().filter(|line| !line.starts_with('#')).collect();
            entry(import, kind, NoteKind::Lesson, prose.join("\n").trim().trim_start_matches("- "));
        }
    }
}

/// Plain text, or `[date] kind=...; applies_to=...; note=...; approval=...`. The note may hold `;`.
fn entry(import: &mut Import<'_>, kind: Kind, usual: NoteKind, entry: &str) {
    let (head, note) = entry.split_once("note=").unwrap_or(("", entry));
    let Some(text) = filled(note.rsplit_once("; approval=").map_or(note, |(text, _)| text)) else {
        return;
    };
    let field = |name: &str| filled(head.split_once(name)?.1.split(';').next()?);
    let stated = field("kind=")
        .and_then(|it| it.parse::<NoteKind>().ok())
        .filter(|it| it.family() == usual.family());
    let created = head.strip_prefix('[').and_then(|rest| parse_time(rest.split_once(']')?.0));
    let scopes = field("applies_to=").unwrap_or_default();
    let tags = scopes
        .split(',')
        .map(playbook_name)
        .filter(|tag| !tag.is_empty() && tag != "global")
        .collect();
    import.note(
        kind,
        &format!("{kind} {text}"),
        &text,
        About { tags, ..About::new(stated.unwrap_or(usual), created) },
    );
}

fn harnesses(import: &mut Import<'_>) {
    let index = import.records::<Listed>("harnesses/index.json", &["", "harnesses"]);
    let nodes = import.records::<Node>("rules/index.json", &["nodes"]);
    for (stem, file, text) in import.folder("harnesses") {
        let listed = index.iter().map(|(_, it)| it).find(|it| it.name == stem);
        let is_stock = listed
            .map_or(STOCK.iter().any(|(name, _)| *name == stem) || stem == "HARNESS", |it| {
                it.kind == "built-in"
            });
        if is_stock {
            import.omit(&file, t!("import-stock"));
            continue;
        }
        if text.trim().lines().count() > MAX_LINES {
            import.omit(&file, t!("flaw-lines", limit = MAX_LINES));
            continue;
        }
        let mut triggers = Triggers::default();
        for (_, node) in
            nodes.iter().filter(|(_, it)| it.target == stem || it.select_harnesses.contains(&stem))
        {
            triggers.keywords.extend_from_slice(&node.keywords);
            triggers.paths.extend_from_slice(&node.when.changed_paths);
            triggers.types.extend_from_slice(&node.when.task_type);
            triggers.risks.extend_from_slice(&node.when.risk);
        }
        let front = Front {
            summary: clip(listed.map_or("", |it| &it.use_when), 200),
            retired: false,
            triggers,
        };
        import.file(
            Kind::Playbooks,
            Folder::Playbooks,
            &playbook_name(&stem),
            &playbooks::change::file_text(&front, &text),
        );
    }
}
