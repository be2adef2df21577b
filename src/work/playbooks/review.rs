//! The health report, which the terminal, the Work page and the offline file all show.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;
use projections::ids::{Harness, Timestamp};
use projections::setup::{History, PlanId};
use projections::work::imported::{self, Carried};
use projections::work::note::{Jotted, Note, NoteId};
use projections::work::playbook::{DRAFT, Triggers};
use projections::work::review::{self, Action, Ground, Health, Proposal, Subject};
use projections::work::runs::{Run, Runs};
use projections::work::task::TaskId;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Library, Playbook, Status, page};
use crate::agents::AGENTS;
use crate::error::Result;
use crate::work::records::Folder;
use crate::work::tasks::{Board, archive};
use crate::work::text::{Language, some_of, t};
use crate::work::words::clip;
use crate::work::{Workspace, memory, real_path};

/// A candidate that nobody has decided on for this long is stale.
const STALE: TimeDelta = TimeDelta::days(30);
/// How many runs the timeline has. The figures and proposals rest on all.
const TIMELINE: usize = 200;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Approval {
    pub at: Timestamp,
    pub title: String,
    /// Null if another tool recorded it.
    pub plan: Option<PlanId>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Card {
    pub name: String,
    pub status: Status,
    pub summary: String,
    pub triggers: Triggers,
    /// An estimate for its text.
    pub tokens: u64,
    #[serde(flatten)]
    pub health: Health,
    pub approvals: Vec<Approval>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Advice {
    #[serde(flatten)]
    pub proposal: Proposal,
    pub reason: String,
    /// Without the program's name.
    pub command: String,
    /// What to type in each agent.
    pub skills: BTreeMap<Harness, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NodeKind {
    Playbook,
    Trigger,
    Memory,
    Check,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Node {
    pub kind: NodeKind,
    pub label: String,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Map {
    pub nodes: Vec<Node>,
    /// Pairs of indexes into `nodes`.
    pub edges: BTreeSet<(usize, usize)>,
    #[serde(skip)]
    indexes: BTreeMap<(NodeKind, String), usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// Those in force, the most used first.
    pub playbooks: Vec<Card>,
    pub proposals: Vec<Advice>,
    pub unreviewed: Vec<String>,
    /// The latest 200, oldest first.
    pub runs: Vec<Run>,
    /// What `task archive` would move.
    pub archivable: Vec<TaskId>,
    pub stale_candidates: Vec<NoteId>,
    pub map: Map,
    pub language: String,
    /// The page's words, in that language.
    pub labels: BTreeMap<&'static str, String>,
}

impl Map {
    fn node(&mut self, kind: NodeKind, label: &str) -> usize {
        *self.indexes.entry((kind, label.to_owned())).or_insert_with(|| {
            self.nodes.push(Node { kind, label: label.to_owned() });
            self.nodes.len() - 1
        })
    }

    fn link(&mut self, from: usize, kind: NodeKind, label: &str) {
        let to = self.node(kind, label);
        self.edges.insert((from.min(to), from.max(to)));
    }

    /// A built-in that was never used stands alone, so that the project's own work shows.
    fn of(cards: &[Card], runs: &[Run], memory: &[Note]) -> Self {
        let mut map = Self::default();
        for card in cards {
            let node = map.node(NodeKind::Playbook, &card.name);
            if card.health.uses > 0 || card.status == Status::Project {
                card.triggers.all().iter().for_each(|it| map.link(node, NodeKind::Trigger, it));
            }
            card.health.failed_checks.keys().for_each(|it| map.link(node, NodeKind::Check, it));
            card.health.used_with.keys().for_each(|it| map.link(node, NodeKind::Playbook, it));
        }
        for note in memory {
            let node = map.node(NodeKind::Memory, &clip(&note.text, 120));
            let origin =
                note.about.task.as_ref().and_then(|task| runs.iter().rfind(|it| it.task == *task));
            let applies = |card: &&Card| {
                note.about.tags.contains(&card.name)
                    || origin.is_some_and(|run| run.uses(&card.name))
            };
            cards
                .iter()
                .filter(applies)
                .for_each(|card| map.link(node, NodeKind::Playbook, &card.name));
        }
        map
    }
}

fn advise(proposal: Proposal) -> Advice {
    let Proposal { action, subjects, ground, events } = &proposal;
    let (name, last, count) = (&subjects[0], &subjects[subjects.len() - 1], events.len());
    let merge = || format!("playbook save {name}.md --replaces {last}");
    let retire = || format!("playbook retire {name}");
    let (reason, command) = match ground {
        Ground::CheckFailed { check } => {
            (t!("ground-check", check = check, tasks = count), format!("playbook show {name}"))
        }
        Ground::DraftRecurred => (
            t!("ground-draft", tasks = count),
            format!("playbook save {}.md", name.trim_start_matches(DRAFT)),
        ),
        Ground::MemoryRecurred { text } => (
            t!("ground-memory", tasks = count, text = clip(text, 200)),
            format!("note keep {name}"),
        ),
        Ground::Overlap { triggers } => {
            (t!("ground-overlap", triggers = some_of(triggers)), merge())
        }
        Ground::AlwaysTogether => (t!("ground-together", tasks = count), merge()),
        Ground::CostlyTrouble => (t!("ground-costly", tasks = count), retire()),
        Ground::PassedOver => (t!("ground-passed", tasks = count), retire()),
    };
    let skill = if matches!(action, Action::Merge | Action::Retire) { "prune" } else { "improve" };
    let skills =
        AGENTS.map(|agent| (agent.harness(), format!("{} {name}", agent.skill_invocation(skill))));
    Advice { proposal, reason, command, skills: skills.into() }
}

/// Each playbook's approvals, oldest first.
fn approvals(workspace: &Workspace) -> Result<BTreeMap<String, Vec<Approval>>> {
    let mut approvals = BTreeMap::<_, Vec<_>>::new();
    for (at, carried) in
        imported::standing(workspace.facts())?.into_iter().flat_map(|it| it.body.fact.carried)
    {
        if let Carried::Approval { playbook, action } = carried {
            approvals.entry(playbook).or_default().push(Approval { at, title: action, plan: None });
        }
    }
    let dir = real_path(&Folder::Playbooks.dir(&workspace.root));
    for transaction in History::read(&workspace.journal)?.standing() {
        let projections::setup::Action::Apply { plan } = &transaction.intent.action else {
            continue;
        };
        let files =
            transaction.intent.step.files.iter().filter(|file| file.target.parent() == Some(&dir));
        for name in files.filter_map(|file| file.target.file_stem()?.to_str()) {
            let approval = Approval {
                at: transaction.at,
                title: transaction.intent.title.clone(),
                plan: Some(plan.clone()),
            };
            approvals.entry(name.to_owned()).or_default().push(approval);
        }
    }
    Ok(approvals)
}

fn subject<'a>(playbook: &'a Playbook, approvals: &[Approval]) -> Subject<'a> {
    let built_in = playbook.status == Status::BuiltIn;
    // A first save, or an import, revises nothing.
    let is_revised = approvals.iter().filter(|it| it.plan.is_some()).count() > 1
        || (!built_in && super::is_built_in(&playbook.name));
    let saved = approvals.last().filter(|_| is_revised).map(|approval| approval.at);
    Subject {
        name: &playbook.name,
        built_in,
        triggers: &playbook.triggers,
        tokens: playbook.tokens,
        saved,
    }
}

pub fn review(workspace: &Workspace) -> Result<Review> {
    let (library, board, approvals) =
        (Library::read(workspace)?, Board::read(workspace)?, approvals(workspace)?);
    let runs = workspace.fold::<Runs>()?;
    let runs = runs.all.as_slice();
    let mut memory = memory::read(workspace)?.sound;
    let withheld = library
        .playbooks
        .iter()
        .filter(|it| it.status == Status::Unreviewed)
        .map(|it| it.name.clone());
    let unreviewed = withheld
        .chain(memory.extract_if(.., |it| it.approved != Some(true)).map(|it| it.id.to_string()))
        .collect();
    let candidates = workspace.fold::<Jotted>()?.undecided(&memory);

    let approvals_of = |name: &str| approvals.get(name).cloned().unwrap_or_default();
    let in_force: Vec<_> = library.playbooks.iter().filter(|it| it.is_in_force()).collect();
    let subjects: Vec<_> = in_force.iter().map(|it| subject(it, &approvals_of(&it.name))).collect();
    let proposals = review::proposals(&subjects, runs, &candidates);
    let card = |(playbook, subject): (&&Playbook, &Subject<'_>)| {
        let Playbook { name, status, summary, triggers, tokens, .. } = (*playbook).clone();
        Card {
            approvals: approvals_of(&name),
            name,
            status,
            summary,
            triggers,
            tokens,
            health: subject.health(runs, &proposals),
        }
    };
    let mut playbooks: Vec<_> = in_force.iter().zip(&subjects).map(card).collect();
    playbooks.sort_by_key(|card| {
        std::cmp::Reverse((card.health.uses, card.health.attention, card.status == Status::Project))
    });

    let is_stale =
        |note: &Note| note.about.created.is_some_and(|at| workspace.host.now() - at >= STALE);
    let titled =
        |run: &Run| Run { title: board.get(&run.task).map(|it| it.title.clone()), ..run.clone() };
    Ok(Review {
        map: Map::of(&playbooks, runs, &memory),
        playbooks,
        proposals: proposals.into_iter().map(advise).collect(),
        unreviewed,
        archivable: archive::due(workspace, &board, runs, archive::DEFAULT_DAYS),
        stale_candidates: candidates
            .into_iter()
            .filter(|it| is_stale(&it.note))
            .map(|it| it.note.id)
            .collect(),
        runs: runs[runs.len().saturating_sub(TIMELINE)..].iter().map(titled).collect(),
        language: Language::current().to_string(),
        labels: page::labels(),
    })
}
