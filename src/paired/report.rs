//! Reports on pairs and campaigns. None writes anything.

use projections::demand::TaskClass;
use projections::ids::Harness;
use projections::live::results::{LiveResult, results};
use projections::paired::campaign::CampaignView;
use projections::paired::claims::Effect;
use projections::paired::gates::REVIEWS;
use projections::paired::pair::PairView;
use projections::paired::steps::Step;
use projections::paired::{BenchmarkId, Candidate, Pair, Variant};
use projections::period::Period;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Bench, Guide, Next};
use crate::error::{Error, Result};
use crate::host::Host;

/// One pair in detail.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PairReport {
    #[serde(flatten)]
    pub pair: PairView,
    /// Null once the pair, or its campaign, has ended.
    pub next: Option<Next>,
}

pub fn pair(host: &Host, id: &BenchmarkId) -> Result<PairReport> {
    let bench = Bench::read(host)?;
    let pair = bench.pair(id)?;
    Ok(PairReport { pair: pair.view(&bench.names), next: bench.next_after(pair) })
}

/// Where a start, finish or discard leaves things.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Captured {
    pub variant: Variant,
    pub pair: PairView,
    pub campaign: Option<CampaignView>,
    pub next: Option<Next>,
    /// How to run the next step's variant.
    pub guide: Option<Guide>,
}

pub(super) fn captured(host: &Host, id: &BenchmarkId, variant: Variant) -> Result<Captured> {
    let bench = Bench::read(host)?;
    let pair = bench.pair(id)?;
    let campaign = pair.first.run.campaign.as_ref().and_then(|id| bench.pairs.campaign(id));
    let next = bench.next_after(pair);
    Ok(Captured {
        variant,
        pair: pair.view(&bench.names),
        campaign: campaign.map(|campaign| campaign.named_view(&bench.names, &REVIEWS)),
        guide: next.as_ref().and_then(|next| Guide::of(host, &next.step)),
        next,
    })
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CampaignReport {
    #[serde(flatten)]
    pub campaign: CampaignView,
    /// The next step's command line, without the program's name.
    pub next_command: Option<String>,
    pub guide: Option<Guide>,
    /// Another benchmark's open capture on this agent, which must be closed first.
    pub waiting_for: Option<Next>,
}

/// One campaign. With a candidate and an agent it need not have begun: its first start creates it.
pub fn campaign(
    host: &Host,
    id: &BenchmarkId,
    candidate: Option<Candidate>,
    harness: Option<Harness>,
) -> Result<CampaignReport> {
    let (bench, name) = (Bench::read(host)?, id.as_str());
    if !id.can_name_campaign() {
        let error = Error::usage("id-too-long", "A campaign's id has at most 60 characters.");
        return Err(error.hint("Choose a shorter one."));
    }
    let is_rebound = candidate.is_some() && harness.is_some();
    let known =
        bench.pairs.campaign(&bench.salted(name)).filter(|it| it.has_begun() || !is_rebound);
    let campaign = match known {
        Some(campaign) => campaign,
        None => bench.pairs.campaign_for(bench.bind(name, candidate, harness)?, &bench.origin),
    };
    let binding = &campaign.binding;
    if candidate.is_some_and(|it| it != binding.candidate)
        || harness.is_some_and(|it| it != binding.harness)
    {
        let error = bench.refusal("campaign-bound", bench.describe(name, binding), None);
        return Err(error.hint("Choose another id for another candidate or agent."));
    }
    let mut view = campaign.view(name, &bench.names, &REVIEWS);
    if bench.names.get(&binding.project).is_none() {
        view.project = crate::sys::repo::project_of(host.project_dir()).display().to_string();
    }
    let open = bench.pairs.open(binding.harness).filter(|_| view.next.is_some());
    let foreign = open.filter(|run| run.start.run.campaign.as_ref() != Some(&binding.id));
    Ok(CampaignReport {
        next_command: view.next.clone().map(|step| bench.next(step, &binding.project).command),
        guide: view.next.as_ref().and_then(|step| Guide::of(host, step)),
        waiting_for: foreign
            .map(|run| bench.next(Step::finishing(run, &bench.names), &run.start.project)),
        campaign: view,
    })
}

/// Which pairs to list. `None` is all; `--project` narrows them too.
#[derive(Debug, Clone, Copy, Default)]
pub struct Only {
    pub harness: Option<Harness>,
    pub task: Option<TaskClass>,
    pub candidate: Option<Candidate>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Matrix {
    pub pairs: Vec<PairView>,
    pub campaigns: Vec<CampaignView>,
    pub effects: Vec<Effect>,
    /// Audited `benchmark-live` campaigns, which have no project or task class.
    pub live: Vec<LiveResult>,
    /// What continues the newest unfinished pair or campaign.
    pub next: Option<Next>,
}

fn live(bench: &Bench, only: Only) -> Result<Vec<LiveResult>> {
    let is_narrowed = only.task.is_some() || bench.host.project.is_some();
    let Some(ledger) = bench.ledger.as_ref().filter(|_| !is_narrowed) else {
        return Ok(Vec::new());
    };
    let mut results = results(ledger, Period::default(), only.harness, None)?;
    if let Some(candidate) = only.candidate.map(<&str>::from) {
        results.retain(|result| result.arms.iter().any(|arm| arm.label.name.as_str() == candidate));
    }
    Ok(results)
}

pub fn matrix(host: &Host, only: Only) -> Result<Matrix> {
    let bench = Bench::read(host)?;
    let is_wanted = |pair: &Pair| {
        let first = &pair.first;
        only.harness.is_none_or(|it| it == first.run.harness)
            && only.task.is_none_or(|it| it == first.task)
            && only.candidate.is_none_or(|it| Some(it) == first.candidate)
            && (host.project.is_none() || first.project == bench.project)
    };
    let pairs: Vec<_> = bench.pairs.iter().filter(|pair| is_wanted(pair)).collect();
    let campaigns = bench
        .pairs
        .campaigns()
        .filter(|it| it.has_begun() && it.pairs.iter().any(|pair| is_wanted(pair)));
    let open = pairs.iter().filter(|pair| pair.runs().any(|run| run.finish.is_none()));
    let begun = pairs.iter().rev().filter(|pair| pair.runs().next().is_some());
    Ok(Matrix {
        campaigns: campaigns.map(|campaign| campaign.named_view(&bench.names, &REVIEWS)).collect(),
        effects: bench.pairs.effects(is_wanted),
        live: live(&bench, only)?,
        next: open.chain(begun).find_map(|pair| bench.next_after(pair)),
        pairs: pairs.iter().map(|pair| pair.view(&bench.names)).collect(),
    })
}
