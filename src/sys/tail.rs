//! Looking at the ends of logs that may be gigabytes long.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use memchr::{memchr, memmem, memrchr};
use walkdir::WalkDir;

const FIRST_LOOK: u64 = 64 << 10;
/// The longest first line that is read.
const LINE_LIMIT: u64 = 4 << 20;

/// Gives `find` ever more of the file's last lines, `limit` bytes at most, until it finds
/// something. An unreadable file has nothing.
pub fn search<T>(path: &Path, limit: u64, mut find: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    let size = path.metadata().ok().filter(|file| file.is_file())?.len();
    let mut file = File::open(path).ok()?;
    let mut look = FIRST_LOOK;
    loop {
        let length = look.min(size).min(limit);
        let mut bytes = vec![0; length as usize];
        file.seek(SeekFrom::Start(size - length)).ok()?;
        file.read_exact(&mut bytes).ok()?;
        let found = find(&bytes);
        if found.is_some() || length < look {
            return found;
        }
        look *= 8;
    }
}

/// The lines that hold one of `words`. A cut line may be among them; it will not parse.
pub fn lines_with<'a>(
    bytes: &'a [u8],
    words: &[&str],
) -> impl DoubleEndedIterator<Item = &'a [u8]> + use<'a> {
    let mut lines = BTreeMap::new();
    for word in words {
        let (finder, mut end) = (memmem::Finder::new(word), 0);
        while let Some(at) = finder.find(&bytes[end..]).map(|at| end + at) {
            let start = memrchr(b'\n', &bytes[..at]).map_or(0, |before| before + 1);
            end = memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
            lines.insert(start, &bytes[start..end]);
        }
    }
    lines.into_values()
}

/// The first `limit` bytes. An unreadable file has none.
pub fn head(path: &Path, limit: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes));
    bytes
}

pub fn first_line(path: &Path) -> Option<Vec<u8>> {
    BufReader::new(File::open(path).ok()?.take(LINE_LIMIT)).split(b'\n').next()?.ok()
}

/// The `.jsonl` files at most `depth` levels under the folders, last written first.
pub fn newest_logs(dirs: impl IntoIterator<Item = PathBuf>, depth: usize) -> Vec<PathBuf> {
    let entries = dirs.into_iter().flat_map(|dir| WalkDir::new(dir).max_depth(depth)).flatten();
    let logs = entries.filter(|entry| entry.path().extension().is_some_and(|it| it == "jsonl"));
    let logs = logs.filter(|log| log.file_type().is_file() || log.path().is_file());
    let dated =
        logs.filter_map(|log| Some((log.metadata().ok()?.modified().ok()?, log.into_path())));
    let mut dated: Vec<_> = dated.map(Reverse).collect();
    dated.sort_unstable();
    dated.into_iter().map(|Reverse((_, path))| path).collect()
}
