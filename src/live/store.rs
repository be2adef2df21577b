//! A campaign's folder, and its events in the ledger.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use projections::ids::Digest;
use projections::live::results::Rename;
use projections::live::{AttemptRecorded, CampaignStarted, LiveId, Run, Slot, Stage};
use projections::log::LogExt;
use serde::{Deserialize, Serialize};

use super::files::{hash_entries, read_json};
use super::judge::Finding;
use super::plan::{Design, Plan};
use super::provenance::Provenance;
use super::{arms, tasks};
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::ledger::{Ledger, NameKind, Namer};
use crate::sys::documents::write_json;
use crate::sys::files::{self, Lock};
use crate::sys::random;

const MANIFEST: &str = "manifest.json";
const PROVENANCE: &str = "provenance.json";
const RESULTS: &str = "results.json";
pub(super) const VERDICT: &str = "verdict.json";
pub(super) const RUNS: &str = "runs";
const INTERRUPTED: &str = "interrupted";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub id: LiveId,
    #[serde(flatten)]
    pub design: Design,
}

/// One entry of `results.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stored {
    #[serde(flatten)]
    pub finding: Finding,
    pub artifacts: BTreeMap<String, Digest>,
}

pub struct Store {
    pub dir: PathBuf,
    pub manifest: Manifest,
    pub provenance: Provenance,
    pub results: Vec<Stored>,
    /// The ledger that saw the campaign start. There is none for a demo or another machine's folder.
    pub ledger: Option<Ledger>,
    _lock: Lock,
}

/// Runs `work` with a function that swaps the names that the user chose for salted ids.
pub(super) fn with_salted_names<T>(
    ledger: &Ledger,
    work: impl FnOnce(Rename<'_>) -> T,
) -> Result<T> {
    let mut namer = Namer::new(ledger)?;
    let value = work(&mut |name| {
        let is_ours = arms::is_built_in(name) || tasks::built_in().any(|it| it.0 == name);
        if is_ours { name.to_owned() } else { namer.id(NameKind::Label, name).to_string() }
    });
    namer.record()?;
    Ok(value)
}

fn lock(dir: &Path) -> Result<Lock> {
    Lock::attempt(&dir.join(".lock"))?.ok_or_else(|| {
        Error::new(Exit::Conflict, "campaign-busy", "Another command is using this campaign.")
            .path(dir)
            .hint("Wait for it to end.")
    })
}

impl Store {
    /// Makes a new folder, `out` itself unless that holds something already.
    pub(super) fn create(host: &Host, plan: &Plan, out: Option<&Path>) -> Result<Self> {
        let Plan { design, provenance, .. } = plan;
        let id =
            LiveId::new(format!("{}-{}", host.now().format("%Y%m%d-%H%M%S"), random::hex::<2>()));
        let dir = match out {
            Some(out) if out.read_dir().is_ok_and(|mut it| it.next().is_some()) => {
                out.join(id.as_str())
            }
            Some(out) => out.to_owned(),
            None if design.options.demo => {
                std::env::temp_dir().join(format!("token-harness-demo-{id}"))
            }
            None => host.state_dir().join("live").join(id.as_str()),
        };
        let ledger = (!design.options.demo).then(|| Ledger::open(host)).transpose()?;
        files::create_private_dir(&dir.join(RUNS))?;
        let (_lock, manifest) = (lock(&dir)?, Manifest { id, design: design.clone() });
        let started = CampaignStarted {
            campaign: manifest.id.clone(),
            harness: design.harness,
            synthetic: design.synthetic,
            manifest: write_json(&dir.join(MANIFEST), &manifest)?,
            provenance: write_json(&dir.join(PROVENANCE), provenance)?,
            protocol: design.protocol.as_ref().map(|protocol| protocol.0),
            seed_offset: design.seed_offset,
            reps: design.reps,
        };
        let results = Vec::new();
        write_json(&dir.join(RESULTS), &results)?;
        ledger.as_ref().map(|ledger| ledger.append(&started)).transpose()?;
        Ok(Self { dir, manifest, provenance: provenance.clone(), results, ledger, _lock })
    }

    pub fn open(host: &Host, dir: &Path) -> Result<Self> {
        let dir = crate::sys::repo::normalize(&host.cwd.join(dir));
        let (manifest, manifest_hash) = read_json::<Manifest>(&dir.join(MANIFEST))?;
        let (provenance, provenance_hash) = read_json(&dir.join(PROVENANCE))?;
        let _lock = lock(&dir)?;
        let ledger = Ledger::open_existing(host)?;
        let events = ledger.as_ref().map(LogExt::all::<CampaignStarted>).transpose()?;
        let started = events.into_iter().flatten().find(|event| event.body.campaign == manifest.id);
        if (started.as_ref()).is_some_and(|it| {
            (it.body.manifest, it.body.provenance) != (manifest_hash, provenance_hash)
        }) {
            let message = "Its manifest or provenance was altered after the campaign began.";
            return Err(Error::new(Exit::Problems, "campaign-altered", message)
                .path(dir)
                .hint("Restore the file, or start a new campaign."));
        }
        let results = read_json(&dir.join(RESULTS))?.0;
        Ok(Self { dir, manifest, provenance, results, ledger: started.and(ledger), _lock })
    }

    pub fn attempt_dir(&self, slot: &Slot) -> PathBuf {
        self.dir.join(RUNS).join(format!("{:03}-{}-{}", slot.number, slot.task, slot.arm))
    }

    /// The attempts that the ledger holds, interrupted ones too, if there is a ledger.
    pub(super) fn events(&self) -> Result<Option<Vec<AttemptRecorded>>> {
        let Some(ledger) = &self.ledger else { return Ok(None) };
        let events = ledger.about::<AttemptRecorded>(self.manifest.id.as_str())?;
        Ok(Some(events.into_iter().map(|event| event.body).collect()))
    }

    /// The attempts that were set aside. In a folder that the ledger does not know, those it keeps.
    pub(super) fn interrupted(&self) -> Result<Vec<Run>> {
        if let Some(events) = self.events()? {
            return Ok(events.into_iter().filter(|it| it.interrupted).map(|it| it.run).collect());
        }
        let kept = self.dir.join(INTERRUPTED).read_dir().into_iter().flatten().flatten();
        kept.map(|it| Ok(read_json::<Finding>(&it.path().join(VERDICT))?.0.run)).collect()
    }

    /// Seals an attempt: first in the ledger, then in `results.json`.
    ///
    /// One that was `cut_short` by stopping the runner says nothing of its arm, so it is set aside
    /// and its slot stays open. Not so in a confirmation, where that would let whoever watches
    /// throw away the runs that look bad.
    pub(super) fn record(&mut self, finding: Finding, cut_short: bool) -> Result<()> {
        let interrupted = cut_short && self.manifest.design.stage != Stage::Confirmation;
        let dir = self.attempt_dir(&finding.run.slot);
        write_json(&dir.join(VERDICT), &finding)?;
        let artifacts = hash_entries(&dir)?;
        if let Some(ledger) = &self.ledger {
            let (campaign, mut run) = (self.manifest.id.clone(), finding.run.clone());
            with_salted_names(ledger, |rename| run.slot.rename(rename))?;
            let artifacts = artifacts.clone();
            ledger.append(&AttemptRecorded { campaign, run, artifacts, interrupted })?;
        }
        if !interrupted {
            return self.list(Stored { finding, artifacts });
        }
        let aside = self.dir.join(INTERRUPTED);
        files::create_private_dir(&aside)?;
        let name = format!("{}-run-{}", aside.read_dir()?.count() + 1, finding.run.slot.number);
        Ok(fs_err::rename(dir, aside.join(name))?)
    }

    pub(super) fn list(&mut self, stored: Stored) -> Result<()> {
        self.results.push(stored);
        write_json(&self.dir.join(RESULTS), &self.results).map(drop)
    }

    pub fn has(&self, slot: &Slot) -> bool {
        self.results.iter().any(|stored| stored.finding.run.slot.number == slot.number)
    }
}
