//! Bringing other programs' records into the ledger. Sources are only ever read.
//!
//! Worker threads read the sources that changed while the calling thread stores the batch before.
//! A batch's events, cache pages and cursors are one transaction, so an import can die at any
//! point and lose nothing.

use std::collections::VecDeque;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};
use projections::skipped::{self, LinesSkipped};
use projections::store::{batch_size, hash64};
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Diagnostic, Result};
use crate::ledger::{Cursor, Ledger, NameKind, Namer};
use crate::sources::{self, Skipped, Source, Stop};

mod bins;
pub mod reductions;
pub mod tools;
pub mod usage;

/// Past this many bytes an import shows its progress.
const LONG_IMPORT: u64 = 100 << 20;
/// A batch of fewer bytes is not worth its own transaction.
const SHORT_BATCH: u64 = 48 << 20;
const MOST_READERS: usize = 8;

pub trait Importer: Sync {
    /// What one read yields.
    type Found: Default + Send;
    /// Names its cursors. A new name makes it read everything again.
    const NAME: &'static str;
    /// An importer whose work it does too, and which can therefore pass over what it has read.
    const COVERS: Option<&'static str> = None;

    fn sources(&self, ledger: &Ledger) -> Result<Vec<Source>>;

    /// Reads on from `position`, which is empty at first.
    fn read(&self, source: &Source, position: &[u8], found: &mut Self::Found) -> io::Result<Stop>;

    /// Appends what is new, and returns how many records that was.
    fn store(
        &self,
        ledger: &Ledger,
        namer: &mut Namer<'_>,
        found: Vec<Self::Found>,
    ) -> Result<usize>;
}

/// What one importer did.
#[derive(Debug, Clone, Copy, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    /// The files and databases found.
    pub sources: usize,
    /// Those that were new or had changed.
    pub changed: usize,
    /// Those that could not be read. They are tried again next time.
    pub unreadable: usize,
    pub new_records: usize,
}

/// A bar that appears on a terminal once an import turns out to be long.
pub fn progress() -> ProgressBar {
    let style = ProgressStyle::with_template("Importing {wide_bar} {bytes}/{total_bytes}");
    ProgressBar::hidden().with_style(style.expect("the template is valid"))
}

/// What is left to read, and how much of it the present batch may still take.
struct Queue<'a> {
    jobs: VecDeque<Job<'a>>,
    records: usize,
    bytes: u64,
}

impl<'a> Queue<'a> {
    /// The last batch is stored while nothing is read, so batches shrink towards the end.
    fn start_batch(&mut self, records_so_far: usize) {
        let left: u64 = self.jobs.iter().map(|job| job.source.size).sum();
        (self.records, self.bytes) = (batch_size(records_so_far), (left / 3 * 2).max(SHORT_BATCH));
    }

    fn next(&mut self) -> Option<Job<'a>> {
        let job = self.jobs.pop_front_if(|_| self.records > 0 && self.bytes > 0)?;
        self.bytes = self.bytes.saturating_sub(job.source.size);
        Some(job)
    }
}

struct Job<'a> {
    source: &'a Source,
    cursor: i64,
    position: Vec<u8>,
}

struct Read<'a, F> {
    source: &'a Source,
    cursor: i64,
    found: F,
    stop: io::Result<Stop>,
}

impl<F> Read<'_, F> {
    /// A source without records still costs a cursor.
    fn records(&self) -> usize {
        self.stop.as_ref().map_or(0, |stop| stop.records) + 1
    }
}

/// Imports what is new. `progress` counts bytes.
pub fn run<I: Importer>(ledger: &Ledger, importer: &I, progress: &ProgressBar) -> Result<Imported> {
    let mut sources = importer.sources(ledger)?;
    let mut imported = Imported { sources: sources.len(), ..Imported::default() };
    let keep_changed = |sources: &mut Vec<Source>| {
        ledger
            .stamps(I::NAME)
            .map(|stamps| sources.retain(|source| !stamps.contains(&source.stamp)))
    };
    keep_changed(&mut sources)?;
    if sources.is_empty() {
        return Ok(imported);
    }
    // Whoever held the lock may have done the work.
    let _importing = ledger.lock("import.lock")?;
    keep_changed(&mut sources)?;
    imported.changed = sources.len();
    sources.sort_unstable_by(|a, b| (a.modified, &a.path).cmp(&(b.modified, &b.path)));

    let job = |source| -> Result<Job<'_>> {
        let cursor = cursor_id(I::NAME, source);
        Ok(Job { source, cursor, position: ledger.position(cursor)? })
    };
    let jobs = ledger.snapshot(|| sources.iter().map(job).collect())?;
    let queue = Mutex::new(Queue { jobs, records: 0, bytes: 0 });
    progress.reset();
    progress.set_length(sources.iter().map(|source| source.size).sum());
    if progress.length() > Some(LONG_IMPORT) {
        progress.set_draw_target(indicatif::ProgressDrawTarget::stderr());
    }
    let result = drain(ledger, importer, &queue, progress, &mut imported);
    progress.finish_and_clear();
    result.map(|()| imported)
}

fn cursor_id(importer: &str, source: &Source) -> i64 {
    hash64(&[importer.as_bytes(), source.path.as_os_str().as_encoded_bytes()]) as i64
}

fn drain<I: Importer>(
    ledger: &Ledger,
    importer: &I,
    queue: &Mutex<Queue<'_>>,
    progress: &ProgressBar,
    imported: &mut Imported,
) -> Result<()> {
    let readers = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MOST_READERS)
        .min(imported.changed);
    let mut namer = Namer::new(ledger)?;
    let (mut batch, mut seen) = (Vec::new(), 0);
    loop {
        locked(queue).start_batch(seen);
        batch = std::thread::scope(|scope| -> Result<Vec<_>> {
            let reader = |_| scope.spawn(|| read_some(importer, queue, progress));
            let readers: Vec<_> = (0..readers).map(reader).collect();
            store(ledger, importer, &mut namer, batch, imported)?;
            Ok(readers
                .into_iter()
                .flat_map(|reader| reader.join().expect("a reader panicked"))
                .collect())
        })?;
        if batch.is_empty() {
            return Ok(());
        }
        seen += batch.iter().map(Read::records).sum::<usize>();
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes jobs until all readers together have filled the batch.
fn read_some<'a, I: Importer>(
    importer: &I,
    queue: &Mutex<Queue<'a>>,
    progress: &ProgressBar,
) -> Vec<Read<'a, I::Found>> {
    let (mut reads, mut job) = (Vec::new(), locked(queue).next());
    while let Some(Job { source, cursor, position }) = job {
        let mut found = I::Found::default();
        let stop = importer.read(source, &position, &mut found);
        let unfinished = stop.as_ref().ok().filter(|stop| !stop.finished);
        let rest = unfinished.map(|stop| Job { source, cursor, position: stop.position.clone() });
        let (read, mut queue) = (Read { source, cursor, found, stop }, locked(queue));
        queue.records = queue.records.saturating_sub(read.records());
        reads.push(read);
        // A long source stays with one reader in a batch, so that its cursors are stored in order.
        job = match rest {
            Some(rest) if queue.records > 0 => Some(rest),
            Some(rest) => {
                queue.jobs.push_front(rest);
                None
            }
            None => {
                progress.inc(source.size);
                queue.next()
            }
        };
    }
    reads
}

fn store<I: Importer>(
    ledger: &Ledger,
    importer: &I,
    namer: &mut Namer<'_>,
    batch: Vec<Read<'_, I::Found>>,
    imported: &mut Imported,
) -> Result<()> {
    let (mut found, mut stops) = (Vec::new(), Vec::new());
    for read in batch {
        match read.stop {
            Ok(stop) => stops.push((read.source, read.cursor, stop)),
            // An agent may move or delete a log at any moment.
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(error) => {
                imported.unreadable += 1;
                ledger.host().report(sources::unreadable(&read.source.path, &error));
            }
        }
        found.push(read.found);
    }
    if found.is_empty() {
        return Ok(());
    }
    ledger.write(|| {
        imported.new_records += importer.store(ledger, namer, found)?;
        let damaged = stops.iter().filter(|(_, _, stop)| stop.finished && stop.skipped.count > 0);
        record_skipped(ledger, namer, damaged.map(|(source, _, stop)| (*source, stop.skipped)))?;
        for (source, id, Stop { position, finished, .. }) in stops {
            let stamp = if finished { source.stamp } else { 0 };
            ledger.save_cursor(I::NAME, &Cursor { id, stamp, position })?;
            if let Some(other) = I::COVERS.filter(|_| finished) {
                let id = cursor_id(other, source);
                ledger.save_cursor(other, &Cursor { id, stamp, position: ledger.position(id)? })?;
            }
        }
        namer.record()
    })
}

fn record_skipped<'a>(
    ledger: &Ledger,
    namer: &mut Namer<'_>,
    damaged: impl Iterator<Item = (&'a Source, Skipped)>,
) -> Result<()> {
    let mut known = std::collections::BTreeMap::new();
    for (source, Skipped { count, first }) in damaged {
        let (writer, id) = (source.writer.name(), namer.id(NameKind::File, &source.identity()));
        if !known.contains_key(writer) {
            known.insert(writer, skipped::by_source(ledger, writer)?);
        }
        let known = known.entry(writer).or_default();
        let Some((first_line, cause)) =
            first.filter(|_| known.get(&id).is_none_or(|it| it.lines < count))
        else {
            continue;
        };
        let event = LinesSkipped {
            writer: writer.to_owned(),
            source: id.clone(),
            lines: count,
            first_line,
        };
        ledger.append(&event)?;
        known.insert(id, event);
        let message = format!("Line {first_line} is {cause}. Lines skipped in this file: {count}.");
        let warning =
            Diagnostic::warning("lines-skipped", message).subject(writer).path(&source.path);
        ledger.host().report(
            warning
                .hint("Nothing to do: the rest was imported, and reports count what was skipped."),
        );
    }
    Ok(())
}
