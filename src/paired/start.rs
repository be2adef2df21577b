//! Opening a capture.

use projections::demand::TaskClass;
use projections::ids::Harness;
use projections::paired::campaign::Binding;
use projections::paired::steps::{Action, Step};
use projections::paired::{
    BenchmarkId, Candidate, CandidateObserved, RunId, RunStarted, Slot, Snapshot, Variant,
};

use super::report::{Captured, captured};
use super::{Bench, guide, measure};
use crate::agents::agent;
use crate::books::Books;
use crate::budget::Reach;
use crate::candidates;
use crate::error::{Diagnostic, Error, Result};
use crate::host::Host;
use crate::ledger::{NameKind, Namer};
use crate::sys::parallel::both;

/// The step that the caller takes to be due.
#[derive(Debug, Clone)]
pub struct Start {
    /// With a candidate, an id such as `trial-m-1` is a pair of the campaign `trial`.
    pub id: BenchmarkId,
    pub variant: Variant,
    pub task: TaskClass,
    pub harness: Harness,
    pub candidate: Option<Candidate>,
    /// The user says that the candidate is on. This is recorded, and proves nothing.
    pub acknowledged: bool,
    pub reach: Reach,
}

pub fn start(host: &Host, request: &Start) -> Result<Captured> {
    let books = Books::open(host)?;
    let ledger = &books.ledger;
    request.check(&Bench::read(host)?)?;
    let experimental = request.candidate.filter(|it| it.provider().is_none());
    let (snapshot, observed) = both(
        || {
            books.import_usage(&crate::import::progress())?;
            measure::snapshot(
                ledger,
                agent(request.harness),
                request.candidate,
                None,
                request.reach,
            )
        },
        || experimental.map(|candidate| candidates::look_for(host, candidate)),
    );
    let snapshot = snapshot?;
    warn_if_missing(host, request, &snapshot, observed.as_ref());
    guide::prepare(host, request.candidate, request.variant)?;
    ledger.write(|| {
        // No other process can append now, so what this reads is current.
        request.check(&Bench::read(host)?)?;
        let (mut namer, place) = (Namer::new(ledger)?, request.place());
        let run = RunId {
            benchmark: namer.id(NameKind::Label, request.id.as_str()),
            campaign: place.map(|(campaign, _)| namer.id(NameKind::Label, campaign)),
            variant: request.variant,
            harness: request.harness,
        };
        let project = namer.project(host.project_dir());
        namer.record()?;
        observed.iter().try_for_each(|observed| candidates::record(ledger, observed))?;
        ledger.append(&RunStarted {
            run,
            number: place.map(|(_, slot)| slot.number),
            task: request.task,
            candidate: request.candidate,
            project,
            acknowledged: request.acknowledged,
            snapshot,
        })
    })?;
    let captured = captured(host, &request.id, request.variant)?;
    for reason in &captured.pair.reasons {
        let message = format!("This pair will be incomparable: {}.", reason.explanation());
        let hint = format!(
            "Unless that is meant, run `token-harness benchmark-finish --benchmark-id {} \
             --variant {} --discard`.",
            request.id, request.variant
        );
        host.report(Diagnostic::warning("will-be-incomparable", message).hint(hint));
    }
    Ok(captured)
}

/// Says so now, rather than after sixteen runs that tested nothing.
fn warn_if_missing(
    host: &Host,
    request: &Start,
    snapshot: &Snapshot,
    observed: Option<&CandidateObserved>,
) {
    let Some(candidate) = request.candidate else { return };
    let is_wired = |provider| snapshot.conditions.stack.0.iter().any(|it| it.provider == provider);
    let (state, command) = match candidate.provider() {
        Some(provider) if !is_wired(provider) => {
            (format!("active in {}", request.harness.title()), "doctor")
        }
        None if observed.is_some_and(|it| !it.installed) => ("on PATH".to_owned(), "candidates"),
        _ => return,
    };
    let message = format!("{} is not {state}, and the optimized run needs it.", candidate.title());
    let hint = format!("Run `token-harness {command}` to see how to set it up.");
    host.report(Diagnostic::warning("candidate-missing", message).hint(hint));
}

impl Start {
    fn place(&self) -> Option<(&str, Slot)> {
        self.id.in_campaign().filter(|_| self.candidate.is_some())
    }

    fn check(&self, bench: &Bench) -> Result<()> {
        let campaign_of = |(name, _): (&str, Slot)| bench.pairs.campaign(&bench.salted(name));
        let joins_campaign = self.id.in_campaign().and_then(campaign_of).is_some();
        match self.id.in_campaign().filter(|_| joins_campaign).or(self.place()) {
            Some((name, _)) => self.check_in_campaign(bench, name)?,
            None => self.check_alone(bench)?,
        }
        let Some(open) = bench.pairs.open(self.harness) else { return Ok(()) };
        let due = bench.next(Step::finishing(open, &bench.names), &open.start.project);
        let message = format!(
            "The {} run of `{}` is still open on {}. Finish or discard it first.",
            due.step.variant,
            due.step.benchmark_id,
            self.harness.title()
        );
        Err(bench.refusal("capture-open", message, Some(due)))
    }

    fn check_alone(&self, bench: &Bench) -> Result<()> {
        let (id, salted) = (&self.id, bench.salted(self.id.as_str()));
        if let Some(campaign) = bench.pairs.campaign(&salted) {
            let due =
                campaign.next(id.as_str()).map(|it| bench.next(it, &campaign.binding.project));
            return Err(bench.refusal(
                "is-campaign",
                format!("`{id}` is a campaign, not a pair."),
                due,
            ));
        }
        let Some(pair) = bench.pairs.get(&salted) else { return Ok(()) };
        let (code, state) = match pair.run(self.variant).map(|run| run.finish.is_some()) {
            None => return Ok(()),
            Some(true) => ("already-finished", "finished, and cannot be replaced"),
            Some(false) => ("already-started", "started"),
        };
        let message = format!("The {} run of `{id}` is already {state}.", self.variant);
        Err(bench.refusal(code, message, bench.next_after(pair)))
    }

    fn check_in_campaign(&self, bench: &Bench, name: &str) -> Result<()> {
        let id = bench.salted(name);
        let begun = bench.pairs.campaign(&id).filter(|campaign| campaign.has_begun());
        let campaign = match begun {
            Some(campaign) => campaign,
            None => bench
                .pairs
                .campaign_for(bench.bind(name, self.candidate, Some(self.harness))?, &bench.origin),
        };
        let Binding { project, candidate, harness, .. } = &campaign.binding;
        let Some(due) = campaign.next(name) else {
            let error =
                bench.refusal("campaign-ended", format!("The campaign `{name}` has ended."), None);
            return Err(
                error.hint(format!("Run `token-harness benchmark-matrix --benchmark-id {name}`."))
            );
        };
        let is_bound =
            (&bench.project, self.candidate, self.harness) == (project, Some(*candidate), *harness);
        let asked = (Action::Start, self.id.as_str(), self.variant, self.task);
        let (code, message) = if !is_bound {
            ("campaign-bound", bench.describe(name, &campaign.binding))
        } else if asked != (due.action, due.benchmark_id.as_str(), due.variant, due.task) {
            let Step { action, variant, benchmark_id, task, .. } = &due;
            let step = format!("{action} the {variant} run of `{benchmark_id}`, a {task} task");
            ("step-out-of-order", format!("The campaign's next step is to {step}."))
        } else {
            return Ok(());
        };
        Err(bench.refusal(code, message, Some(bench.next(due, project))))
    }
}

impl Bench {
    /// The binding of a campaign that would begin here, if its id is free.
    pub(super) fn bind(
        &self,
        name: &str,
        candidate: Option<Candidate>,
        harness: Option<Harness>,
    ) -> Result<Binding> {
        let Some((candidate, harness)) = candidate.zip(harness) else {
            if self.pairs.get(&self.salted(name)).is_some() {
                let error = Error::usage("is-pair", format!("`{name}` is a pair, not a campaign."));
                return Err(
                    error.hint(format!("Run `token-harness benchmark --benchmark-id {name}`."))
                );
            }
            let error =
                Error::usage("unknown-benchmark", format!("There is no campaign `{name}`."));
            return Err(error.hint("To begin it, give both --candidate and --harness."));
        };
        let ids = Slot::all().map(|slot| slot.id_in(name)).chain([name.to_owned()]);
        for id in ids {
            if self
                .pairs
                .get(&self.salted(&id))
                .is_some_and(|it| it.first.run.campaign != Some(self.salted(name)))
            {
                let error = Error::usage("id-in-use", format!("`{id}` is already a pair's id."));
                return Err(error.hint("Choose another id for the campaign."));
            }
        }
        Ok(Binding { id: self.salted(name), project: self.project.clone(), candidate, harness })
    }

    pub(super) fn describe(&self, name: &str, binding: &Binding) -> String {
        format!(
            "The campaign `{name}` is about {} on {}, in {}.",
            binding.candidate.title(),
            binding.harness.title(),
            self.host.tilde(self.names.label(&binding.project))
        )
    }
}
