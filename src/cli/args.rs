//! Flags that several commands share.

use std::str::FromStr;

use chrono_tz::Tz;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use projections::ids::{Harness, Provider};
use projections::period::{Moment, Period};
use strum::VariantArray;

use crate::error::{Error, Result};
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

/// For a command that would otherwise hand over more than `--project` asked for.
pub fn refuse_project(host: &Host, what: &str) -> Result<()> {
    let error = || {
        Error::usage("usage", format!("{what} covers all projects.")).hint("Leave out --project.")
    };
    host.project.as_ref().map_or(Ok(()), |_| Err(error()))
}
