//! The queue of steps that an agent may hand to its subagents, and the limits on it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::task::TaskId;
use super::{Fact, Facts, Fold, WorkEvent};
use crate::ids::Timestamp;
use crate::log::Fault;

crate::text_id! {
    /// Random, such as `D-3m8qa`.
    DelegationId
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[derive(Serialize, JsonSchema, strum::Display, strum::EnumString)]
#[derive(strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum AgentType {
    Explore,
    Test,
    Document,
    Review,
    #[default]
    General,
}

crate::any_case!(AgentType);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Rule {
    pub name: String,
    /// Regular expressions, matched from the start of a word in any letter case.
    pub patterns: Vec<String>,
    pub agent: AgentType,
    /// The highest comes first.
    pub priority: u32,
    pub constraints: Vec<String>,
    pub enabled: bool,
}

impl Default for Rule {
    fn default() -> Self {
        let (name, patterns, agent, constraints) = Default::default();
        Self { name, patterns, agent, priority: 5, constraints, enabled: true }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub enabled: bool,
    /// Whether the prompt hook offers the queue, once context passes `threshold` percent.
    pub auto: bool,
    pub threshold: u32,
    pub parallel: usize,
    pub per_task: usize,
    pub per_session: usize,
    pub reply_words: u32,
    /// For every brief.
    pub constraints: Vec<String>,
    /// One with a built-in's name replaces it.
    pub rules: Vec<Rule>,
}

impl Default for Settings {
    fn default() -> Self {
        let (enabled, auto, constraints, rules) = Default::default();
        Self {
            enabled,
            auto,
            threshold: 50,
            parallel: 3,
            per_task: 5,
            per_session: 20,
            reply_words: 300,
            constraints,
            rules,
        }
    }
}

impl Settings {
    /// The project's rules and the built-in ones, by priority.
    pub fn all_rules(&self) -> Vec<Rule> {
        let built_in = [
            (
                "exploration",
                AgentType::Explore,
                10,
                r"explor investigat find\b search\b survey\b locate\b 조사 调查",
            ),
            ("testing", AgentType::Test, 8, r"tests?\b testing\b e2e\b 테스트 测试"),
            ("review", AgentType::Review, 7, r"review audit 검토 审查"),
            ("documentation", AgentType::Document, 6, r"document docs?\b readme 문서 文档"),
        ];
        let built_in = built_in.into_iter().map(|(name, agent, priority, patterns)| {
            let patterns = patterns.split(' ').map(str::to_owned).collect();
            Rule { name: name.into(), patterns, agent, priority, ..Rule::default() }
        });
        let mut rules = self.rules.clone();
        rules.extend(built_in.filter(|rule| self.rules.iter().all(|own| own.name != rule.name)));
        rules.sort_by_key(|rule| std::cmp::Reverse(rule.priority));
        rules
    }
}

/// One step, and whom it is for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    pub id: DelegationId,
    pub task: TaskId,
    pub step: String,
    pub rule: String,
    pub agent: AgentType,
    pub priority: u32,
    /// The paths that the step names.
    pub paths: Vec<String>,
}

/// From a subagent's own transcript. Neither figure is a saving.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SubagentTokens {
    pub requests: u64,
    /// How far its context grew: what it read and wrote, which the main thread never held.
    pub kept_out: u64,
    /// All the tokens of its requests.
    pub spent: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DelegationChanged {
    Queued(Job),
    Started(DelegationId),
    Ended { id: DelegationId, failed: bool, summary: String, tokens: Option<SubagentTokens> },
    Reset,
}

impl Fact for DelegationChanged {
    const KIND: &'static str = "delegation.changed";

    fn summary(&self) -> String {
        match self {
            Self::Queued(job) => format!("{} queued for {}", job.id, job.task),
            Self::Started(id) => format!("{id} started"),
            Self::Ended { id, failed, .. } => {
                format!("{id} {}", if *failed { "failed" } else { "finished" })
            }
            Self::Reset => "the delegation queue was cleared".into(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    Queued,
    Running,
    Finished,
    Failed,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    #[serde(flatten)]
    pub job: Job,
    pub state: Stage,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub summary: Option<String>,
    /// Null unless a subagent's transcript was found.
    pub tokens: Option<SubagentTokens>,
}

/// Why an item cannot start.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Limit {
    Parallel,
    PerTask,
    PerSession,
    SamePath { path: String, other: DelegationId },
}

/// One worktree's queue.
#[derive(Debug, Default)]
pub struct Queue {
    pub items: Vec<Item>,
    /// Every start, which a reset does not forgive.
    starts: Vec<(TaskId, Timestamp)>,
}

/// One worktree's changes to its queue, oldest first.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Delegations(Vec<(DelegationChanged, Timestamp)>);

impl Fold for Delegations {
    const NAME: &'static str = "delegations 1";

    fn absorb(&mut self, facts: Facts<'_>) -> Result<(), Fault> {
        facts.visit(|_, event: WorkEvent<DelegationChanged>| {
            self.0.extend((event.worktree == facts.worktree).then_some((event.fact, event.at)));
        })
    }
}

impl Queue {
    pub fn of(changes: &Delegations) -> Self {
        let mut queue = Self::default();
        changes.0.iter().for_each(|(change, at)| queue.apply(change.clone(), *at));
        queue
    }

    fn apply(&mut self, change: DelegationChanged, at: Timestamp) {
        match change {
            DelegationChanged::Queued(job) => {
                let (started_at, ended_at, summary, tokens) = Default::default();
                self.items.push(Item {
                    job,
                    state: Stage::Queued,
                    started_at,
                    ended_at,
                    summary,
                    tokens,
                });
            }
            DelegationChanged::Started(id) => {
                if let Some(item) = self.items.iter_mut().rfind(|item| item.job.id == id) {
                    (item.state, item.started_at) = (Stage::Running, Some(at));
                    self.starts.push((item.job.task.clone(), at));
                }
            }
            DelegationChanged::Ended { id, failed, summary, tokens } => {
                if let Some(item) = self.items.iter_mut().rfind(|item| item.job.id == id) {
                    item.state = if failed { Stage::Failed } else { Stage::Finished };
                    (item.ended_at, item.summary, item.tokens) = (Some(at), Some(summary), tokens);
                }
            }
            DelegationChanged::Reset => self.items.clear(),
        }
    }

    pub fn in_state(&self, state: Stage) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| item.state == state)
    }

    fn starts_of(&self, task: &TaskId) -> usize {
        self.starts.iter().filter(|(started, _)| started == task).count()
    }

    /// How many more of a task's steps may be queued.
    pub fn room(&self, task: &TaskId, settings: &Settings) -> usize {
        let queued = self.in_state(Stage::Queued).filter(|item| item.job.task == *task).count();
        settings.per_task.saturating_sub(self.starts_of(task) + queued)
    }

    /// What keeps a job from starting, in the session that began at `since`.
    pub fn limit(&self, job: &Job, settings: &Settings, since: Option<Timestamp>) -> Option<Limit> {
        let within = |a: &str, b: &str| std::path::Path::new(a).starts_with(b);
        let clash = |other: &Item| {
            let is_shared = |path: &&String| {
                other.job.paths.iter().any(|it| within(path, it) || within(it, path))
            };
            let path = job.paths.iter().find(is_shared)?.clone();
            Some(Limit::SamePath { path, other: other.job.id.clone() })
        };
        if self.in_state(Stage::Running).count() >= settings.parallel {
            Some(Limit::Parallel)
        } else if self.starts_of(&job.task) >= settings.per_task {
            Some(Limit::PerTask)
        } else if self.starts.iter().filter(|(_, at)| Some(*at) >= since).count()
            >= settings.per_session
        {
            Some(Limit::PerSession)
        } else {
            self.in_state(Stage::Running).find_map(clash)
        }
    }
}
