//! The setup at a glance, from the ledger alone: for the app's first page and for `ui --json`.

use projections::advice::{Advice, Profile};
use projections::allowance::budget::{Standing, Window};
use projections::allowance::pace::DEFAULT_RESERVE;
use projections::demand::TaskClass;
use projections::ids::{Harness, Timestamp};
use projections::paired::Pairs;
use projections::readiness::{NextStep, Readiness, judge};
use projections::stack::{Check, Pair, Role, Tool};
use schemars::JsonSchema;
use serde::Serialize;

use crate::advice::optimize::{self, Optimized};
use crate::agents::{AGENTS, Agent};
use crate::budget::{self, Reach};
use crate::checkup;
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;
use crate::stack::{self, Only};

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Dashboard {
    pub generated_at: Timestamp,
    /// When the machine was last probed. Until it has been, this, `state` and `nextStep` are null.
    pub checked_at: Option<Timestamp>,
    pub state: Option<Readiness>,
    pub next_step: Option<NextStep>,
    pub harnesses: Vec<HarnessState>,
    pub providers: Vec<Tool>,
    /// Each optimizer with each agent that it could serve.
    pub pairs: Vec<Pair>,
    /// Failures, then warnings.
    pub problems: Vec<Check>,
    /// The most urgent advice of `optimize`.
    pub recommendation: Option<Recommendation>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Recommendation {
    pub harness: Harness,
    #[serde(flatten)]
    pub advice: Advice,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct HarnessState {
    pub harness: Harness,
    pub tool: Option<Tool>,
    /// Null if the agent is not in use.
    pub budget: Option<Standing>,
    pub windows: Vec<Window>,
}

/// Probes the machine, and records what it finds.
pub fn probe(host: &Host) -> Result<()> {
    checkup::doctor(host, Only::default()).map(drop)
}

/// Reads each allowance anew, and advises on an ordinary task.
pub fn advise(host: &Host) -> Result<Optimized> {
    let options = optimize::Options {
        harness: None,
        task: TaskClass::Standard,
        profile: Profile::Balanced,
        reserve: DEFAULT_RESERVE,
        reach: Reach::Network,
        tasks_left: None,
    };
    optimize::report(host, options)
}

/// Reports on what is recorded; the caller runs [`probe`] and [`advise`] first, or meanwhile.
pub fn report(host: &Host, advised: Option<&Optimized>) -> Result<Dashboard> {
    let ledger = Ledger::open(host)?;
    let stack = stack::last_view(&ledger)?;
    let effects = Pairs::read(&ledger)?.effects(|_| true);
    let budget = budget::report(host, None, DEFAULT_RESERVE, Reach::Ledger)?;
    let verdict = stack.as_ref().map(|it| judge(it, &budget.harnesses, &effects));
    let (state, next_step) = verdict.unzip();
    let check = stack.as_ref().map(|stack| &stack.check);
    let harness_state = |agent: &dyn Agent| {
        let harness = agent.harness();
        HarnessState {
            harness,
            tool: check.and_then(|check| check.tool(agent.program())).cloned(),
            budget: budget.harnesses.iter().find(|it| it.harness == harness).cloned(),
            windows: budget.windows.iter().filter(|it| it.harness == harness).cloned().collect(),
        }
    };
    let tools = check.iter().flat_map(|check| &check.tools);
    let advice = advised.iter().flat_map(|it| &it.harnesses).flat_map(|it| {
        it.advice
            .iter()
            .map(|advice| Recommendation { harness: it.harness, advice: advice.clone() })
    });
    Ok(Dashboard {
        generated_at: host.now(),
        checked_at: stack.as_ref().map(|stack| stack.checked_at),
        state,
        next_step,
        harnesses: AGENTS.into_iter().map(harness_state).collect(),
        providers: tools.filter(|tool| tool.role == Role::Provider).cloned().collect(),
        pairs: check.map(|check| check.pairs.clone()).unwrap_or_default(),
        problems: check.map(|check| check.problems()).unwrap_or_default(),
        recommendation: advice.min_by_key(|it| it.advice.rank),
    })
}
