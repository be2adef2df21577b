//! Bringing other programs' records into the ledger. Sources are only ever read.
//!
//! Worker threads read the sources that changed while the calling thread stores the batch before.
//! A batch's events, cache pages and cursors are one transaction, so an import can die at any
//! point and lose nothing.

use std::collections::VecDeque;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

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
    let queue =
        Mutex::new(ledger.snapshot(|| sources.iter().map(job).collect::<Result<VecDeque<_>>>())?);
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
    queue: &Mutex<VecDeque<Job<'_>>>,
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
        let (gathered, limit) = (AtomicUsize::new(0), batch_size(seen));
        batch = std::thread::scope(|scope| -> Result<Vec<_>> {
            let reader = |_| scope.spawn(|| read_some(importer, queue, &gathered, limit, progress));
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
        seen += gathered.into_inner();
    }
}

/// Takes jobs until all readers together have `limit` records.
fn read_some<'a, I: Importer>(
    importer: &I,
    queue: &Mutex<VecDeque<Job<'a>>>,
    gathered: &AtomicUsize,
    limit: usize,
    progress: &ProgressBar,
) -> Vec<Read<'a, I::Found>> {
    let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let mut reads = Vec::new();
    while gathered.load(Ordering::Relaxed) < limit {
        let Some(Job { source, cursor, mut position }) = queue().pop_front() else { break };
        // A long source stays with one reader, so that its cursors are stored in order.
        loop {
            let mut found = I::Found::default();
            let stop = importer.read(source, &position, &mut found);
            let records = stop.as_ref().map_or(0, |stop| stop.records) + 1;
            let full = gathered.fetch_add(records, Ordering::Relaxed) + records >= limit;
            let resume =
                stop.as_ref().ok().filter(|stop| !stop.finished).map(|stop| stop.position.clone());
            reads.push(Read { source, cursor, found, stop });
            match resume {
                Some(position) if full => queue().push_front(Job { source, cursor, position }),
                Some(next) => {
                    position = next;
                    continue;
                }
                None => progress.inc(source.size),
            }
            break;
        }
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
