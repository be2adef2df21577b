//! Flags that several commands share.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use chrono_tz::Tz;
use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use projections::ids::{Harness, Provider};
use projections::period::{Moment, Period};
use projections::usage::Filter;
use strum::VariantArray;

use crate::books::Books;
use crate::error::Result;
use crate::host::Host;
use crate::stack::Only;

/// Parses one of an enum's names, and lists them in the help. With `ignore_case` on the flag, any
/// letter case will do.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + Into<&'static str> + FromStr + Copy + Send + Sync + 'static,
    T::Err: std::error::Error + Send + Sync,
{
    let names = T::VARIANTS.iter().map(|variant| (*variant).into());
    PossibleValuesParser::new(names).try_map(|name| name.to_lowercase().parse())
}

/// Parses the path of a file to write, so that a slip shows before the work is done.
pub fn new_file() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match path.parent() {
        _ if path.is_dir() => Err("that is a directory; give a file's name"),
        Some(dir) if dir != Path::new("") && !dir.is_dir() => Err("its directory does not exist"),
        _ => Ok(path),
    })
}

#[derive(Debug, Clone, Copy, clap::Args)]
pub struct OnlyArgs {
    /// Only this agent
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true)]
    pub harness: Option<Harness>,
    /// Only this optimizer
    #[arg(long, value_parser = one_of::<Provider>(), ignore_case = true)]
    pub provider: Option<Provider>,
}

impl From<OnlyArgs> for Only {
    fn from(OnlyArgs { harness, provider }: OnlyArgs) -> Self {
        Self { harness, provider }
    }
}

#[derive(Debug, Clone, Default, clap::Args)]
pub struct PeriodArgs {
    /// Start: a span back from now (12h, 7d, 2w) or a date (2027-01-31)
    #[arg(long, value_name = "WHEN")]
    pub since: Option<Moment>,
    /// End, in the same forms; a date includes that day
    #[arg(long, value_name = "WHEN")]
    pub until: Option<Moment>,
    /// The zone of dates and days, such as Europe/Paris [default: the system's]
    #[arg(long, value_name = "ZONE", value_parser = zone)]
    pub timezone: Option<Tz>,
}

fn zone(name: &str) -> Result<Tz, &'static str> {
    Tz::from_str_insensitive(name.trim()).map_err(|_| "expected a zone such as UTC or Europe/Paris")
}

impl PeriodArgs {
    pub fn resolve(&self, host: &Host) -> Result<(Period, Tz)> {
        crate::report::period::between(host, self.since, self.until, self.timezone)
    }
}

/// Which requests a report on usage covers, beside its period and `--project`.
#[derive(Debug, Clone, clap::Args)]
pub struct UsageArgs {
    /// Only this agent
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true)]
    harness: Option<Harness>,
    /// Only this session and its subagents, by its id or the start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

impl UsageArgs {
    pub fn filter(&self, books: &Books, period: Period) -> Result<Filter> {
        let project = books.host().project.as_deref().map(|dir| books.project_id(dir));
        let session = self.session.as_deref().map(|start| books.session_named(start));
        let (project, session) = (project.transpose()?, session.transpose()?);
        Ok(Filter { period, harness: self.harness, project, session })
    }
}

#[derive(Debug, Clone, Default, clap::Args)]
pub struct AuditArgs {
    /// Only this machine's records: an origin, or `local`
    #[arg(long, value_name = "ORIGIN")]
    pub machine: Option<String>,
    /// Report as the ledger stood at this event, without importing
    #[arg(long, value_name = "SEQ")]
    pub as_of: Option<u64>,
    /// List the events and the rule behind each figure
    #[arg(long)]
    pub explain: bool,
}

impl AuditArgs {
    pub fn scope(&self) -> crate::ledger::Scope {
        crate::ledger::Scope { machine: self.machine.clone(), as_of: self.as_of }
    }
}
