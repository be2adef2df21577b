//! Events that wait in the project because the ledger could not be written.
//!
//! A spool file is as easy to edit as any other, and could even arrive by clone. So a batch is
//! sealed with the ledger's secret salt, and an unsealed one can carry no evidence or approval.

use std::path::{Path, PathBuf};

use projections::event::Header;
use projections::ids::{Digest, Origin, SaltedId, Seq, Timestamp};
use projections::log::{Fault, Visit};
use projections::work::check::{CommandsApproved, Evidence};
use projections::work::closing::TaskClosed;
use projections::work::delegation::DelegationChanged;
use projections::work::files::{FileObserved, FileWritten};
use projections::work::focus::{TaskFocused, TaskStarted};
use projections::work::note::NoteChanged;
use projections::work::playbook::PlaybooksChosen;
use projections::work::session::{HookFailed, SessionMarked};
use projections::work::{Fact, WorkEvent};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::text::warning;
use super::{LOCAL, local_dir};
use crate::error::Result;
use crate::host::Host;
use crate::ledger::{Ledger, NameKind};
use crate::sys::{files, random};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Spooled {
    pub kind: String,
    pub at: Timestamp,
    pub fact: Box<RawValue>,
}

/// A kind that can wait in the spool.
struct Spoolable {
    kind: &'static str,
    needs_seal: bool,
    is_valid: fn(&str) -> bool,
    append: fn(&Ledger, &str) -> Result<()>,
}

const fn spoolable<F: Fact>(needs_seal: bool) -> Spoolable {
    Spoolable {
        kind: F::KIND,
        needs_seal,
        is_valid: |fact| serde_json::from_str::<F>(fact).is_ok(),
        append: |ledger, body| {
            ledger.append(&serde_json::from_str::<WorkEvent<F>>(body)?).map(drop)
        },
    }
}

const SPOOLABLE: &[Spoolable] = &[
    spoolable::<FileWritten>(false),
    spoolable::<FileObserved>(false),
    spoolable::<TaskFocused>(false),
    spoolable::<NoteChanged>(false),
    spoolable::<HookFailed>(false),
    spoolable::<DelegationChanged>(false),
    spoolable::<PlaybooksChosen>(true),
    spoolable::<SessionMarked>(true),
    spoolable::<TaskStarted>(true),
    spoolable::<CommandsApproved>(true),
    spoolable::<Evidence>(true),
    spoolable::<TaskClosed>(true),
];

impl Spooled {
    pub fn of<F: Fact>(at: Timestamp, fact: &F) -> Self {
        let fact = serde_json::value::to_raw_value(fact).expect("a fact has text keys");
        Self { kind: F::KIND.to_owned(), at, fact }
    }

    fn rules(&self) -> Option<&'static Spoolable> {
        SPOOLABLE.iter().find(|it| it.kind == self.kind && (it.is_valid)(self.fact.get()))
    }

    pub fn needs_seal(&self) -> bool {
        self.rules().is_none_or(|rules| rules.needs_seal)
    }

    /// The event's body, as the ledger will hold it.
    fn body(&self, project: &SaltedId, worktree: &str) -> String {
        let (project, worktree) = (project.clone(), worktree.to_owned());
        let event = WorkEvent { project, worktree, at: self.at, fact: &self.fact };
        serde_json::to_string(&event).expect("an event has text keys")
    }

    /// Shows it as if the ledger held it.
    pub fn visit(
        &self,
        seq: Seq,
        project: &SaltedId,
        worktree: &str,
        visit: Visit<'_>,
    ) -> Result<(), Fault> {
        let header = Header {
            origin: Origin::new("spool"),
            seq,
            at: self.at,
            kind: self.kind.clone(),
            version: 1,
            subject: Some(project.to_string()),
            day: None,
            body_hash: Digest::default(),
            hash: Digest::default(),
        };
        visit(&header, &self.body(project, worktree))
    }

    pub fn append(&self, ledger: &Ledger, project: &SaltedId, worktree: &str) -> Result<()> {
        self.rules().map_or(Ok(()), |rules| (rules.append)(ledger, &self.body(project, worktree)))
    }
}

/// The events of one command.
#[derive(Debug, Serialize, Deserialize)]
pub struct Batch {
    pub id: String,
    pub events: Vec<Spooled>,
    seal: Option<SaltedId>,
}

impl Batch {
    fn seal_for(&self, ledger: Option<&Ledger>, root: &Path) -> Option<SaltedId> {
        let sealed =
            serde_json::to_string(&("spool", root.to_str(), &self.id, &self.events)).ok()?;
        Some(ledger?.salted(NameKind::Label, &sealed))
    }
}

fn files_in(root: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(root.join(LOCAL).join("spool")).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "json"));
    paths.sort();
    paths
}

pub fn is_empty(root: &Path) -> bool {
    files_in(root).is_empty()
}

pub fn write(ledger: Option<&Ledger>, root: &Path, events: Vec<Spooled>) -> Result<()> {
    let mut batch = Batch { id: random::hex::<8>(), events, seal: None };
    batch.seal = batch.seal_for(ledger, root);
    let number = |path: PathBuf| path.file_name()?.to_str()?.split('-').next()?.parse::<u32>().ok();
    let next = files_in(root).into_iter().filter_map(number).max().unwrap_or(0).saturating_add(1);
    let path = local_dir(root, "spool")?.join(format!("{next:010}-{}.json", batch.id));
    Ok(files::write_atomic(&path, &serde_json::to_vec(&batch)?)?)
}

/// The waiting batches in order, each with only the events that can be trusted.
pub fn read(host: &Host, ledger: Option<&Ledger>, root: &Path) -> Result<Vec<(PathBuf, Batch)>> {
    let mut batches = Vec::new();
    for path in files_in(root) {
        // Another command may have drained it since it was listed.
        let Some(bytes) = files::read_optional(&path)? else { continue };
        let Ok(mut batch) = serde_json::from_slice::<Batch>(&bytes) else {
            host.report(warning!("spool-damaged").path(path));
            continue;
        };
        let sealed = batch.seal.is_some() && batch.seal == batch.seal_for(ledger, root);
        batch.events.retain(|event| sealed || !event.needs_seal());
        batches.push((path, batch));
    }
    Ok(batches)
}
