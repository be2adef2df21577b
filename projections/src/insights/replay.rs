//! Replays one thread, and splits each request's cost over what its context held.
//!
//! Text is paid for once as new input, then again by every later request until compaction. Keeping
//! a running sum of the price of one old token makes that one subtraction per item, not a walk over
//! the requests.

use chrono::{NaiveDate, TimeDelta};
use rustc_hash::{FxHashMap, FxHashSet};

use super::tally::{Account, Load, Tally};
use super::{BYTES_PER_TOKEN, Entry, MissCause, Model, Point, Step, ThreadSteps};
use crate::ids::{Harness, Millis};
use crate::prices::Prices;
use crate::usage::Tokens;

/// A result of at least this many bytes is oversized.
pub(super) const OVERSIZED_BYTES: u64 = 20_000;
/// A miss is expensive from this many tokens, if they are also a fifth of what could have been read.
pub(super) const EXPENSIVE_MISS: u64 = 5_000;

/// Text in the context, and the running price at the moment that it was last settled.
#[derive(Clone, Copy, Default)]
struct Holding {
    tokens: f64,
    since: Load,
}

/// Text that has entered since the last request. A `shadow` repeats text that is counted elsewhere.
struct Arrival {
    account: Account,
    shadow: Option<Account>,
    tokens: f64,
}

#[derive(Clone, Copy)]
struct Previous {
    at: Millis,
    model: u32,
    prompt: u64,
    long_lived: bool,
}

/// Dollars for one token of each class, in the order of a [`Step::Request`].
type Rates = Option<[f64; 5]>;

pub(super) struct Replay<'a> {
    thread: &'a ThreadSteps,
    harness: Harness,
    prices: &'a Prices,
    tally: &'a mut Tally,
    /// The rates last used, with their model, day and whether they are for long prompts.
    rates: Option<((u32, NaiveDate, bool), Rates)>,
    held: FxHashMap<Account, Holding>,
    arrivals: Vec<Arrival>,
    /// What one token has cost, had it been carried from the start.
    running: Load,
    previous: Option<Previous>,
    compacted: bool,
}

impl<'a> Replay<'a> {
    pub fn new(
        thread: &'a ThreadSteps,
        harness: Harness,
        prices: &'a Prices,
        tally: &'a mut Tally,
    ) -> Self {
        let (held, running) = (FxHashMap::default(), Load::default());
        Self {
            thread,
            harness,
            prices,
            tally,
            rates: None,
            held,
            arrivals: Vec::new(),
            running,
            previous: None,
            compacted: false,
        }
    }

    /// Steps outside `period`, and those in `seen`, fill the context but are not counted.
    pub fn run(mut self, period: &std::ops::Range<i64>, seen: &mut FxHashSet<u64>) {
        for Entry(at, _, id, step) in &self.thread.steps {
            let counts = seen.insert(*id) && period.contains(&at.get());
            match step {
                Step::Request(model, tokens) => self.request(*at, *model, *tokens, counts),
                Step::Result(tool, bytes) => self.result(*at, *tool, *bytes, None, counts),
                Step::Reread(tool, bytes, file) => {
                    let shadow = counts.then(|| self.tally.reread(self.thread, *file, *bytes));
                    self.result(*at, *tool, *bytes, shadow, counts);
                }
                Step::Extra(tool, bytes) => {
                    self.tally.used(
                        self.harness,
                        self.thread,
                        *tool,
                        counts.then_some((0, *bytes)),
                    );
                    self.arrive(Account::Tool(*tool), None, *bytes);
                }
                Step::Prompt(bytes) => self.arrive(Account::Conversation, None, *bytes),
                Step::Loaded(kind, name, bytes) => {
                    let account = self.tally.loaded(self.harness, *kind, name, *bytes);
                    self.hold(account, *bytes as f64 / BYTES_PER_TOKEN);
                }
                Step::Shell(rewriter) if counts => self.tally.shell(*at, rewriter.is_some()),
                Step::Compaction => self.compacted = true,
                Step::Shell(_) | Step::Covered => {}
            }
        }
        self.scale(|_| 0.0);
    }

    fn result(&mut self, at: Millis, tool: u32, bytes: u64, shadow: Option<Account>, counts: bool) {
        self.tally.used(self.harness, self.thread, tool, counts.then_some((1, bytes)));
        let oversized = || {
            (counts && bytes >= OVERSIZED_BYTES)
                .then(|| self.tally.oversized(self.thread, at, tool, bytes))
        };
        let shadow = shadow.or_else(oversized);
        self.arrive(Account::Tool(tool), shadow, bytes);
    }

    fn arrive(&mut self, account: Account, shadow: Option<Account>, bytes: u64) {
        self.arrivals.push(Arrival { account, shadow, tokens: bytes as f64 / BYTES_PER_TOKEN });
    }

    fn request(&mut self, at: Millis, model: u32, counts_of: [u64; 5], counts: bool) {
        let [input, cache_read, cache_write_5m, cache_write_1h, output] = counts_of;
        let tokens =
            Tokens { input, cache_read, cache_write_5m, cache_write_1h, output, web_searches: 0 };
        let rates = self.rates(model, at, tokens.prompt());
        let usd = |class: usize| counts_of[class] as f64 * rates.map_or(0.0, |rates| rates[class]);
        let (prompt, fresh) = (tokens.prompt() as f64, tokens.new_input() as f64);
        let (fresh_usd, read_usd) = (usd(0) + usd(2) + usd(3), usd(1));

        let growth = self.make_room(prompt);
        // The newest tokens are the ones that were not read from the cache.
        let growth_usd = fresh_usd * growth.min(fresh) / fresh.max(1.0)
            + read_usd * (growth - fresh).max(0.0) / (prompt - fresh).max(1.0);
        let counted = |usd: f64, tokens: f64| {
            if counts { Load { usd: usd / tokens.max(1.0), tokens: 1.0 } } else { Load::default() }
        };
        self.running += counted(fresh_usd + read_usd - growth_usd, prompt - growth);
        self.admit(growth, counted(growth_usd, growth));

        if counts {
            let miss = self.miss(at, model, tokens);
            if let Some((cause, missed)) = miss {
                let extra = fresh_usd / fresh.max(1.0) - rates.map_or(0.0, |rates| rates[1]);
                self.tally.miss(
                    self.thread,
                    at,
                    cause,
                    missed,
                    Load { usd: missed as f64 * extra.max(0.0), tokens: missed as f64 },
                );
            }
            let whole = Load { usd: fresh_usd + read_usd + usd(4), tokens: tokens.total() as f64 };
            self.tally.request(self.thread, whole, Load { usd: usd(4), tokens: output as f64 });
            if let Some(timeline) = &mut self.tally.timeline {
                timeline.push(Point {
                    at: at.timestamp(),
                    subagent: self.thread.info.subagent.clone(),
                    context_tokens: tokens.prompt(),
                    cache_read,
                    output,
                    cost_usd: rates.map(|_| whole.usd),
                    after_compaction: self.compacted,
                    cache_miss: miss.map(|miss| miss.0),
                });
            }
        }
        let wrote = tokens.cache_write() > 0;
        let long_lived =
            if wrote { cache_write_1h > 0 } else { self.previous.is_some_and(|it| it.long_lived) };
        self.previous = Some(Previous { at, model, prompt: tokens.prompt(), long_lived });
        self.compacted = false;
        self.arrivals.push(Arrival {
            account: Account::Conversation,
            shadow: None,
            tokens: output as f64,
        });
    }

    /// Drops from the context what can no longer be in it, and returns how many tokens are new.
    fn make_room(&mut self, prompt: f64) -> f64 {
        let before = self.previous.map_or(0.0, |it| it.prompt as f64);
        let held =
            |account| self.held.get(&account).map_or(0.0, |holding: &Holding| holding.tokens);
        let fixed = held(Account::Fixed);
        if self.previous.is_some() && (self.compacted || prompt < before / 2.0) {
            let kept = fixed.min(prompt) / fixed.max(1.0);
            self.scale(|account| if account.is_fixed() { kept } else { 0.0 });
            // What follows the fixed context now is the summary.
            self.arrivals =
                vec![Arrival { account: Account::Conversation, shadow: None, tokens: prompt }];
            return prompt - fixed.min(prompt);
        }
        if prompt < before {
            let kept = ((prompt - fixed) / (before - fixed).max(1.0)).max(0.0);
            self.scale(
                |account| {
                    if account.is_fixed() { prompt.min(fixed) / fixed.max(1.0) } else { kept }
                },
            );
        }
        (prompt - before).max(0.0)
    }

    /// Shares the growth among what arrived. `price` is that of one such token now.
    fn admit(&mut self, growth: f64, price: Load) {
        let mut arrivals = std::mem::take(&mut self.arrivals);
        let estimated: f64 = arrivals.iter().map(|arrival| arrival.tokens).sum();
        let fit = if estimated > growth { growth / estimated } else { 1.0 };
        let rest = if self.previous.is_none() { Account::Fixed } else { Account::Unexplained };
        let shares = arrivals.drain(..).flat_map(|it| {
            [Some(it.account), it.shadow].into_iter().flatten().map(move |to| (to, it.tokens * fit))
        });
        for (account, tokens) in shares.chain([(rest, growth - estimated * fit)]) {
            self.tally.charge(account, price * tokens);
            self.hold(account, tokens);
        }
        self.arrivals = arrivals;
    }

    fn hold(&mut self, account: Account, tokens: f64) {
        let holding = self.held.entry(account).or_default();
        self.tally.charge(account, (self.running - holding.since) * holding.tokens);
        *holding = Holding { tokens: holding.tokens + tokens, since: self.running };
    }

    /// Charges each account for its time so far, and keeps a share of its tokens.
    fn scale(&mut self, kept: impl Fn(Account) -> f64) {
        self.held.retain(|account, holding| {
            self.tally.charge(*account, (self.running - holding.since) * holding.tokens);
            *holding = Holding { tokens: holding.tokens * kept(*account), since: self.running };
            holding.tokens > 0.0
        });
    }

    fn miss(&self, at: Millis, model: u32, tokens: Tokens) -> Option<(MissCause, u64)> {
        let previous = self.previous?;
        let readable = previous.prompt.min(tokens.prompt());
        let missed = readable.saturating_sub(tokens.cache_read);
        if missed < EXPENSIVE_MISS || missed < readable / 5 {
            return None;
        }
        let id = |model| self.thread.models.get(&model).map(|model: &Model| &model.id);
        let lifetime = TimeDelta::minutes(if previous.long_lived { 60 } else { 5 });
        let cause = match () {
            () if self.compacted || tokens.prompt() < previous.prompt / 2 => MissCause::Compaction,
            () if id(model) != id(previous.model) => MissCause::ModelChange,
            () if at.timestamp() - previous.at.timestamp() > lifetime => MissCause::Idle,
            () if model != previous.model => MissCause::SettingsChange,
            () => MissCause::Unknown,
        };
        Some((cause, missed))
    }

    fn rates(&mut self, model: u32, at: Millis, prompt: u64) -> Rates {
        let (settings, day) = (self.thread.models.get(&model)?, at.day());
        let rate = self.prices.rate(settings.id.as_ref()?.as_str(), day)?;
        let key =
            (model, day, rate.long_context.is_some_and(|long| prompt > u64::from(long.above)));
        if self.rates.is_none_or(|last| last.0 != key) {
            const MILLION: u64 = 1_000_000;
            let class = |set: fn(&mut Tokens) -> &mut u64| {
                let mut tokens = Tokens::default();
                *set(&mut tokens) = MILLION;
                rate.cost(tokens, prompt, settings.tier, settings.us_only)
                    .map(|cost| cost.usd() / MILLION as f64)
            };
            let others = [
                class(|it| &mut it.cache_read),
                class(|it| &mut it.cache_write_5m),
                class(|it| &mut it.cache_write_1h),
            ];
            let [read, short, long] = others.map(Option::unwrap_or_default);
            let rates = class(|it| &mut it.input).zip(class(|it| &mut it.output));
            self.rates =
                Some((key, rates.map(|(input, output)| [input, read, short, long, output])));
        }
        self.rates?.1
    }
}
