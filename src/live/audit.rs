//! The audit, which trusts no stored verdict.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use projections::ids::Harness;
use projections::live::confirm::{Claim, OtherAttempt};
use projections::live::summary::{ArmSummary, summarize};
use projections::live::{
    AttemptRecorded, CampaignAudited, CampaignStarted, LIMITS, LiveId, ProtocolFrozen, ReadMode,
    Run, Slot, Stage, Verdict, is_balanced,
};
use projections::log::LogExt;
use schemars::JsonSchema;
use serde::Serialize;

use super::attempt::ENDING;
use super::files::{hash_entries, read_json};
use super::judge::{Finding, judge};
use super::store::{RUNS, Store, VERDICT, with_salted_names};
use super::tasks::{Shop, Task};
use crate::error::{Error, Exit, Result};
use crate::ledger::Ledger;
use crate::sys::documents::write_json;

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "LiveAudit")]
pub struct Audit {
    pub campaign: LiveId,
    pub dir: PathBuf,
    pub harness: Harness,
    pub model: String,
    pub stage: Stage,
    pub read_mode: ReadMode,
    pub synthetic: bool,
    pub balanced: bool,
    /// Whether the hashes were checked against this machine's ledger, and not only against the
    /// folder's own list. Only then can it be evidence.
    pub in_ledger: bool,
    /// Whether the campaign is complete, and every run passes and reconciles.
    pub passed: bool,
    /// What is wrong with the campaign as a whole.
    pub problems: Vec<String>,
    pub runs: Vec<Checked>,
    /// The run of each attempt that an interrupt cut short, and that counts nowhere.
    pub interrupted: Vec<u32>,
    pub arms: Vec<ArmSummary>,
    pub claim: Option<Claim>,
    pub limits: Vec<&'static str>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "AuditedRun")]
pub struct Checked {
    /// What the runner said. `verdict` is the audit's.
    pub original_verdict: Verdict,
    #[serde(flatten)]
    pub finding: Finding,
}

impl Audit {
    pub fn exit(&self) -> Exit {
        if self.passed { Exit::Ok } else { Exit::Problems }
    }

    pub fn plain_runs(&self) -> Vec<Run> {
        self.runs.iter().map(|checked| checked.finding.run.clone()).collect()
    }

    /// Writes the runs to `validation.json`, and the comparison to `summary.json`.
    fn write(&self) -> Result<()> {
        for (file, left_out) in [("validation.json", "arms"), ("summary.json", "runs")] {
            let mut document = serde_json::to_value(self)?;
            document.as_object_mut().map(|fields| fields.remove(left_out));
            write_json(&self.dir.join(file), &document)?;
        }
        Ok(())
    }
}

/// Opens a campaign to audit it. Evaluators run the code in its workspaces, so a folder that this
/// ledger does not know needs `trusted`.
pub fn open(shop: &Shop<'_>, dir: &Path, trusted: bool) -> Result<Store> {
    let store = Store::open(shop.host, dir)?;
    if store.ledger.is_none() && !trusted && store.manifest.design.tasks.iter().any(Task::runs_code)
    {
        let message =
            "This campaign was not run here, and auditing it runs the code that it holds.";
        return Err(Error::new(Exit::NeedsApproval, "untrusted-campaign", message).path(dir).hint(
            "If you trust its author, run `token-harness benchmark-live report DIR --yes`.",
        ));
    }
    Ok(store)
}

/// Audits, writes the two reports, and records the result if it is new.
pub fn audit(shop: &Shop<'_>, store: &Store) -> Result<Audit> {
    let (design, events) = (&store.manifest.design, store.events()?);
    let check = |slot| check(shop, store, events.as_deref(), slot);
    let checked: Vec<_> = design.schedule.iter().map(check).collect::<Result<_>>()?;
    let problems = problems(store)?;
    let runs: Vec<_> = checked.iter().map(|it| it.finding.run.clone()).collect();
    let passed = problems.is_empty() && runs.iter().all(|run| run.verdict == Verdict::Pass);
    let labels: Vec<_> = design.arms.iter().map(|arm| arm.label.clone()).collect();
    let mut claim = design.protocol.as_ref().map(|(hash, it)| it.judge(*hash, &runs, passed));
    if let Some(ledger) = &store.ledger {
        if let Some(claim) = &mut claim {
            claim.other_attempts = other_attempts(ledger, &store.manifest.id, claim)?;
        }
        let event = CampaignAudited {
            campaign: store.manifest.id.clone(),
            harness: design.harness,
            model: store.provenance.model.as_str().into(),
            synthetic: design.synthetic,
            stage: design.stage,
            read_mode: design.read_mode,
            balanced: design.balanced,
            passed,
            arms: labels.clone(),
            runs: runs.clone(),
            claim: claim.clone(),
        };
        record(ledger, event)?;
    }
    let audit = Audit {
        campaign: store.manifest.id.clone(),
        dir: store.dir.clone(),
        harness: design.harness,
        model: store.provenance.model.clone(),
        stage: design.stage,
        read_mode: design.read_mode,
        synthetic: design.synthetic,
        balanced: design.balanced,
        in_ledger: store.ledger.is_some(),
        passed,
        problems,
        runs: checked,
        interrupted: store.interrupted()?.iter().map(|run| run.slot.number).collect(),
        arms: summarize(&labels, &runs, design.balanced),
        claim,
        limits: LIMITS.into(),
    };
    audit.write()?;
    Ok(audit)
}

fn problems(store: &Store) -> Result<Vec<String>> {
    let (design, mut problems) = (&store.manifest.design, Vec::new());
    let (schedule, cases) = design.derive()?;
    if schedule != design.schedule || is_balanced(design.arms.len(), design.reps) != design.balanced
    {
        problems.push("The schedule is not the rotation of its arms and tasks.".to_owned());
    }
    if cases != design.cases {
        problems.push("Its seeds no longer give the cases that were run.".to_owned());
    }
    if store.results.iter().any(|stored| !schedule.contains(&stored.finding.run.slot)) {
        problems.push("results.json lists a run that was never scheduled.".to_owned());
    }
    let known: BTreeSet<_> = schedule.iter().map(|slot| store.attempt_dir(slot)).collect();
    for entry in fs_err::read_dir(store.dir.join(RUNS))? {
        let path = entry?.path();
        if path.is_dir() && !known.contains(&path) {
            problems.push(format!("{} was never scheduled.", path.display()));
        }
    }
    Ok(problems)
}

fn check(
    shop: &Shop<'_>,
    store: &Store,
    events: Option<&[AttemptRecorded]>,
    slot: &Slot,
) -> Result<Checked> {
    let dir = store.attempt_dir(slot);
    let listed: Vec<_> =
        store.results.iter().filter(|it| it.finding.run.slot.number == slot.number).collect();
    let sealed: Vec<_> = match events {
        Some(events) => {
            (events.iter().filter(|it| it.run.slot.number == slot.number && !it.interrupted))
                .map(|event| (event.run.verdict, &event.artifacts))
                .collect()
        }
        None => listed.iter().map(|it| (it.finding.run.verdict, &it.artifacts)).collect(),
    };
    let original_verdict = sealed.first().map_or(Verdict::NotRun, |it| it.0);
    let rule = |verdict, reason: &str| {
        Ok(Checked { original_verdict, finding: Finding::bare(slot, verdict, reason) })
    };
    let artifacts = match (&sealed[..], &listed[..]) {
        ([], []) => return rule(Verdict::NotRun, "it has not been run"),
        ([(verdict, artifacts)], [it]) if it.finding.run.verdict == *verdict => *artifacts,
        ([_], [_]) => return rule(Verdict::Invalid, "its verdict in results.json was altered"),
        _ => return rule(Verdict::Invalid, "it is not recorded exactly once"),
    };
    let found = hash_entries(&dir).unwrap_or_default();
    let names: BTreeSet<_> = artifacts.keys().chain(found.keys()).map(String::as_str).collect();
    let altered =
        Vec::from_iter(names.into_iter().filter(|it| artifacts.get(*it) != found.get(*it)));
    if !altered.is_empty() {
        return rule(Verdict::Invalid, &format!("altered after the run: {}", altered.join(", ")));
    }
    let original: Finding = read_json(&dir.join(VERDICT))?.0;
    if !dir.join(ENDING).exists() {
        return rule(Verdict::Error, &original.reasons.join("; "));
    }
    let mut finding = judge(shop, &store.manifest.design, slot, &dir)?;
    finding.run.millis = original.run.millis;
    // Auditing again and again must not turn a flaky check into a pass.
    if finding.run.verdict == Verdict::Pass && original_verdict == Verdict::Fail {
        finding.run.verdict = Verdict::Invalid;
        finding.reasons.push("it passes now, but failed when it ran".to_owned());
    }
    Ok(Checked { original_verdict, finding })
}

fn record(ledger: &Ledger, mut event: CampaignAudited) -> Result<()> {
    with_salted_names(ledger, |rename| event.rename(rename))?;
    let mut earlier = ledger.all::<CampaignAudited>()?.into_iter().map(|it| it.body);
    if earlier.rfind(|it| it.campaign == event.campaign).as_ref() != Some(&event) {
        ledger.append(&event)?;
    }
    Ok(())
}

/// The other campaigns under any protocol for the same arms, agent and model.
fn other_attempts(ledger: &Ledger, own: &LiveId, claim: &Claim) -> Result<Vec<OtherAttempt>> {
    let protocols = ledger.all::<ProtocolFrozen>()?;
    let aim = |hash| {
        let frozen = protocols.iter().map(|it| &it.body).find(|it| it.protocol == hash)?;
        Some((frozen.harness, &frozen.model, &frozen.arm, &frozen.comparator))
    };
    let audits = ledger.all::<CampaignAudited>()?;
    let attempt = |campaign: LiveId| {
        let audit = audits.iter().rfind(|audit| audit.body.campaign == campaign);
        OtherAttempt {
            outcome: audit.and_then(|it| Some(it.body.claim.as_ref()?.outcome)),
            campaign,
        }
    };
    let started = ledger.all::<CampaignStarted>()?.into_iter().map(|event| event.body);
    let is_repeat = |it: &CampaignStarted| {
        it.campaign != *own && it.protocol.is_some_and(|hash| aim(hash) == aim(claim.protocol))
    };
    Ok(started.filter(is_repeat).map(|it| attempt(it.campaign)).collect())
}

/// Audits a campaign that something is to be built on.
pub(super) fn require_pass(shop: &Shop<'_>, store: &Store) -> Result<Audit> {
    let audit = audit(shop, store)?;
    if !audit.passed {
        return Err(Error::new(Exit::Problems, "audit-failed", "The campaign fails its audit.")
            .path(&store.dir)
            .hint("See why with `token-harness benchmark-live report DIR`."));
    }
    Ok(audit)
}
