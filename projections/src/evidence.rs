//! The reports that a bundle carries, and all that they depend on.
//!
//! To add one: give [`Reports`] a field, compute it in [`Reports::compute`], name the kinds of event
//! that it reads in [`NEEDED`], and put any other input in [`Inputs`].

use chrono::TimeDelta;
use chrono_tz::Tz;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::catalog::Kind;
use crate::event::{Event, Header, Privacy};
use crate::ids::{Harness, Provider, SaltedId, Timestamp};
use crate::live::CampaignAudited;
use crate::live::results::{LiveResult, results};
use crate::log::Fault;
use crate::names::NamesRecorded;
use crate::paired::claims::{self, PairedResults};
use crate::paired::gates::Reviews;
use crate::paired::{CandidateObserved, RunDiscarded, RunFinished, RunStarted};
use crate::period::Period;
use crate::prices::{PriceTable, Prices};
use crate::savings::{self, Limits, ReductionsImported, Savings, VersionObserved, WiringObserved};
use crate::skipped::LinesSkipped;
use crate::store::Source;
use crate::usage::history::{self, By, History};
use crate::usage::{Filter, Usage, UsageImported};

/// The version of the rules that turn events into reports. It rises whenever a released bundle
/// would recompute differently.
pub const RULES: u32 = 1;

/// The kinds that the reports read. A bundle must hold the body of each such event that its filter
/// does not rule out.
#[rustfmt::skip]
const NEEDED: &[&str] = &[
    CampaignAudited::KIND,
    CandidateObserved::KIND,
    LinesSkipped::KIND,
    RunDiscarded::KIND,
    RunFinished::KIND,
    RunStarted::KIND,
    ReductionsImported::KIND,
    UsageImported::KIND,
    VersionObserved::KIND,
    WiringObserved::KIND,
];

/// Everything beside the events that the reports depend on.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Inputs {
    pub now: Timestamp,
    #[schemars(with = "String")]
    pub timezone: Tz,
    pub period: Period,
    pub harness: Option<Harness>,
    pub provider: Option<Provider>,
    /// The only campaign or pair whose captures are disclosed.
    pub benchmark: Option<SaltedId>,
    /// Whether the names behind salted ids are disclosed.
    pub names: bool,
    pub prices: PriceTable,
    pub output_limits: Limits,
    pub candidate_reviews: Reviews,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reports {
    pub history: History,
    pub history_by_model: History,
    pub history_by_project: History,
    pub savings: Savings,
    pub paired: PairedResults,
    pub live: Vec<LiveResult>,
}

impl Reports {
    pub fn compute(source: &dyn Source, inputs: &Inputs) -> Result<Self, Fault> {
        let Inputs { period, harness, provider, output_limits: limits, .. } = *inputs;
        let prices = Prices::from(inputs.prices.clone());
        let usage = Usage::of(source, &prices)?;
        let history = |by| {
            let query = history::Query {
                by,
                filter: Filter { harness, ..Filter::during(period) },
                zone: inputs.timezone,
            };
            history::history(source, &usage, &prices, &query)
        };
        Ok(Self {
            history: history(By::Day)?,
            history_by_model: history(By::Model)?,
            history_by_project: history(By::Project)?,
            savings: savings::savings(
                source,
                &usage,
                &savings::Query { period, provider, harness, project: None, limits },
            )?,
            live: results(source, period, harness, provider)?,
            paired: claims::results(
                source,
                &claims::Query {
                    period,
                    harness,
                    provider,
                    project: None,
                    series: inputs.benchmark.clone(),
                },
                &inputs.candidate_reviews,
            )?,
        })
    }
}

impl Inputs {
    fn admits_subject(&self, header: &Header) -> bool {
        fn admits<T: std::str::FromStr + PartialEq>(wanted: Option<T>, subject: &str) -> bool {
            wanted.zip(subject.parse().ok()).is_none_or(|(wanted, named): (T, T)| wanted == named)
        }
        let subject = header.subject.as_deref().unwrap_or_default();
        // A capture's subject is its agent, then its campaign or pair.
        match subject.split_once('/') {
            Some((harness, series)) => {
                admits(self.harness, harness)
                    && self.benchmark.as_ref().is_none_or(|wanted| wanted.as_str() == series)
            }
            None => admits(self.harness, subject) && admits(self.provider, subject),
        }
    }

    /// Whether the reports depend on an event, counting records up to `margin` outside the period.
    pub fn needs(&self, header: &Header, margin: TimeDelta) -> bool {
        let period = Period {
            since: self.period.since.and_then(|since| since.checked_sub_signed(margin)),
            until: self.period.until.and_then(|until| until.checked_add_signed(margin)),
        };
        let is_read = NEEDED.contains(&header.kind.as_str())
            || self.names && header.kind == NamesRecorded::KIND;
        is_read && self.admits_subject(header) && header.day.is_none_or(|day| period.touches(day))
    }

    /// Whether a bundle holds an event's body: if it is needed, or is shareable and passes the filter.
    pub fn discloses(&self, header: &Header, margin: TimeDelta) -> bool {
        let shareable =
            Kind::named(&header.kind).is_some_and(|kind| kind.privacy == Privacy::Shareable);
        let in_period =
            header.day.map_or(self.period.contains(header.at), |day| self.period.touches(day));
        self.needs(header, margin) || shareable && in_period && self.admits_subject(header)
    }
}
