//! Making a bundle of this machine's chain.

use std::io::{BufWriter, Write};
use std::path::Path;

use chrono::TimeDelta;
use chrono_tz::Tz;
use projections::chain::Head;
use projections::event::{Entry, Event};
use projections::evidence::{Inputs, RULES, Reports};
use projections::ids::{Harness, Provider, SaltedId};
use projections::log::{Fault, Log, Visit};
use projections::names::NamesRecorded;
use projections::paired::gates::REVIEWS;
use projections::paired::{BenchmarkId, Pair};
use projections::period::Period;
use projections::savings::ReductionFold;
use projections::store::{Pages, Projection, Source};

use super::schema;
use super::{Bundle, Events, FORMAT, Statement};
use crate::books::Books;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::ledger::View;
use crate::paired::{self, Bench};
use crate::sys::files;

/// How many days beyond the period a bundle reaches, in the order tried. A record outside can
/// displace one inside, as a parent's does its fork's copy; mostly none does.
const MARGINS: [i64; 5] = [0, 1, 8, 64, 4_000_000];

#[derive(Debug, Clone)]
pub struct Request {
    pub period: Period,
    pub zone: Tz,
    pub harness: Option<Harness>,
    pub provider: Option<Provider>,
    /// The only campaign or pair whose captures to disclose.
    pub benchmark: Option<SaltedId>,
    pub include_names: bool,
}

impl Request {
    /// Narrows it to one campaign or lone pair: its captures, and the time that they span.
    pub fn of_benchmark(self, host: &Host, id: &BenchmarkId) -> Result<Self> {
        let bench = Bench::read(host)?;
        let named = bench.salted(id.as_str());
        // A campaign's pair brings the whole campaign, since part of one could mislead.
        let series = bench.pairs.get(&named).map_or(&named, |pair| pair.first.run.series());
        let pairs = || bench.pairs.iter().filter(|pair| pair.first.run.series() == series);
        let first = &pairs().next().ok_or_else(|| paired::unknown(id))?.first;
        let ends =
            pairs().filter_map(|pair| pair.both(|run| Some(run.finish.as_ref()?.snapshot.at)));
        let last = ends.flatten().max().ok_or_else(|| {
            Error::usage("nothing-finished", format!("`{id}` has no finished pair yet."))
                .hint("Run `token-harness benchmark-matrix` for its next step.")
        })?;
        let is_only =
            |harness: &Harness| pairs().flat_map(Pair::runs).all(|run| run.harness() == *harness);
        Ok(Self {
            period: Period::between(first.snapshot.at, last + TimeDelta::milliseconds(1)),
            harness: Some(first.run.harness).filter(is_only),
            benchmark: Some(series.clone()),
            ..self
        })
    }
}

/// Bundles what the ledger holds; the caller imports first.
pub fn build(books: &Books, request: &Request) -> Result<Bundle> {
    let ledger = &books.ledger;
    let mut inputs = Inputs {
        now: books.host().now(),
        timezone: request.zone,
        period: request.period,
        harness: request.harness,
        provider: request.provider,
        benchmark: request.benchmark.clone(),
        candidate_reviews: REVIEWS.clone(),
        names: request.include_names,
        prices: books.prices.table().clone(),
        output_limits: books.limits,
    };
    let view = ledger.local_view();
    let (reports, head, events) =
        view.read(&[&books.prices.fold(), &ReductionFold(books.limits)], || {
            let reports =
                Reports::compute(&Disclosed { view: &view, names: inputs.names }, &inputs)?;
            let used = |name: &String| {
                reports
                    .history_by_model
                    .rows
                    .iter()
                    .any(|row| row.key.eq_ignore_ascii_case(name.trim()))
            };
            inputs.prices.prices.retain(|rate| rate.names().any(used));
            for margin in MARGINS {
                let (head, events) = gather(books, &inputs, TimeDelta::days(margin))?;
                if Reports::compute(&events, &inputs)? == reports {
                    return Ok((reports, head, events));
                }
            }
            let error = Error::failed(
                "cache-mismatch",
                "The cached reports do not follow from the events.",
            );
            Err(error.hint("Run `token-harness log rebuild`, then export again."))
        })?;
    let statement = Statement {
        format: FORMAT.to_owned(),
        rule_version: RULES,
        tool_version: env!("CARGO_PKG_VERSION").to_owned(),
        sample: books.host().demo,
        origin: ledger.origin().clone(),
        key: ledger.public_key()?,
        head_seq: head.seq,
        head: head.hash,
        bodies: events.bodies(),
        inputs,
        reports,
    };
    let bundle = Bundle { signature: ledger.sign(FORMAT, &statement)?, statement, events };
    validate(bundle)
}

fn gather(books: &Books, inputs: &Inputs, margin: TimeDelta) -> Result<(Head, Events)> {
    let mut events = Events::default();
    let head = books.ledger.each_local(|header, body| {
        let body = body.filter(|_| inputs.discloses(&header, margin)).map(str::to_owned);
        events.0.push(Entry { header, body });
    })?;
    Ok((head, events))
}

fn validate(mut bundle: Bundle) -> Result<Bundle> {
    let events = std::mem::take(&mut bundle.events);
    let invalid = |flaw: super::verify::Flaw| {
        Error::failed("bundle-invalid", format!("The new bundle's {} {}.", flaw.place, flaw.cause))
    };
    schema::check_frame(&serde_json::to_value(&bundle)?).map_err(invalid)?;
    for (index, entry) in events.0.iter().enumerate() {
        schema::check_entry(index, &serde_json::to_value(entry)?).map_err(invalid)?;
    }
    Ok(Bundle { events, ..bundle })
}

/// The ledger as a bundle's reader will see it: without names, unless they are included.
struct Disclosed<'a> {
    view: &'a View<'a>,
    names: bool,
}

impl Log for Disclosed<'_> {
    fn scan(&self, kind: &str, subject: Option<&str>, visit: Visit<'_>) -> Result<(), Fault> {
        if kind == NamesRecorded::KIND && !self.names {
            Ok(())
        } else {
            self.view.scan(kind, subject, visit)
        }
    }
}

impl Source for Disclosed<'_> {
    fn folded(&self, projection: &dyn Projection) -> Result<Box<dyn Pages + '_>, Fault> {
        self.view.folded(projection)
    }
}

impl Bundle {
    pub fn write(&self, to: impl Write) -> Result<()> {
        let mut to = BufWriter::with_capacity(1 << 16, to);
        serde_json::to_writer(&mut to, self)?;
        writeln!(to)?;
        Ok(to.flush()?)
    }

    /// Writes the file in one step, packed if its name ends in `.zst`, and returns its size.
    pub fn save(&self, path: &Path) -> Result<u64> {
        let packed =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zst"));
        files::write_atomic_with(path, |file| {
            if packed {
                let mut encoder = zstd::Encoder::new(&mut *file, 1)?;
                self.write(&mut encoder)?;
                encoder.finish()?;
            } else {
                self.write(&mut *file)?;
            }
            Ok(file.metadata()?.len())
        })
    }
}
