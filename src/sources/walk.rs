//! Finding the sources under some folders.

use std::fs::{DirEntry, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::{Source, Writer, unreadable};
use crate::host::Host;

/// A folder, and the endings of the names of the sources anywhere under it.
pub struct Tree {
    pub root: PathBuf,
    pub writer: Writer,
    pub endings: &'static [&'static str],
}

/// How many symbolic links to folders one path may pass through. This also ends any loop.
const MOST_LINKS: u8 = 2;

pub fn walk(host: &Host, trees: &[Tree]) -> Vec<Source> {
    let found = Mutex::new(Vec::new());
    rayon::scope(|scope| {
        for tree in trees {
            let walk = Walk { host, tree, found: &found, links: 0 };
            scope.spawn(move |scope| walk.visit(scope, tree.root.clone()));
        }
    });
    found.into_inner().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy)]
struct Walk<'a> {
    host: &'a Host,
    tree: &'a Tree,
    found: &'a Mutex<Vec<Source>>,
    links: u8,
}

impl<'a> Walk<'a> {
    fn visit(self, scope: &rayon::Scope<'a>, dir: PathBuf) {
        let mut sources = Vec::new();
        let mut list = || {
            std::fs::read_dir(&dir)?.try_for_each(|entry| {
                let entry = entry?;
                // An agent may delete a log at any moment.
                sources.extend(
                    self.inspect(scope, &entry)
                        .unwrap_or_else(|error| self.complain(&entry.path(), &error)),
                );
                Ok(())
            })
        };
        list().unwrap_or_else(|error| self.complain(&dir, &error));
        self.found.lock().unwrap_or_else(PoisonError::into_inner).append(&mut sources);
    }

    fn inspect(self, scope: &rayon::Scope<'a>, entry: &DirEntry) -> io::Result<Option<Source>> {
        let (kind, path) = (entry.file_type()?, entry.path());
        let target = kind.is_symlink().then(|| path.metadata().ok()).flatten();
        if kind.is_dir() || target.as_ref().is_some_and(Metadata::is_dir) && self.links < MOST_LINKS
        {
            let inner = Self { links: self.links + u8::from(kind.is_symlink()), ..self };
            scope.spawn(move |scope| inner.visit(scope, path));
            return Ok(None);
        }
        if !self
            .tree
            .endings
            .iter()
            .any(|ending| path.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes()))
        {
            return Ok(None);
        }
        // Asking through the open folder spares the system a walk down the path.
        let file = match target {
            Some(file) => file,
            None if kind.is_symlink() => {
                return Err(io::Error::other("it is a link that leads nowhere"));
            }
            None => entry.metadata()?,
        };
        Ok(file.is_file().then(|| Source::new(path, self.tree.writer, &file)))
    }

    fn complain<T: Default>(self, path: &Path, error: &io::Error) -> T {
        if error.kind() != io::ErrorKind::NotFound {
            self.host.report(unreadable(path, error));
        }
        T::default()
    }
}
