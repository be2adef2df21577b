//! Confirmation protocols: everything is fixed, and hashed into the ledger, before the first run.

use std::path::{Path, PathBuf};

use projections::ids::Digest;
use projections::live::confirm::{
    Analysis, Families, MOST_PAIRS, PrimaryMeasure, log_ratios, pairs_needed,
};
use projections::live::cost::LIST_PRICES;
use projections::live::{ArmName, CONTROL, CampaignStarted, LiveId, ProtocolFrozen, Run, Stage};
use projections::log::LogExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::files::read_json;
use super::plan::{Design, Options, plan, without_repeats};
use super::provenance::{Provenance, refuse_drift};
use super::store::{Store, with_salted_names};
use super::tasks::Shop;
use super::{audit, cost};
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::sys::documents::write_json;
use crate::sys::{files, random};

#[derive(Debug, Clone)]
pub struct Request {
    pub from: Vec<PathBuf>,
    /// Needed where the screens have several arms beside the comparator.
    pub arm: Option<ArmName>,
    pub comparator: ArmName,
    pub measure: PrimaryMeasure,
    pub rate_card: Option<String>,
    pub margin: f64,
    pub out: Option<PathBuf>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Protocol {
    pub analysis: Analysis,
    pub pairs: u32,
    pub screens: Vec<LiveId>,
    /// The geometric mean of the screens' paired ratios.
    pub screened_ratio: f64,
    /// The standard deviation of their logarithms.
    pub screened_spread: f64,
    pub design: Design,
    pub provenance: Provenance,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Frozen {
    pub file: PathBuf,
    pub hash: Digest,
    #[serde(flatten)]
    pub protocol: Protocol,
}

fn refuse(code: &'static str, message: impl Into<String>, hint: &str) -> Error {
    Error::new(Exit::Problems, code, message).hint(hint)
}

fn open_screens(shop: &Shop<'_>, dirs: &[PathBuf]) -> Result<Vec<(Store, Vec<Run>)>> {
    let open = |dir: &PathBuf| {
        let store = Store::open(shop.host, dir)?;
        let Design { stage, balanced, .. } = store.manifest.design;
        if store.ledger.is_none() || stage != Stage::Screen || !balanced {
            let message = "This is not a balanced screen that this ledger has recorded.";
            return Err(refuse("not-a-screen", message, "Run a campaign with the default --reps.")
                .path(dir));
        }
        let runs = audit::require_pass(shop, &store)?.plain_runs();
        Ok((store, runs))
    };
    without_repeats(dirs).into_iter().map(open).collect()
}

fn analysis(host: &Host, request: &Request, design: &Design, runs: &[Run]) -> Result<Analysis> {
    let names = design.arms.iter().map(|arm| &arm.label.name);
    let others = names.filter(|name| **name != request.comparator && name.as_str() != CONTROL);
    let arm = match (&request.arm, &others.collect::<Vec<_>>()[..]) {
        (Some(arm), _) if *arm != request.comparator => arm.clone(),
        (None, [only]) => (*only).clone(),
        _ => {
            let error = Error::usage("usage", "The claim needs one arm beside its comparator.");
            return Err(error.hint("Name it with --arm."));
        }
    };
    let card = match (request.measure, request.rate_card.as_deref()) {
        (PrimaryMeasure::Cost, name) => Some(name.unwrap_or(LIST_PRICES)),
        (_, None) => None,
        (_, Some(_)) => return Err(Error::usage("usage", "--rate-card is for --measure cost.")),
    };
    Ok(Analysis {
        arm,
        comparator: request.comparator.clone(),
        measure: request.measure,
        rate_card: card.map(|it| cost::card_for(host, it, design.harness, runs)).transpose()?,
        margin: request.margin,
        seed: u32::from_le_bytes(random::bytes()),
    })
}

/// The first seed after all that a campaign or a protocol has taken.
fn fresh_seed(ledger: &Ledger) -> Result<u32> {
    let started =
        ledger.all::<CampaignStarted>()?.into_iter().map(|it| (it.body.seed_offset, it.body.reps));
    let frozen =
        ledger.all::<ProtocolFrozen>()?.into_iter().map(|it| (it.body.seed_offset, it.body.reps));
    Ok(started.chain(frozen).map(|(offset, reps)| offset.saturating_add(reps)).max().unwrap_or(0))
}

pub fn freeze(shop: &Shop<'_>, request: &Request) -> Result<Frozen> {
    let (host, screens) = (shop.host, open_screens(shop, &request.from)?);
    let designs = || screens.iter().map(|(store, _)| &store.manifest.design);
    let first = designs().next().ok_or_else(|| Error::usage("usage", "--from is required."))?;
    let all_runs: Vec<_> = screens.iter().flat_map(|(_, runs)| runs.clone()).collect();
    let analysis = analysis(host, request, first, &all_runs)?;
    let mut families = Families::new();
    for (_, runs) in &screens {
        analysis.collect(runs, &mut families).map_err(cost::unfit)?;
    }
    let spread = log_ratios(&families).ok_or_else(|| {
        refuse(
            "too-few-pairs",
            "The screens have no two pairs of those arms.",
            "Check --arm and --comparator.",
        )
    })?;
    let (ratio, sd) = (spread.mean.exp(), spread.sd.unwrap_or_default());
    let needed = pairs_needed(sd, spread.mean, request.margin).filter(|it| *it <= MOST_PAIRS);
    let needed = needed.ok_or_else(|| {
        let message = format!(
            "The screens show a ratio of {ratio:.3} with a spread of {sd:.3}: {MOST_PAIRS} pairs \
             would not show it to be below {}.",
            request.margin
        );
        refuse("nothing-to-confirm", message, "Improve the arm, or screen it on other tasks.")
    })?;

    let ledger = Ledger::open(host)?;
    let arms = without_repeats([CONTROL.into(), analysis.comparator.clone(), analysis.arm.clone()]);
    let reps = needed.div_ceil(families.len() as u32).next_multiple_of(arms.len() as u32);
    let options = Options {
        arms: Some(arms),
        tasks: Some(families.keys().cloned().collect()),
        reps: Some(reps),
        seed_offset: Some(fresh_seed(&ledger)?),
        ..Options::default()
    };
    let plan = plan(host, &designs().fold(options, |it, design| it.over(design.options.clone())))?;
    for (store, _) in &screens {
        // A screen stays good through an update of ours.
        let screened =
            Provenance { tool: plan.provenance.tool.clone(), ..store.provenance.clone() };
        refuse_drift(&screened.drift(&plan.provenance)).map_err(|error| error.path(&store.dir))?;
    }
    let protocol = Protocol {
        analysis,
        pairs: reps * families.len() as u32,
        screens: screens.iter().map(|(store, _)| store.manifest.id.clone()).collect(),
        screened_ratio: ratio,
        screened_spread: sd,
        design: Design { stage: Stage::Confirmation, ..plan.design },
        provenance: plan.provenance,
    };
    save(&ledger, protocol, request.out.as_deref())
}

fn save(ledger: &Ledger, protocol: Protocol, out: Option<&Path>) -> Result<Frozen> {
    let (host, Protocol { design, analysis, .. }) = (ledger.host(), &protocol);
    let dir = host.state_dir().join("live");
    files::create_private_dir(&dir)?;
    let name = format!("protocol-{}-{}.json", analysis.arm, design.seed_offset);
    let file = out.map_or_else(|| dir.join(name), |out| host.cwd.join(out));
    if file.exists() {
        let error = Error::new(Exit::Conflict, "file-exists", "A protocol never replaces a file.");
        return Err(error.path(file).hint("Give another --out."));
    }
    let hash = write_json(&file, &protocol)?;
    let event = with_salted_names(ledger, |rename| ProtocolFrozen {
        protocol: hash,
        harness: design.harness,
        model: protocol.provenance.model.as_str().into(),
        arm: ArmName::new(rename(analysis.arm.as_str())),
        comparator: ArmName::new(rename(analysis.comparator.as_str())),
        seed_offset: design.seed_offset,
        reps: design.reps,
    })?;
    ledger.append(&event)?;
    Ok(Frozen { file, hash, protocol })
}

/// A protocol that this ledger froze, and whose seeds no screen has looked at since.
pub(super) fn load(host: &Host, file: &Path) -> Result<Protocol> {
    let (mut protocol, hash) = read_json::<Protocol>(file)?;
    let ledger = Ledger::open(host)?;
    if !ledger.all::<ProtocolFrozen>()?.iter().any(|event| event.body.protocol == hash) {
        let message = "This protocol was changed after it was frozen, or was not frozen here.";
        let error = Error::new(Exit::Stale, "protocol-altered", message).path(file);
        return Err(error.hint("Run `token-harness benchmark-live freeze` again."));
    }
    let Design { seed_offset, reps, .. } = protocol.design;
    let peeked = |it: &CampaignStarted| {
        let overlaps =
            it.seed_offset < seed_offset + reps && seed_offset < it.seed_offset + it.reps;
        overlaps && it.protocol != Some(hash)
    };
    if let Some(other) = ledger.all::<CampaignStarted>()?.iter().find(|event| peeked(&event.body)) {
        let message = format!("The campaign {} has since used its seeds.", other.body.campaign);
        let error = Error::new(Exit::Stale, "seeds-used", message).path(file);
        return Err(error.hint("Run `token-harness benchmark-live freeze` again."));
    }
    protocol.design.protocol = Some((hash, protocol.analysis.clone()));
    Ok(protocol)
}
