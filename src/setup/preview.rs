//! What the approver of a plan sees.

use std::collections::BTreeSet;
use std::path::PathBuf;

use projections::ids::Digest;
use projections::setup::{Admitted, Content, FileChange, Plan, PlanId, Step, ToolVersion};
use schemars::JsonSchema;
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::mask::Mask;
use crate::error::{Diagnostic, Exit, Result};
use crate::ledger::Ledger;
use crate::sys::files;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Preview {
    /// For `apply --plan`; null if there is nothing to do.
    pub id: Option<PlanId>,
    pub title: String,
    /// Set if the plan writes a project's files.
    pub project: Option<PathBuf>,
    pub files: Vec<FileDiff>,
    pub admissions: Vec<Admitted>,
    /// The versions that the plan was made for.
    pub tools: Vec<ToolVersion>,
    /// What will behave differently.
    pub notes: Vec<String>,
    /// What needs no change, and why.
    pub unchanged: Vec<String>,
    /// What was left out, and why.
    pub refused: Vec<Refusal>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Refusal {
    #[serde(skip)]
    pub exit: Exit,
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum FileAction {
    Create,
    Edit,
    Delete,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileDiff {
    pub path: PathBuf,
    /// Where the path leads, if it is a symbolic link.
    pub links_to: Option<PathBuf>,
    pub action: FileAction,
    /// Unified hunks, with whatever could be a secret masked.
    pub diff: String,
}

impl Preview {
    pub(super) fn of(ledger: &Ledger, id: Option<PlanId>, plan: &Plan) -> Result<Self> {
        let mut files = Vec::new();
        for step in &plan.steps {
            files.extend(diffs(ledger, &step.files, &[step])?);
        }
        let Plan { title, project, admissions, tools, notes, .. } = plan.clone();
        let (unchanged, refused) = (Vec::new(), Vec::new());
        Ok(Self { id, title, project, files, admissions, tools, notes, unchanged, refused })
    }

    /// A conflict always shows. An unsupported part shows only if nothing else is possible.
    pub fn exit(&self) -> Exit {
        let has = |exit: &Exit| self.refused.iter().any(|refusal| refusal.exit == *exit);
        let nothing_possible = self.id.is_none() && self.unchanged.is_empty();
        let unsupported = Some(Exit::Unsupported).filter(|_| nothing_possible);
        [Exit::Conflict, Exit::Stale].into_iter().chain(unsupported).find(has).unwrap_or(Exit::Ok)
    }
}

/// The diffs of the files that change. What `steps` wrote is shown; the user's values are masked.
pub(super) fn diffs(
    ledger: &Ledger,
    changes: &[FileChange],
    steps: &[&Step],
) -> Result<Vec<FileDiff>> {
    let text = |content: Option<Content>| -> Result<String> {
        Ok(files::decode(&content.map_or(Ok(Vec::new()), |it| ledger.blob(it.digest))?))
    };
    let items =
        || steps.iter().flat_map(|it| it.claims.iter().chain(&it.releases).chain(&it.owned));
    let values = |digests: BTreeSet<Digest>| -> Result<String> {
        digests.into_iter().map(|it| Ok(files::decode(&ledger.blob(it)?) + "\n")).collect()
    };
    let given = steps.iter().flat_map(|step| &step.given).copied();
    let ours = values(items().map(|item| item.value).chain(given).collect())?;
    let replaced = values(items().filter_map(|item| item.replaced).collect())?;
    let diff = |change: &FileChange| {
        let (before, after) = (text(change.before)?, text(change.after)?);
        Ok(FileDiff {
            path: change.path.clone(),
            links_to: Some(change.target.clone()).filter(|target| *target != change.path),
            action: match (change.before, change.after) {
                (None, _) => FileAction::Create,
                (_, None) => FileAction::Delete,
                _ => FileAction::Edit,
            },
            diff: hunks(&Mask::new(&change.path, &ours, &replaced), &before, &after),
        })
    };
    changes.iter().filter(|change| change.before != change.after).map(diff).collect()
}

/// Compares the real lines and prints the masked ones, so that a changed secret shows as a change.
fn hunks(mask: &Mask<'_>, before: &str, after: &str) -> String {
    let masked = [mask.apply(before), mask.apply(after)];
    let [old, new] = masked.each_ref().map(|text| text.lines().collect::<Vec<_>>());
    let [before, after] =
        [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::from_slices(&before, &after);
    let mut text = String::new();
    for hunk in diff.unified_diff().context_radius(mask.context_lines()).iter_hunks() {
        text += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            let line = match change.tag() {
                ChangeTag::Insert => change.new_index().and_then(|index| new.get(index)),
                _ => change.old_index().and_then(|index| old.get(index)),
            };
            text += &format!("{}{}\n", change.tag(), line.unwrap_or(&""));
        }
    }
    text
}
