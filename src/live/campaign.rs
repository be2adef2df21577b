//! Running a schedule, one attempt at a time, and continuing one that was paused.

use std::path::{Path, PathBuf};
use std::time::Instant;

use projections::live::Verdict;
use schemars::JsonSchema;
use serde::Serialize;

use super::attempt::{Attempt, PRIVATE, WIRE_BEHIND};
use super::audit::{self, Audit};
use super::files::{read_json, strike};
use super::judge::{Finding, judge};
use super::plan::{Design, Options, Plan, plan};
use super::processes::{Family, Interrupt};
use super::progress::Progress;
use super::provenance::{Provenance, refuse_drift};
use super::recorder::Recorder;
use super::stage::Stage;
use super::store::{Store, Stored, VERDICT};
use super::tasks::Shop;
use super::{freeze, proxy};
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::sys::files;

/// With this much of a window used, the next run would likely be cut off, and spoil the campaign.
const NEARLY_SPENT: f64 = 98.0;

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub options: Options,
    pub out: Option<PathBuf>,
    pub resume: Option<PathBuf>,
    pub protocol: Option<PathBuf>,
    /// No run starts once the campaign has used this many tokens.
    pub max_tokens: Option<u64>,
    pub approved: bool,
    /// Whether to keep standard error free of progress.
    pub quiet: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Pause {
    UsageLimit,
    TokenCap,
    Interrupted,
    /// A run ended in `ERROR`, and the next would likely do so too.
    Error,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    #[serde(flatten)]
    pub design: Design,
    pub provenance: Provenance,
    /// The runs that are still to do.
    pub remaining: usize,
    /// Null in the preview of a new campaign.
    pub dir: Option<PathBuf>,
    pub paused: Option<Pause>,
    /// Null in a preview, and after an interrupt.
    pub audit: Option<Audit>,
}

impl Outcome {
    pub fn exit(&self) -> Exit {
        match &self.audit {
            Some(audit) => audit.exit(),
            None if self.paused.is_some() => Exit::Problems,
            None => Exit::NeedsApproval,
        }
    }
}

pub fn run(host: &Host, interrupt: &Interrupt, request: &Request) -> Result<Outcome> {
    let resumed = request.resume.as_deref().map(|dir| reopen(host, dir)).transpose()?;
    let plan = match (&resumed, &request.protocol) {
        (Some(store), _) => replan(host, request, &store.manifest.design, &store.provenance)?,
        (None, Some(file)) => {
            let protocol = freeze::load(host, file)?;
            replan(host, request, &protocol.design, &protocol.provenance)?
        }
        (None, None) => plan(host, &request.options)?,
    };
    let outcome = |store: Option<&Store>, paused, audit| Outcome {
        remaining: plan
            .design
            .schedule
            .len()
            .saturating_sub(store.map_or(0, |it| it.results.len())),
        dir: store.map(|store| store.dir.clone()),
        design: plan.design.clone(),
        provenance: plan.provenance.clone(),
        paused,
        audit,
    };
    if !request.approved {
        return Ok(outcome(resumed.as_ref(), None, None));
    }
    let shop = Shop { host, interrupt };
    let mut store =
        resumed.map_or_else(|| Store::create(host, &plan, request.out.as_deref()), Ok)?;
    try_proxies(&shop, &plan, &store.dir)?;
    let paused = work_through(&shop, &plan, &mut store, request)?;
    if interrupt.is_set() {
        return Ok(outcome(Some(&store), Some(Pause::Interrupted), None));
    }
    let audit = audit::audit(&shop, &store)?;
    Ok(outcome(Some(&store), paused, Some(audit)))
}

fn reopen(host: &Host, dir: &Path) -> Result<Store> {
    let store = Store::open(host, dir)?;
    if store.ledger.is_none() {
        let error = Error::usage("unknown-campaign", "This ledger did not start that campaign.");
        return Err(error.path(dir).hint("Start a new one. A demo cannot be resumed."));
    }
    Ok(store)
}

/// The plan of a design that was fixed earlier, unless anything has changed since.
fn replan(host: &Host, request: &Request, fixed: &Design, provenance: &Provenance) -> Result<Plan> {
    let mut plan = plan(host, &request.options.clone().over(fixed.options.clone()))?;
    let mut changed = provenance.drift(&plan.provenance);
    (plan.design.stage, plan.design.protocol) = (fixed.stage, fixed.protocol.clone());
    // A stub may come back on another port.
    let options =
        Options { upstream: fixed.options.upstream.clone(), ..plan.design.options.clone() };
    if changed.is_empty() && (Design { options, ..plan.design.clone() }) != *fixed {
        changed.push("the options".to_owned());
    }
    refuse_drift(&changed)?;
    Ok(plan)
}

/// Each proxy must answer its probe once before any run is spent.
fn try_proxies(shop: &Shop<'_>, plan: &Plan, dir: &Path) -> Result<()> {
    for (name, arm) in &plan.arms {
        let Some(proxy) = &arm.proxy else { continue };
        let scratch = tempfile::tempdir()?;
        let stage = Stage::new(shop.host, plan.agent, arm, scratch.path())?;
        let behind = Recorder::start(shop.host, &plan.upstream, &scratch.path().join(WIRE_BEHIND))?;
        let (family, logs) = (Family::new(shop.host)?, dir.join("preflight"));
        files::create_private_dir(&logs)?;
        let log = logs.join(format!("{name}-{}.log", logs.read_dir()?.count() + 1));
        proxy::start(&stage, &family, shop.interrupt, proxy, behind.url(), &log)
            .map_err(|error| Error { exit: Exit::Problems, ..error.subject(name) })?;
    }
    Ok(())
}

fn work_through(
    shop: &Shop<'_>,
    plan: &Plan,
    store: &mut Store,
    request: &Request,
) -> Result<Option<Pause>> {
    settle_leftovers(shop.host, plan, store)?;
    let standing = store.results.iter().map(|stored| stored.finding.run.clone());
    let earlier = standing.chain(store.interrupted()?).filter_map(|run| run.tokens());
    let mut spent = earlier.map(|tokens| tokens.total()).fold(0, u64::saturating_add);
    let progress = Progress::new(plan.design.schedule.len(), request.quiet);
    let open: Vec<_> = plan.design.schedule.iter().filter(|slot| !store.has(slot)).collect();
    let mut pause = None;
    for slot in open {
        let before = spent;
        let capped = request.max_tokens.is_some_and(|cap| before >= cap).then_some(Pause::TokenCap);
        let interrupted = shop.interrupt.is_set().then_some(Pause::Interrupted);
        if let Some(pause) = interrupted.or(pause).or(capped) {
            return Ok(Some(pause));
        }
        let (dir, start) = (store.attempt_dir(slot), Instant::now());
        let tick = |tokens: u64| progress.show(slot, before.saturating_add(tokens));
        tick(0);
        let finding = (Attempt { shop, plan, slot, dir: &dir, tick: &tick }.run())
            .and_then(|()| judge(shop, &plan.design, slot, &dir));
        let mut finding =
            finding.unwrap_or_else(|error| Finding::bare(slot, Verdict::Error, error.to_string()));
        finding.run.millis = start.elapsed().as_millis() as u64;
        let is_spent = finding.allowance_used_percent.is_some_and(|used| used >= NEARLY_SPENT);
        let verdict = finding.run.verdict;
        pause = (finding.limited || is_spent).then_some(Pause::UsageLimit);
        pause = pause.or((verdict == Verdict::Error).then_some(Pause::Error));
        spent = spent.saturating_add(finding.run.tokens().unwrap_or_default().total());
        store.record(finding, verdict == Verdict::Error && shop.interrupt.is_set())?;
        progress.done(slot, verdict, spent);
    }
    Ok(None)
}

/// Accounts for an attempt during which we were killed.
fn settle_leftovers(host: &Host, plan: &Plan, store: &mut Store) -> Result<()> {
    let events = store.events()?.unwrap_or_default();
    for slot in store.manifest.design.schedule.clone() {
        let dir = store.attempt_dir(&slot);
        match events.iter().find(|it| it.run.slot.number == slot.number && !it.interrupted) {
            _ if store.has(&slot) => {}
            Some(event) => {
                let finding = read_json(&dir.join(VERDICT))?.0;
                store.list(Stored { finding, artifacts: event.artifacts.clone() })?;
            }
            None if dir.exists() => {
                // It is gone already if the run got as far as its validation.
                let _ = fs_err::remove_dir_all(dir.join(PRIVATE));
                // What the recorder saw of credentials went with the runner.
                let key =
                    host.var(plan.agent.api_key_variable()).map(|it| it.display().to_string());
                strike(&dir, key.as_slice())?;
                store
                    .record(Finding::bare(&slot, Verdict::Error, "the runner was killed"), true)?;
            }
            None => {}
        }
    }
    Ok(())
}
