//! Which capture may be started or finished now.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Candidate, Pair, Pairs, Run, Variant};
use crate::demand::TaskClass;
use crate::ids::Harness;
use crate::names::Names;
use crate::words::words;

words! {
    Action { Start, Finish }
}

impl Action {
    /// What one variant of a pair awaits. `None` once it is finished.
    pub(super) fn due(pair: Option<&&Pair>, variant: Variant) -> Option<(Self, Variant)> {
        match pair.and_then(|pair| pair.run(variant)) {
            None => Some((Self::Start, variant)),
            Some(Run { finish: None, .. }) => Some((Self::Finish, variant)),
            Some(_) => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub action: Action,
    pub benchmark_id: String,
    pub variant: Variant,
    pub task: TaskClass,
    pub harness: Harness,
    pub candidate: Option<Candidate>,
}

impl Step {
    /// The step that closes an open capture.
    pub fn finishing(run: &Run, names: &Names) -> Self {
        Self {
            action: Action::Finish,
            benchmark_id: names.label(&run.start.run.benchmark).to_owned(),
            variant: run.start.run.variant,
            task: run.start.task,
            harness: run.harness(),
            candidate: run.start.candidate,
        }
    }

    /// The command line, without the program's name. A finish is worded for a first-time pass.
    pub fn command(&self) -> String {
        let Self { action, benchmark_id, variant, task, harness, candidate } = self;
        let rest = match action {
            Action::Finish => "--quality passed --attempts 1 --failed-attempts 0".to_owned(),
            Action::Start => {
                let candidate = candidate.map(|it| format!(" --candidate {it}"));
                format!("--task {task} --harness {harness}{}", candidate.unwrap_or_default())
            }
        };
        format!("benchmark-{action} --benchmark-id {benchmark_id} --variant {variant} {rest}")
    }
}

impl Pairs {
    /// The step after this pair's last: its campaign's, or else its own.
    pub fn next_after(&self, pair: &Pair, names: &Names) -> Option<Step> {
        if let Some(id) = &pair.first.run.campaign {
            return self.campaign(id)?.next(names.label(id));
        }
        if let Some(open) = pair.runs().find(|run| run.finish.is_none()) {
            return Some(Step::finishing(open, names));
        }
        let variants = [Variant::Baseline, Variant::Optimized];
        let (action, variant) = variants.into_iter().find_map(|it| Action::due(Some(&pair), it))?;
        Some(Step {
            action,
            benchmark_id: names.label(pair.id()).to_owned(),
            variant,
            task: pair.first.task,
            harness: pair.first.run.harness,
            candidate: pair.first.candidate,
        })
    }
}
