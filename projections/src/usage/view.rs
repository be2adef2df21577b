//! Reading the folded usage.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::fold::{CLIENT_TOTALS, CONTEXTS, REQUESTS, request_key};
use super::{Buckets, Context, Tally, Tokens, UsageFold, UsageImported, remainder, threads};
use crate::event::{Event, Header};
use crate::ids::{Harness, Millis, SaltedId, SessionId, Timestamp};
use crate::log::{Fault, Log, decode};
use crate::period::Period;
use crate::prices::{Money, Prices};
use crate::store::{Pages, Source};

/// Which usage a report is about. `None` is all.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filter {
    pub period: Period,
    pub harness: Option<Harness>,
    pub project: Option<SaltedId>,
    pub session: Option<SessionId>,
}

impl Filter {
    pub fn during(period: Period) -> Self {
        Self { period, ..Self::default() }
    }

    /// Whether everything but the period matches.
    pub fn admits(
        &self,
        harness: Harness,
        project: Option<&SaltedId>,
        session: &SessionId,
    ) -> bool {
        self.harness.is_none_or(|wanted| wanted == harness)
            && self.project.as_ref().is_none_or(|wanted| Some(wanted) == project)
            && self.session.as_ref().is_none_or(|wanted| wanted == session)
    }
}

/// Requests with one context and one price: a single one, or those of a quarter hour.
#[derive(Debug, Clone, Copy)]
pub struct Slice<'a> {
    /// The request's time, or the start of the quarter hour.
    pub at: Timestamp,
    pub context: &'a Context,
    pub tally: Tally,
    band: u32,
}

impl Slice<'_> {
    /// The list price, if the table has it.
    pub fn price(&self, prices: &Prices) -> Option<Money> {
        self.price_of(self.tally.tokens, prices)
    }

    /// What other tokens would cost at these requests' rates.
    pub fn price_of(&self, tokens: Tokens, prices: &Prices) -> Option<Money> {
        let setting = &self.context.setting;
        let rate = prices.rate(setting.model.as_ref()?.as_str(), self.at.date_naive())?;
        rate.cost(tokens, u64::from(self.band) + 1, setting.tier, setting.us_only)
    }
}

/// A request that counts, with the event that holds it.
pub struct Counted<'a> {
    pub header: &'a Header,
    /// The same on every machine that saw the request.
    pub id: &'a str,
    pub slice: Slice<'a>,
}

/// The usage projection of some log.
pub struct Usage<'a> {
    pages: Box<dyn Pages + 'a>,
    fold: UsageFold,
    /// Each page of contexts, once it has been needed.
    contexts: Vec<OnceCell<FxHashMap<u64, Context>>>,
}

impl<'a> Usage<'a> {
    pub fn of(source: &'a dyn Source, prices: &Prices) -> Result<Self, Fault> {
        Ok(Self::from_pages(source.folded(&prices.fold())?, prices))
    }

    /// From pages that `prices.fold()` filled.
    pub fn from_pages(pages: Box<dyn Pages + 'a>, prices: &Prices) -> Self {
        let contexts = vec![OnceCell::new(); CONTEXTS.page(u64::MAX) as usize + 1];
        Self { pages, fold: prices.fold(), contexts }
    }

    /// Visits sums that add up to the filtered usage. This is the fast way.
    pub fn sums(&self, filter: &Filter, mut visit: impl FnMut(Slice<'_>)) -> Result<(), Fault> {
        let mut outcome = Ok(());
        REQUESTS.sums(&*self.pages, filter.period, |at, (id, band), tally| {
            match self.context(id) {
                Ok(context @ Context { harness, setting, .. }) => {
                    if filter.admits(*harness, setting.project.as_ref(), &setting.session) {
                        let at = Timestamp::from_timestamp_millis(at).unwrap_or_default();
                        visit(Slice { at, context, tally, band });
                    }
                }
                Err(fault) => outcome = Err(fault),
            }
        })?;
        outcome
    }

    fn context(&self, id: u64) -> Result<&Context, Fault> {
        let slot = &self.contexts[CONTEXTS.page(id) as usize];
        let page = match slot.get() {
            Some(page) => page,
            None => {
                let loaded = CONTEXTS.around(&*self.pages, id)?;
                slot.get_or_init(|| loaded.into_iter().collect())
            }
        };
        page.get(&id).ok_or(Fault::Cache(postcard::Error::DeserializeUnexpectedEnd))
    }

    pub fn total(&self, filter: &Filter) -> Result<Tally, Fault> {
        let mut total = Tally::default();
        match *filter == Filter::during(filter.period) {
            // No context need be read.
            true => REQUESTS.sums(&*self.pages, filter.period, |_, _, tally| total += tally)?,
            false => self.sums(filter, |slice| total += slice.tally)?,
        }
        Ok(total)
    }

    /// What the clients' own totals show beyond the requests, dated by the last such total.
    pub fn unattributed(&self, filter: &Filter) -> Result<Buckets, Fault> {
        let mut totals = Vec::new();
        CLIENT_TOTALS.each(&*self.pages, |_, (harness, total)| {
            totals.extend(filter.harness.is_none_or(|wanted| wanted == harness).then_some(total));
        })?;
        let mut lineages = remainder::lineages(&totals);
        lineages.retain(|lineage| {
            let latest = lineage.latest();
            filter.period.contains(latest.at.timestamp())
                && filter
                    .project
                    .as_ref()
                    .is_none_or(|wanted| latest.project.as_ref() == Some(wanted))
                && filter.session.as_ref().is_none_or(|wanted| latest.session == *wanted)
        });
        if lineages.is_empty() {
            return Ok(Buckets::default());
        }
        let members = lineages
            .iter()
            .zip(0..)
            .flat_map(|(it, index)| it.sessions.iter().map(move |id| (*id, index)));
        let members: FxHashMap<&SessionId, usize> = members.collect();
        let mut recorded = vec![Buckets::default(); lineages.len()];
        self.sums(&Filter::default(), |slice| {
            if let Some(&index) = members.get(&slice.context.setting.session) {
                recorded[index] += slice.tally.tokens.into();
            }
        })?;
        let mut excess = Buckets::default();
        lineages
            .iter()
            .zip(recorded)
            .for_each(|(lineage, recorded)| excess += lineage.remainder(recorded));
        Ok(excess)
    }

    /// Visits each filtered request that counts, in the order of the events in `log`.
    pub fn trace(
        &self,
        log: &dyn Log,
        filter: &Filter,
        mut visit: impl FnMut(Counted<'_>),
    ) -> Result<(), Fault> {
        let mut standing = REQUESTS.standing(&*self.pages);
        log.scan(UsageImported::KIND, filter.harness.map(Into::into), &mut |header, body| {
            let Some(day) = header.day.filter(|day| filter.period.touches(*day)) else {
                return Ok(());
            };
            let counts = standing.on(day)?;
            let event = decode::<UsageImported>(header, body)?.body;
            for run in &event.runs {
                if !filter.admits(event.harness, run.setting.project.as_ref(), &run.setting.session)
                {
                    continue;
                }
                let (entries, context) = self.fold.entries(&header.origin, event.harness, run)?;
                let mut offer = |id: &str, key, at: Millis, tokens| {
                    let entry = entries.entry(key, at, tokens);
                    let tally = Tally { requests: 1, tokens };
                    let slice =
                        Slice { at: at.timestamp(), context: &context, tally, band: entry.band };
                    if filter.period.contains(slice.at) && counts(&entry) {
                        visit(Counted { header, id, slice });
                    }
                };
                for request in &run.requests {
                    offer(&request.id, request_key(&request.id), request.at, request.tokens);
                }
                for (count, tokens) in run.counts.iter().filter_map(|it| Some((it, it.tokens?))) {
                    let [input, cached, output] = count.total;
                    let id = format!("{}@{input}.{cached}.{output}", run.thread());
                    offer(&id, threads::count_key(run.thread(), count), count.at, tokens);
                }
            }
            Ok(())
        })
    }
}
