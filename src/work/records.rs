//! The Markdown files under `.token-harness/`, one record in each.

use std::fs::DirEntry;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use smol_str::SmolStr;

use super::DIR;
use super::document::Flaw;
use super::text::{refuse, t};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::sys::files;

/// The largest record, in bytes.
pub const MAX_RECORD: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Folder {
    Tasks,
    Notes,
    Memory,
    Playbooks,
    Archive,
}

/// The id of each damaged file, and what is wrong with it.
pub type Damaged = Vec<(String, Error)>;

/// The records of one folder. A damaged file hides no other.
pub struct Records<T> {
    pub sound: Vec<T>,
    pub damaged: Damaged,
}

/// Warns of a damaged file, and gives its entry for [`Damaged`].
pub fn damaged(host: &Host, id: &str, error: Error) -> (String, Error) {
    host.report(error.clone().subject(id).into_warning());
    (id.to_owned(), error)
}

/// Ids appear in the commands that we suggest, so none holds what a shell would act on.
fn is_fit(id: &str) -> bool {
    !id.starts_with('-') && id.chars().all(|it| it.is_alphanumeric() || "-_. ".contains(it))
}

impl Folder {
    pub fn dir(self, root: &Path) -> PathBuf {
        root.join(DIR).join(<&str>::from(self))
    }

    pub fn path(self, root: &Path, id: &str) -> PathBuf {
        self.dir(root).join(format!("{id}.md"))
    }

    /// What events call a record's file.
    pub fn file(self, id: &str) -> SmolStr {
        [self.into(), "/", id, ".md"].into_iter().collect()
    }

    /// Each record's id and file, in the order of the ids.
    pub fn list(self, host: &Host, root: &Path) -> Result<Records<(SmolStr, DirEntry)>> {
        let (dir, mut sound, mut unfit) = (self.dir(root), Vec::new(), Damaged::new());
        let entries = dir.is_dir().then(|| dir.read_dir()).transpose();
        for entry in entries.map_err(|error| files::naming(&dir, error))?.into_iter().flatten() {
            let entry = entry.map_err(|error| files::naming(&dir, error))?;
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let Some((id, end)) = name.rsplit_once('.') else { continue };
            if !end.eq_ignore_ascii_case("md")
                || name.starts_with('.')
                || id.eq_ignore_ascii_case("readme")
            {
                continue;
            }
            // A link could lead a cloned project's reader to any file.
            if end == "md" && is_fit(id) && entry.file_type().is_ok_and(|it| it.is_file()) {
                sound.push((SmolStr::new(id), entry));
            } else {
                let error = refuse!(Problems, "file-unfit", name = name).path(entry.path());
                unfit.push(damaged(host, id, error));
            }
        }
        sound.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(Records { sound, damaged: unfit })
    }

    /// A record's text, or `None` if there is no such plain file.
    pub fn text(self, root: &Path, id: &str) -> Result<Option<String>> {
        let path = self.path(root, id);
        if !path.symlink_metadata().is_ok_and(|file| file.is_file()) {
            return Ok(None);
        }
        let bytes = match files::read_at_most(&path, MAX_RECORD as u64) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                return Err(Flaw { line: 1, cause: t!("flaw-size") }.in_file(&path));
            }
            read => read?,
        };
        // Writing such a file back would destroy the letters that could not be read.
        let (text, _, is_lossy) = encoding_rs::UTF_8.decode(&bytes);
        if is_lossy {
            let line = text.lines().position(|it| it.contains(char::REPLACEMENT_CHARACTER));
            return Err(
                Flaw { line: line.unwrap_or(0) + 1, cause: t!("flaw-encoding") }.in_file(&path)
            );
        }
        Ok(Some(text.into_owned()))
    }

    /// Parses one record from its id and text.
    pub fn load<T>(
        self,
        root: &Path,
        id: &str,
        parse: impl FnOnce(&str, &str) -> Result<T, Flaw>,
    ) -> Result<Option<T>> {
        let parsed = self.text(root, id)?.map(|text| parse(id, &text));
        parsed.transpose().map_err(|flaw| flaw.in_file(&self.path(root, id)))
    }

    /// Parses every record, in the order of their ids. The large folders have an [`super::index`].
    pub fn read<T>(
        self,
        host: &Host,
        root: &Path,
        parse: impl Fn(&str, &str) -> Result<T, Flaw>,
    ) -> Result<Records<T>> {
        let listed = self.list(host, root)?;
        let mut records = Records { sound: Vec::new(), damaged: listed.damaged };
        for (id, _) in listed.sound {
            match self.load(root, &id, &parse) {
                Ok(record) => records.sound.extend(record),
                Err(error) => records.damaged.push(damaged(host, &id, error)),
            }
        }
        Ok(records)
    }
}
