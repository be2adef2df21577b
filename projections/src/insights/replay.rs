//! Replays one thread, and splits each request's cost over what its context held.
//!
//! Text is paid for once as new input, then again by every later request until compaction. Keeping
//! a running sum of the price of one old token makes that one subtraction per item, not a walk over
//! the requests.

use chrono::TimeDelta;

use super::tally::{Account, Tally};
use super::totals::Load;
use super::{BYTES_PER_TOKEN, Entry, MissCause, Model, Point, Step, ThreadSteps};
use crate::ids::{Harness, Millis};
use crate::prices::Prices;
use crate::usage::Tokens;

/// A result of at least this many bytes is oversized.
pub(super) const OVERSIZED_BYTES: u64 = 20_000;
/// A miss is expensive from this many tokens, if they are also a fifth of what could have been read.
pub(super) const EXPENSIVE_MISS: u64 = 5_000;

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

/// The rates last looked up, and the requests that they are good for.
struct Tariff {
    model: u32,
    day: u32,
    prompts: std::ops::RangeInclusive<u64>,
    rates: Rates,
}

pub(super) struct Replay<'a> {
    thread: &'a ThreadSteps,
    harness: Harness,
    prices: &'a Prices,
    tally: &'a mut Tally,
    rates: Option<Tariff>,
    /// The accounts with text in the context.
    held: Vec<Account>,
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
        Self {
            thread,
            harness,
            prices,
            tally,
            rates: None,
            held: Vec::new(),
            arrivals: Vec::new(),
            running: Load::default(),
            previous: None,
            compacted: false,
        }
    }

    /// A step that `counts` refuses, by its time and id, fills the context but is not counted.
    pub fn run(mut self, mut counts: impl FnMut(Millis, u64) -> bool) {
        for Entry(at, _, id, step) in &self.thread.steps {
            let counts = counts(*at, *id);
            match step {
                Step::Request(model, tokens) => self.request(*at, *model, *tokens, counts),
                Step::Result(tool, bytes) => self.result(*at, *tool, *bytes, None, counts),
                Step::Reread(tool, bytes, file) => {
                    let shadow = counts.then(|| self.tally.reread(self.thread, *file, *bytes));
                    self.result(*at, *tool, *bytes, shadow, counts);
                }
                Step::Extra(tool, bytes) => {
                    let account = self.tally.tool(
                        self.harness,
                        self.thread,
                        *tool,
                        counts.then_some((0, *bytes)),
                    );
                    self.arrive(account, None, *bytes);
                }
                Step::Prompt(bytes) => self.arrive(Account::CONVERSATION, None, *bytes),
                Step::Loaded(kind, name, bytes) => {
                    let account = self.tally.loaded(self.harness, *kind, name, *bytes);
                    self.hold(account, *bytes as f64 / BYTES_PER_TOKEN, Load::default());
                }
                Step::Shell(rewriter) if counts => self.tally.shell(*at, rewriter.is_some()),
                Step::Compaction => self.compacted = true,
                Step::Shell(_) | Step::Covered => {}
            }
        }
        self.keep(0.0, 0.0);
    }

    fn result(&mut self, at: Millis, tool: u32, bytes: u64, shadow: Option<Account>, counts: bool) {
        let account =
            self.tally.tool(self.harness, self.thread, tool, counts.then_some((1, bytes)));
        let oversized = || {
            (counts && bytes >= OVERSIZED_BYTES)
                .then(|| self.tally.oversized(self.thread, at, tool, bytes))
        };
        let shadow = shadow.or_else(oversized);
        self.arrive(account, shadow, bytes);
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
            if let Some(timeline) = self.tally.timeline() {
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
            account: Account::CONVERSATION,
            shadow: None,
            tokens: output as f64,
        });
    }

    /// Drops from the context what can no longer be in it, and returns how many tokens are new.
    fn make_room(&mut self, prompt: f64) -> f64 {
        let before = self.previous.map_or(0.0, |it| it.prompt as f64);
        let fixed = self.tally.book(Account::FIXED).held;
        let fixed_kept = fixed.min(prompt) / fixed.max(1.0);
        if self.previous.is_some() && (self.compacted || prompt < before / 2.0) {
            self.keep(fixed_kept, 0.0);
            // What follows the fixed context now is the summary.
            self.arrivals =
                vec![Arrival { account: Account::CONVERSATION, shadow: None, tokens: prompt }];
            return prompt - fixed.min(prompt);
        }
        if prompt < before {
            self.keep(fixed_kept, ((prompt - fixed) / (before - fixed).max(1.0)).max(0.0));
        }
        (prompt - before).max(0.0)
    }

    /// Shares the growth among what arrived. `price` is that of one such token now.
    fn admit(&mut self, growth: f64, price: Load) {
        let mut arrivals = std::mem::take(&mut self.arrivals);
        let estimated: f64 = arrivals.iter().map(|arrival| arrival.tokens).sum();
        let fit = if estimated > growth { growth / estimated } else { 1.0 };
        let rest = if self.previous.is_none() { Account::FIXED } else { Account::UNEXPLAINED };
        for Arrival { account, shadow, tokens } in arrivals.drain(..) {
            self.hold(account, tokens * fit, price);
            shadow.into_iter().for_each(|shadow| self.hold(shadow, tokens * fit, price));
        }
        self.hold(rest, (growth - estimated * fit).max(0.0), price);
        self.arrivals = arrivals;
    }

    /// Adds text to the context, at `price` a token for this request.
    fn hold(&mut self, account: Account, tokens: f64, price: Load) {
        let book = self.tally.book(account);
        book.settle(self.running);
        book.calls.load += price * tokens;
        if book.held == 0.0 && tokens > 0.0 {
            self.held.push(account);
        }
        book.held += tokens;
    }

    /// Charges each account for its time so far, and keeps a share of the fixed text and of the rest.
    fn keep(&mut self, fixed: f64, rest: f64) {
        self.held.retain(|account| {
            let book = self.tally.book(*account);
            book.settle(self.running);
            book.held *= if book.fixed { fixed } else { rest };
            book.held > 0.0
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
        let day = at.day_number();
        let applies =
            |it: &Tariff| (it.model, it.day) == (model, day) && it.prompts.contains(&prompt);
        if let Some(tariff) = self.rates.as_ref().filter(|it| applies(it)) {
            return tariff.rates;
        }
        let settings = self.thread.models.get(&model)?;
        let rate = self.prices.rate(settings.id.as_ref()?.as_str(), at.day())?;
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
        let rates = rates.map(|(input, output)| [input, read, short, long, output]);
        let threshold = rate.long_context.map_or(u64::MAX, |long| u64::from(long.above));
        let prompts = if prompt > threshold { threshold + 1..=u64::MAX } else { 0..=threshold };
        self.rates = Some(Tariff { model, day, prompts, rates });
        rates
    }
}
