//! Reading a folder of thousands of records without opening those that have not changed.
//!
//! A [`Listing`] knows the hash of each file's text by its stamp, and an [`Index`] knows what each
//! text says by that hash. Both are memos.

use std::fs::{DirEntry, Metadata};
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use projections::store::fast_hash;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::Workspace;
use super::document::Flaw;
use super::records::{Damaged, Folder, damaged};
use crate::error::Result;
use crate::sources::{self, changed};

/// How many files are worth a thread.
const BATCH: usize = 256;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Listed {
    pub id: SmolStr,
    /// `None` while the file is too new to be known by it.
    stamp: Option<i64>,
    /// The [`fast_hash`] of its text.
    pub hash: u64,
}

/// A folder's readable files, in the order of their ids.
#[derive(Clone)]
pub struct Listing {
    pub files: Rc<Vec<Listed>>,
    pub damaged: Damaged,
}

/// Changes with any write to a file. A second write within one tick of the file system's clock
/// could leave it the same, so a file that was changed just now has none.
fn stamp(file: &Metadata, now: SystemTime) -> Option<i64> {
    let times = [file.modified().ok()?, changed(file)?];
    let has_settled = |at: &SystemTime| {
        let is_coarse =
            at.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|it| it.subsec_nanos() == 0);
        let age = now.duration_since(*at).unwrap_or_else(|ahead| ahead.duration());
        age > Duration::from_millis(if is_coarse { 3_000 } else { 100 })
    };
    times.iter().all(has_settled).then(|| sources::stamp(&[], file))
}

impl Listing {
    pub(super) fn scan(workspace: &Workspace, folder: Folder) -> Result<Self> {
        // File times come from the real clock, whatever the host's is set to.
        let (root, now) = (&workspace.root, SystemTime::now());
        let listed = folder.list(&workspace.host, root)?;
        let mut unreadable = listed.damaged;
        let update = |memo: &mut Rc<Vec<Listed>>| {
            let known = memo.as_slice();
            let look = |(id, entry): (SmolStr, DirEntry)| {
                let stamp = entry.metadata().ok().and_then(|file| stamp(&file, now));
                let known = known.binary_search_by(|it| it.id.cmp(&id)).map(|at| &known[at]);
                if let Some(known) = known.ok().filter(|it| stamp.is_some() && it.stamp == stamp) {
                    return Some(Ok((known.clone(), false)));
                }
                Some(match folder.text(root, &id).transpose()? {
                    Ok(text) => Ok((
                        Listed { id, stamp, hash: fast_hash(text.as_bytes()) },
                        stamp.is_some(),
                    )),
                    Err(error) => Err((id, error)),
                })
            };
            let looks: Vec<_> =
                listed.sound.into_par_iter().with_min_len(BATCH).map(look).collect();
            let (mut files, mut news) = (Vec::with_capacity(looks.len()), 0);
            for look in looks.into_iter().flatten() {
                match look {
                    Ok((file, is_news)) => {
                        files.push(file);
                        news += usize::from(is_news);
                    }
                    Err((id, error)) => unreadable.push(damaged(&workspace.host, &id, error)),
                }
            }
            *memo = Rc::new(files);
            Ok(news)
        };
        let files = workspace.journal.memo(&format!("stamps of {folder}"), "2", update)?;
        Ok(Self { files, damaged: unreadable })
    }

    /// Takes in a change that we made ourselves.
    pub(super) fn put(&mut self, id: &str, text: Option<&str>) {
        let files = Rc::make_mut(&mut self.files);
        files.retain(|file| file.id != id);
        if let Some(text) = text {
            let file = Listed { id: id.into(), stamp: None, hash: fast_hash(text.as_bytes()) };
            files.insert(files.partition_point(|it| it.id.as_str() < id), file);
        }
    }
}

/// What is remembered of each record of a folder.
pub trait Indexed: Clone + Send + Serialize + DeserializeOwned + 'static {
    const FOLDER: Folder;
    /// It changes whenever the type, or the reading of a file, does.
    const RULES: &'static str;

    fn parse(id: &str, text: &str) -> Result<Self, Flaw>;

    fn id(&self) -> &str;
}

pub struct Index<T> {
    /// In the order of their ids, each with the hash of its text.
    records: Rc<Vec<(u64, T)>>,
    pub damaged: Damaged,
}

impl<T: Indexed> Index<T> {
    pub fn read(workspace: &Workspace) -> Result<Self> {
        let (root, listing) = (&workspace.root, workspace.listing(T::FOLDER)?);
        let (files, mut unreadable) = (listing.files.as_slice(), listing.damaged);
        let update = |memo: &mut Rc<Vec<(u64, T)>>| {
            let is = |file: &Listed, (hash, record): &(u64, T)| {
                file.hash == *hash && file.id == record.id()
            };
            if files.len() == memo.len()
                && files.iter().zip(memo.iter()).all(|(file, it)| is(file, it))
            {
                return Ok(0);
            }
            let mut known = Rc::unwrap_or_clone(std::mem::take(memo)).into_iter().peekable();
            let mut recall = |file: &Listed| {
                while known.next_if(|(_, record)| record.id() < file.id.as_str()).is_some() {}
                known.next_if(|it| is(file, it))
            };
            let recalled: Vec<_> = files.iter().map(&mut recall).collect();
            let unknown: Vec<_> = files
                .iter()
                .zip(&recalled)
                .filter(|(_, it)| it.is_none())
                .map(|(file, _)| &file.id)
                .collect();
            let parse =
                |id: &str, text: &str| Ok((fast_hash(text.as_bytes()), T::parse(id, text)?));
            let load = |id: &&SmolStr| T::FOLDER.load(root, id, parse);
            let loaded: Vec<_> = unknown.par_iter().with_min_len(BATCH).map(load).collect();
            let news = loaded.iter().filter(|it| it.is_ok()).count();
            let mut loaded = unknown.into_iter().zip(loaded).map(|(id, record)| {
                record.map_err(|error| unreadable.push(damaged(&workspace.host, id, error))).ok()?
            });
            *memo = Rc::new(
                recalled.into_iter().filter_map(|it| it.or_else(|| loaded.next()?)).collect(),
            );
            Ok(news)
        };
        let records =
            workspace.journal.memo(&format!("index of {}", T::FOLDER), T::RULES, update)?;
        Ok(Self { records, damaged: unreadable })
    }

    /// In the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        self.records.iter().map(|(_, record)| record)
    }

    pub fn get(&self, id: &str) -> Option<&T> {
        let at = self.records.binary_search_by(|(_, record)| record.id().cmp(id)).ok()?;
        Some(&self.records[at].1)
    }
}
