//! Playbooks: the built-in ones, the project's own, and which of them a request calls for.

use std::path::Path;

use projections::work::playbook::{self, DRAFT, Picked, PlaybooksChosen, Request, Triggers};
use projections::work::runs::Citation;
use projections::work::task::Task;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Workspace;
use super::document::{Document, Flaw};
use super::inherited;
use super::records::{Damaged, Folder, MAX_RECORD};
use super::secrets::refuse_secrets;
use super::text::{refuse, some_of, t};
use super::words::{paths_in, tokens_in, unix_lines};
use crate::error::Result;
use crate::setup::Draft;
use crate::sys::files;
use crate::sys::pattern::Pattern;

pub mod change;
pub mod page;
pub mod review;

pub(super) const MAX_LINES: usize = 100;

macro_rules! built_in {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("built-in/", $name, ".md")))),+] };
}

const BUILT_IN: [(&str, &str); 16] = built_in!(
    "architecture",
    "author-playbook",
    "checkpoints",
    "curate",
    "decisions",
    "delegation",
    "diagnose",
    "doc-audit",
    "interview",
    "iterate",
    "merge",
    "plan-critique",
    "release-audit",
    "review",
    "ship",
    "triage"
);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Front {
    pub summary: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub retired: bool,
    #[serde(flatten)]
    pub triggers: Triggers,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    BuiltIn,
    Project,
    Retired,
    /// Neither a plan nor a commit accounts for its file, so all but its name is withheld.
    Unreviewed,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Playbook {
    pub name: String,
    pub status: Status,
    pub summary: String,
    pub triggers: Triggers,
    /// An estimate for its text.
    pub tokens: u64,
    pub text: String,
    /// The name of its file, in its own letter case.
    #[serde(skip)]
    stem: String,
}

impl Playbook {
    fn parse(name: &str, text: &str) -> Result<Self, Flaw> {
        let (document, Front { summary, retired, triggers }) =
            Document::parse(&change::with_front(text.to_owned()))?;
        let text = document.body.trim().to_owned();
        if text.lines().count() > MAX_LINES {
            return Err(Flaw { line: MAX_LINES + 1, cause: t!("flaw-lines", limit = MAX_LINES) });
        }
        let status = if retired { Status::Retired } else { Status::Project };
        Ok(Self {
            name: name.to_lowercase(),
            stem: name.to_owned(),
            status,
            summary,
            triggers,
            tokens: tokens_in(text.len() as u64),
            text,
        })
    }

    fn withheld(self) -> Self {
        let (summary, triggers, text) = Default::default();
        Self { status: Status::Unreviewed, summary, triggers, text, ..self }
    }

    pub fn is_in_force(&self) -> bool {
        matches!(self.status, Status::BuiltIn | Status::Project)
    }
}

pub struct Library {
    /// By name. A built-in is left out where an approved file has its name.
    pub playbooks: Vec<Playbook>,
    pub damaged: Damaged,
}

pub(super) fn is_built_in(name: &str) -> bool {
    BUILT_IN.iter().any(|(known, _)| *known == name)
}

impl Library {
    pub fn read(workspace: &Workspace) -> Result<Self> {
        let files = inherited::read(workspace, Folder::Playbooks, Playbook::parse)?;
        let own =
            files.sound.into_iter().map(|(it, approved)| if approved { it } else { it.withheld() });
        let mut playbooks: Vec<_> = own.collect();
        for (name, text) in BUILT_IN {
            if !playbooks.iter().any(|own| own.name == name && own.status != Status::Unreviewed) {
                let parsed = Playbook::parse(name, text).expect("a built-in playbook parses");
                playbooks.push(Playbook { status: Status::BuiltIn, ..parsed });
            }
        }
        playbooks.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self { playbooks, damaged: files.damaged })
    }

    pub fn in_force(&self, name: &str) -> Option<&Playbook> {
        self.playbooks.iter().find(|it| it.name == name && it.is_in_force())
    }

    /// The playbook of a name, in force or retired.
    pub fn find(&self, name: &str) -> Result<&Playbook> {
        let name = name.trim().to_lowercase();
        match self.in_force(&name).or(self.playbooks.iter().find(|it| it.name == name)) {
            Some(found) if found.status == Status::Unreviewed => {
                Err(refuse!(Conflict, "playbook-unreviewed", name = name))
            }
            Some(found) => Ok(found),
            None => Err(match self.damaged.iter().find(|(id, _)| id.to_lowercase() == name) {
                Some((_, error)) => error.clone(),
                None => refuse!(Usage, "unknown-playbook", name = name),
            }),
        }
    }

    pub fn pick(&self, mut request: Request) -> Picked {
        request.paths.extend(paths_in(&request.text));
        let in_force = self.playbooks.iter().filter(|it| it.is_in_force());
        // The matcher takes only paths within the project.
        let covers = |pattern: &str, path: &str| {
            !Path::new(path).has_root() && Pattern::new(pattern).matches(path)
        };
        playbook::pick(in_force.map(|it| (it.name.as_str(), &it.triggers)), &request, covers)
    }

    pub fn chosen(&self, task: &Task) -> PlaybooksChosen {
        let front = &task.front;
        let picked = self.pick(Request {
            text: front.title.clone(),
            paths: task.steps.iter().flat_map(|step| paths_in(&step.text)).collect(),
            types: front.tags.clone(),
            risks: front.risk.clone(),
        });
        let suggested = picked.playbooks.into_iter().map(|it| it.name).collect();
        PlaybooksChosen {
            task: task.id.clone(),
            used: playbook::names(front.playbook.as_deref()),
            suggested,
        }
    }
}

/// The names of a task's playbooks that are in force.
pub fn to_follow(workspace: &Workspace, task: &Task) -> Result<Vec<String>> {
    let mut names = playbook::names(task.front.playbook.as_deref());
    if !names.is_empty() {
        let library = Library::read(workspace)?;
        names.retain(|name| library.in_force(name).is_some());
    }
    Ok(names)
}

/// A file's stem as a playbook's name.
pub(super) fn name_from(stem: &str) -> String {
    let words =
        stem.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

/// The name and text of a file that the user gave.
fn read_file(path: &Path) -> Result<(String, String)> {
    let text = unix_lines(&files::decode(&files::read_at_most(path, MAX_RECORD as u64)?));
    refuse_secrets([&text])?;
    Ok((name_from(&path.file_stem().unwrap_or_default().to_string_lossy()), text))
}

/// What `--playbook` puts into a task: the names, and the text of any draft among them.
pub(super) fn for_task(
    workspace: &Workspace,
    given: Option<&str>,
) -> Result<(Option<String>, Option<String>)> {
    let Some(given) = given else { return Ok((None, None)) };
    let (library, mut names, mut drafts) = (Library::read(workspace)?, Vec::new(), None::<String>);
    for word in given.split(',').map(str::trim).filter(|word| !word.is_empty()) {
        let path = workspace.host.cwd.join(word);
        if word.contains(['/', '\\', '.']) || (path.is_file() && library.in_force(word).is_none()) {
            let (name, text) = read_file(&path)?;
            let body =
                Document::parse::<Front>(&text).map_or(text.clone(), |(document, _)| document.body);
            *drafts.get_or_insert_default() += &format!("## Playbook\n\n{}\n\n", body.trim());
            names.push(format!("{DRAFT}{name}"));
        } else {
            let found = library.find(word)?;
            if !found.is_in_force() {
                return Err(refuse!(Usage, "playbook-retired", name = found.name));
            }
            names.push(found.name.clone());
        }
    }
    Ok(((!names.is_empty()).then(|| names.join(", ")), drafts))
}

/// Tells a plan's approver which events it rests on.
pub(super) fn note_evidence(draft: &mut Draft<'_>, events: impl Iterator<Item = Citation>) {
    let seqs: std::collections::BTreeSet<_> = events.map(|event| event.seq).collect();
    draft.note(if seqs.is_empty() {
        t!("evidence-none")
    } else {
        t!("evidence-events", events = some_of(seqs))
    });
}
