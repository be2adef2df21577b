//! Reading a JSON Lines file from where the last import stopped.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use memchr::memmem::Finder;
use projections::store::hash64;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::{READ_LIMIT, Skipped, Source, Stop, inode};

/// A longer line is skipped and counted.
pub const LONGEST_LINE: usize = 128 << 20;
const CHUNK: usize = 128 << 10;
/// Shorter lines are checked in full even if no importer wants them.
const SHORT_LINE: usize = 256;
/// How many bytes, at a file's start and before a cursor, must be unchanged for the cursor to hold.
const WITNESS: u64 = 256;
/// How many places in a damaged line are tried as the start of a whole record.
const SALVAGE_ATTEMPTS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
pub enum Unreadable {
    #[strum(to_string = "cut short or not JSON")]
    NotJson,
    #[strum(to_string = "longer than 128 MiB")]
    TooLong,
    #[strum(to_string = "a record whose time or counts make no sense")]
    Nonsense,
}

/// A parser for one kind of log. Its value is what it remembers between lines and between imports.
pub trait Format: Default + Serialize + DeserializeOwned {
    type Found;
    /// How the program starts its lines. After a crash one may follow half of another.
    const OPENINGS: &'static [&'static str];

    /// A quick test that may say yes too often, but never no to a line that matters.
    fn wants(line: &[u8]) -> bool;

    fn read(
        &mut self,
        line: &[u8],
        source: &Source,
        found: &mut Self::Found,
    ) -> Result<(), Unreadable>;

    /// Adds what is known of the log as a whole, after each read.
    fn finish(&self, _found: &mut Self::Found) {}
}

/// Parses a line as `T`. If it is JSON of another shape, `is_ours` says from its `type` whether
/// that makes it unreadable or just uninteresting.
pub fn parse<'a, T: Deserialize<'a>>(
    line: &'a [u8],
    is_ours: fn(&str) -> bool,
) -> Result<Option<T>, Unreadable> {
    #[derive(Deserialize)]
    struct Typed<'a> {
        #[serde(borrow, default, rename = "type")]
        kind: super::json::Text<'a>,
    }
    match from_line(line) {
        Ok(row) => Ok(Some(row)),
        Err(_) if !is_json(line) => Err(Unreadable::NotJson),
        Err(_) => match serde_json::from_slice::<Typed<'_>>(line) {
            Ok(row) if is_ours(row.kind.get().unwrap_or_default()) => Err(Unreadable::Nonsense),
            _ => Ok(None),
        },
    }
}

pub fn from_line<'a, T: Deserialize<'a>>(line: &'a [u8]) -> serde_json::Result<T> {
    super::skim::from_slice(line).or_else(|_| serde_json::from_slice(line))
}

/// Whether one of `marks` is in the first bytes of a line, where a log says what kind of line it is.
pub fn opens_with(line: &[u8], marks: &[Finder<'_>]) -> bool {
    mentions(&line[..line.len().min(200)], marks)
}

/// Searchers for [`opens_with`] and [`mentions`], built once.
macro_rules! marks {
    ($($mark:literal),+) => {{
        static MARKS: std::sync::LazyLock<Vec<memchr::memmem::Finder<'static>>> =
            std::sync::LazyLock::new(|| vec![$(memchr::memmem::Finder::new($mark)),+]);
        &MARKS[..]
    }};
}
pub(crate) use marks;

/// Whether one of `marks` is anywhere in a line.
pub fn mentions(line: &[u8], marks: &[Finder<'_>]) -> bool {
    marks.iter().any(|mark| mark.find(line).is_some())
}

fn is_json(line: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(line).is_ok()
}

#[derive(Default, Serialize, Deserialize)]
struct Position<F> {
    offset: u64,
    /// A hash of the file's identity and of the bytes that [`WITNESS`] describes.
    witness: u64,
    /// The file's size when it was read to its end.
    size: Option<u64>,
    lines: u64,
    skipped: Skipped,
    format: F,
}

fn witness(file: &mut File, offset: u64) -> io::Result<u64> {
    let mut bytes = Vec::with_capacity(2 * WITNESS as usize);
    for start in [0, offset.saturating_sub(WITNESS)] {
        file.seek(SeekFrom::Start(start))?;
        file.take(WITNESS.min(offset)).read_to_end(&mut bytes)?;
    }
    Ok(hash64(&[&inode(&file.metadata()?).to_le_bytes(), &bytes]))
}

/// Reads on from `position`, or from the start if the file was replaced, cut or rewritten.
pub fn read<F: Format>(source: &Source, position: &[u8], found: &mut F::Found) -> io::Result<Stop> {
    let mut file = File::open(&source.path)?;
    let mut reader = Reader { source, found, at: Position::<F>::default(), wanted: 0 };
    let finished = if source.is_packed() {
        reader.scan(zstd::Decoder::new(file)?, usize::MAX)?
    } else {
        // A file that changed without growing was edited in place.
        let saved = postcard::from_bytes::<Position<F>>(position)
            .ok()
            .filter(|it| it.size < Some(source.size));
        if let Some(saved) = saved {
            if witness(&mut file, saved.offset)? == saved.witness {
                reader.at = saved;
            }
            file.seek(SeekFrom::Start(reader.at.offset))?;
        }
        let finished = reader.scan(&mut file, READ_LIMIT)?;
        reader.at.witness = witness(&mut file, reader.at.offset)?;
        reader.at.size = finished.then_some(source.size);
        finished
    };
    reader.at.format.finish(reader.found);
    let position = postcard::to_stdvec(&reader.at).map_err(io::Error::other)?;
    Ok(Stop { position, finished, records: reader.wanted, skipped: reader.at.skipped })
}

struct Reader<'a, F: Format> {
    source: &'a Source,
    found: &'a mut F::Found,
    at: Position<F>,
    wanted: usize,
}

thread_local! {
    /// One buffer serves all the files that a thread reads, and stays in the processor's cache.
    static BUFFER: std::cell::RefCell<Vec<u8>> = std::cell::RefCell::new(vec![0; CHUNK]);
}

impl<F: Format> Reader<'_, F> {
    /// Returns whether it reached the end before `limit` lines were wanted.
    fn scan(&mut self, input: impl Read, limit: usize) -> io::Result<bool> {
        BUFFER.with_borrow_mut(|buffer| {
            let finished = self.scan_with(buffer, input, limit);
            buffer.truncate(CHUNK);
            buffer.shrink_to_fit();
            finished
        })
    }

    fn scan_with(
        &mut self,
        buffer: &mut Vec<u8>,
        mut input: impl Read,
        limit: usize,
    ) -> io::Result<bool> {
        // `buffer[..held]` is the start of a line, of which `dropped` bytes did not fit.
        let (mut held, mut dropped) = (0, 0);
        while self.wanted < limit {
            if held > LONGEST_LINE {
                dropped += std::mem::take(&mut held);
            } else if buffer.len() - held < CHUNK / 2 {
                buffer.resize(held + CHUNK, 0);
            }
            let end = held + input.read(&mut buffer[held..])?;
            if end == held {
                self.tail(&buffer[..held], dropped);
                return Ok(true);
            }
            let mut start = 0;
            for newline in memchr::memchr_iter(b'\n', &buffer[held..end]).map(|index| held + index)
            {
                let length = std::mem::take(&mut dropped) + newline - start;
                if length > LONGEST_LINE {
                    self.at.skipped.add(self.at.lines + 1, Unreadable::TooLong);
                } else {
                    self.line(&buffer[start..newline]);
                }
                self.at.lines += 1;
                self.at.offset += length as u64 + 1;
                start = newline + 1;
            }
            if start > 0 {
                buffer.copy_within(start..end, 0);
            }
            held = end - start;
        }
        Ok(false)
    }

    /// A last line without a newline counts once it is whole. Until then it is still being written.
    fn tail(&mut self, bytes: &[u8], dropped: usize) {
        let line = trim(bytes);
        if dropped == 0 && line.ends_with(b"}") && is_json(line) {
            self.line(bytes);
            self.at.offset += bytes.len() as u64;
        }
    }

    fn line(&mut self, bytes: &[u8]) {
        let line = trim(bytes);
        let result = if F::wants(line) {
            self.wanted += 1;
            self.at.format.read(line, self.source, self.found)
        } else {
            // Parsing every long line would take most of the import's time, for no record.
            let looks_whole =
                line.len() > SHORT_LINE && line.starts_with(b"{\"") && line.ends_with(b"}");
            if looks_whole || line.is_empty() || is_json(line) {
                Ok(())
            } else {
                Err(Unreadable::NotJson)
            }
        };
        if let Err(cause) = result {
            self.at.skipped.add(self.at.lines + 1, cause);
            if cause == Unreadable::NotJson {
                self.salvage(line);
            }
        }
    }

    fn salvage(&mut self, line: &[u8]) {
        let starts = F::OPENINGS
            .iter()
            .flat_map(|it| memchr::memmem::rfind_iter(line, it).take(SALVAGE_ATTEMPTS));
        if let Some(whole) =
            starts.map(|start| &line[start..]).find(|rest| is_json(rest) && F::wants(rest))
        {
            // The line is already counted as damaged, whatever becomes of its second half.
            let _ = self.at.format.read(whole, self.source, self.found);
        }
    }
}

fn trim(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}
