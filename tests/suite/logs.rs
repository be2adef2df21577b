//! Hand-made log lines, and usage read back through the library.

use projections::usage::history::{By, History};
use projections::usage::{Filter, Tally};
use serde_json::{Value, json};
use token_harness::books::Books;
use token_harness::import;
use token_harness::report::history::{Request, report};

use crate::support::Home;

pub const TRANSCRIPT: &str = ".claude/projects/-work/s1.jsonl";

pub fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// A Claude Code reply in session `s1`.
pub fn reply(id: &str, at: &str, input: u64, output: u64) -> Value {
    json!({
        "type": "assistant", "sessionId": "s1", "cwd": "/work", "gitBranch": "main", "timestamp": at,
        "message": {"id": id, "model": "claude-sonnet-4-6", "usage": {"input_tokens": input, "output_tokens": output}},
    })
}

pub fn codex(at: &str, kind: &str, payload: Value) -> Value {
    json!({"timestamp": at, "type": kind, "payload": payload})
}

/// A Codex running total, in input tokens.
pub fn count(at: &str, total: u64, last: u64) -> Value {
    let info = json!({"total_token_usage": {"input_tokens": total}, "last_token_usage": {"input_tokens": last}});
    codex(at, "event_msg", json!({"type": "token_count", "info": info}))
}

impl Home {
    pub fn books(&self) -> Books {
        let books = Books::open(&self.host()).unwrap();
        books.import(&import::progress()).unwrap();
        books
    }

    /// Imports, then reports on all time in UTC.
    pub fn history(&self, by: By) -> History {
        self.history_of(by, Filter::default(), chrono_tz::UTC)
    }

    pub fn history_of(&self, by: By, filter: Filter, zone: chrono_tz::Tz) -> History {
        let request = Request { by, filter, zone, scope: Default::default(), explain: false };
        report(&self.books(), request).unwrap().history
    }

    /// Each row's key, requests, input and output.
    pub fn rows(&self, by: By) -> Vec<(String, u64, u64, u64)> {
        let rows = self.history(by).rows.into_iter();
        rows.map(|it| {
            (it.key, it.figures.requests, it.figures.tokens.input, it.figures.tokens.output)
        })
        .collect()
    }

    /// The requests, input and output of everything.
    pub fn totals(&self) -> (u64, u64, u64) {
        let totals = self.history(By::Day).totals;
        (totals.requests, totals.tokens.input, totals.tokens.output)
    }

    pub fn events(&self) -> u64 {
        let ledger = self.ledger();
        ledger.head(ledger.origin()).unwrap().seq
    }

    pub fn assert_matches(&self, truth: &token_harness::sample::history::Truth) {
        for harness in [projections::ids::Harness::Claude, projections::ids::Harness::Codex] {
            let filter = Filter { harness: Some(harness), ..Filter::default() };
            let rows = self.history_of(By::Day, filter, chrono_tz::UTC).rows.into_iter();
            let found: Vec<_> =
                rows.map(|it| (it.key, it.figures.requests, it.figures.tokens)).collect();
            let day = |((_, day), tally): (&(_, chrono::NaiveDate), &Tally)| {
                (day.to_string(), tally.requests, tally.tokens.into())
            };
            assert_eq!(
                found,
                truth.iter().filter(|(key, _)| key.0 == harness).map(day).collect::<Vec<_>>()
            );
        }
    }
}
