//! Turning names into salted ids, and keeping the way back in private events.

use std::collections::BTreeMap;
use std::path::Path;

use projections::ids::SaltedId;
use projections::names::{Names, NamesRecorded};
use rustc_hash::FxHashMap;

use super::Ledger;
use crate::error::Result;
use crate::sys::repo;

/// What a name is the name of. Equal names of different kinds get different ids.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum NameKind {
    Project,
    /// A working directory. The name recorded for it is its project's.
    Directory,
    Branch,
    File,
    Program,
    Skill,
    Subagent,
    McpServer,
    /// An id that the user chose.
    Label,
}

pub(super) fn salted(salt: &[u8; 32], kind: NameKind, name: &str) -> SaltedId {
    let mut hasher = blake3::Hasher::new_keyed(salt);
    hasher.update(<&str>::from(kind).as_bytes()).update(b"\0").update(name.as_bytes());
    SaltedId::new(&hasher.finalize().to_hex()[..16])
}

/// Hands out salted ids. [`Namer::record`] then appends the names that the ledger lacks.
pub struct Namer<'a> {
    ledger: &'a Ledger,
    known: Names,
    fresh: BTreeMap<SaltedId, String>,
    projects: FxHashMap<String, SaltedId>,
}

impl<'a> Namer<'a> {
    pub fn new(ledger: &'a Ledger) -> Result<Self> {
        let known = Names::read(ledger)?;
        Ok(Self { ledger, known, fresh: BTreeMap::new(), projects: FxHashMap::default() })
    }

    pub fn id(&mut self, kind: NameKind, name: &str) -> SaltedId {
        let id = self.ledger.salted(kind, name);
        self.remember(&id, name);
        id
    }

    /// The id of the project that a directory belongs to. The first answer stands, so a worktree
    /// stays in its repository after it is deleted.
    pub fn project(&mut self, dir: impl AsRef<Path>) -> SaltedId {
        let text = dir.as_ref().to_string_lossy();
        if let Some(id) = self.projects.get(text.as_ref()) {
            return id.clone();
        }
        let directory = self.ledger.salted(NameKind::Directory, &text);
        let project = match self.known.get(&directory) {
            Some(project) => project.to_owned(),
            None => repo::project_of(dir.as_ref()).to_string_lossy().into_owned(),
        };
        if project != text {
            self.remember(&directory, &project);
        }
        let id = self.id(NameKind::Project, &project);
        self.projects.insert(text.into_owned(), id.clone());
        id
    }

    fn remember(&mut self, id: &SaltedId, name: &str) {
        if self.known.get(id).is_none() {
            self.known.insert(id.clone(), name.to_owned());
            self.fresh.insert(id.clone(), name.to_owned());
        }
    }

    /// Appends the new names, if there are any.
    pub fn record(&mut self) -> Result<()> {
        if !self.fresh.is_empty() {
            self.ledger.append(&NamesRecorded { names: std::mem::take(&mut self.fresh) })?;
        }
        Ok(())
    }
}
