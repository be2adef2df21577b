//! What a recorder leaves on disk: one line for each request, and each model request's body. Of
//! the headers, only those about the allowance are kept.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::http::{HeaderMap, Method, header, request, response};
use projections::ids::ModelId;
use projections::live::ByModel;
use projections::usage::Tokens;
use serde::{Deserialize, Serialize};

use super::scan::{Decoder, Scanner};
use crate::scripted::{Api, Request};
use crate::sys::documents::read_lines;
use crate::sys::files;
use crate::sys::loopback::lock;

const RECORDS: &str = "usage.jsonl";
const CREDENTIAL_HEADERS: [&str; 4] =
    ["authorization", "x-api-key", "api-key", "chatgpt-account-id"];
/// An allowance header has one of these starts and one of these endings.
const ALLOWANCE_STARTS: [&str; 2] = ["anthropic-ratelimit-unified-", "x-codex-"];
const ALLOWANCE_ENDINGS: [&str; 6] =
    ["-utilization", "-status", "-reset", "-used-percent", "-window-minutes", "-reset-at"];
/// The headers that say how much of a window is used, each with its unit in percent.
const USED_HEADERS: [(&str, f64); 4] = [
    ("anthropic-ratelimit-unified-5h-utilization", 100.0),
    ("anthropic-ratelimit-unified-7d-utilization", 100.0),
    ("x-codex-primary-used-percent", 1.0),
    ("x-codex-secondary-used-percent", 1.0),
];

/// One request and its response. Byte counts are of the traffic at this recorder.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Exchange {
    pub number: u32,
    pub method: String,
    /// Without the query.
    pub path: String,
    pub model: Option<ModelId>,
    /// Null if no response came.
    pub status: Option<u16>,
    pub failure: Option<String>,
    pub response_id: Option<String>,
    pub request_bytes: u64,
    pub response_bytes: u64,
    pub first_byte_micros: Option<u64>,
    pub micros: u64,
    /// Null where the response gave none.
    pub usage: Option<Tokens>,
    pub allowance: BTreeMap<String, String>,
}

impl Exchange {
    fn api(&self) -> Option<Api> {
        Api::at(&self.path).filter(|_| self.method == Method::POST.as_str())
    }

    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| (200..300).contains(&status))
    }

    /// How full the fullest window of the allowance is.
    pub fn used_percent(&self) -> Option<f64> {
        let percent = |(name, unit)| Some(self.allowance.get(name)?.parse::<f64>().ok()? * unit);
        USED_HEADERS.into_iter().filter_map(percent).reduce(f64::max)
    }

    fn captured(&self, dir: &Path) -> Option<Request> {
        let api = self.api()?;
        let body = fs_err::read(capture_path(dir, self.number)).ok()?;
        Request::read(api, HeaderMap::new(), &body).ok()
    }
}

fn capture_path(dir: &Path, number: u32) -> PathBuf {
    dir.join(format!("request-{number:04}.json"))
}

/// A finished recorder's model requests, oldest first.
#[derive(Debug, Clone, Default)]
pub struct Tape {
    dir: PathBuf,
    pub exchanges: Vec<Exchange>,
}

impl Tape {
    pub fn read(dir: &Path) -> io::Result<Self> {
        let mut exchanges: Vec<Exchange> = read_lines(&dir.join(RECORDS))?;
        exchanges.retain(|exchange| exchange.api().is_some());
        exchanges.sort_by_key(|exchange| exchange.number);
        Ok(Self { dir: dir.to_owned(), exchanges })
    }

    /// The requests that were answered, or that the provider may have worked on.
    pub fn billable(&self) -> impl Iterator<Item = &Exchange> {
        self.exchanges.iter().filter(|it| it.succeeded() || it.usage.is_some())
    }

    /// `None` if nothing was answered, or if any answer lacks its usage.
    pub fn usage(&self) -> Option<ByModel> {
        let mut usage = ByModel::new();
        for exchange in self.billable() {
            let total = usage.entry(exchange.model.clone()?).or_default();
            *total = total.zip(exchange.usage?, u64::saturating_add);
        }
        Some(usage).filter(|usage| !usage.is_empty())
    }

    /// The captured requests, read one at a time.
    pub fn requests(&self) -> impl Iterator<Item = Request> {
        self.exchanges.iter().filter_map(|exchange| exchange.captured(&self.dir))
    }
}

pub(super) struct Journal {
    dir: PathBuf,
    state: Mutex<State>,
}

struct State {
    file: File,
    begun: u32,
    tokens: u64,
    /// In memory only.
    credentials: BTreeSet<String>,
    fault: Option<io::Error>,
}

impl Journal {
    pub fn create(dir: &Path) -> io::Result<Self> {
        files::create_private_dir(dir)?;
        let file = files::open_private(&dir.join(RECORDS))?;
        let state = State { file, begun: 0, tokens: 0, credentials: BTreeSet::new(), fault: None };
        Ok(Self { dir: dir.to_owned(), state: Mutex::new(state) })
    }

    pub fn tokens(&self) -> u64 {
        lock(&self.state).tokens
    }

    pub fn close(&self) -> io::Result<Vec<String>> {
        let mut state = lock(&self.state);
        let credentials = state.credentials.iter().cloned().collect();
        state.fault.take().map_or(Ok(credentials), |fault| Err(files::naming(&self.dir, fault)))
    }

    /// A full disk must not break the request, so the fault waits for [`Journal::close`].
    fn unless_faulty<T>(&self, result: io::Result<T>) -> Option<T> {
        result.map_err(|fault| lock(&self.state).fault = Some(fault)).ok()
    }
}

/// An exchange under way. It is written down when both its bodies are gone, however they ended.
pub(super) struct Draft {
    journal: Arc<Journal>,
    exchange: Exchange,
    start: Instant,
    capture: Option<Decoder<File>>,
    scanner: Option<Decoder<Scanner>>,
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

impl Draft {
    pub fn begin(journal: Arc<Journal>, head: &request::Parts) -> Self {
        let start = Instant::now();
        let mut state = lock(&journal.state);
        state.begun += 1;
        let secrets = CREDENTIAL_HEADERS.iter().map(|name| text(&head.headers, name));
        state
            .credentials
            .extend(secrets.filter_map(|it| Some(it.split_whitespace().last()?.into())));
        let exchange = Exchange {
            number: state.begun,
            method: head.method.to_string(),
            path: head.uri.path().to_owned(),
            ..Exchange::default()
        };
        drop(state);
        let capture = exchange.api().and_then(|_| {
            let file = files::open_private(&capture_path(&journal.dir, exchange.number));
            let encoding = text(&head.headers, header::CONTENT_ENCODING.as_str());
            journal.unless_faulty(file.and_then(|file| Decoder::new(encoding, file)))
        });
        Self { journal, exchange, start, capture, scanner: None }
    }

    pub fn sent(&mut self, chunk: &[u8]) {
        self.exchange.request_bytes += chunk.len() as u64;
        if let Some(capture) = &mut self.capture {
            self.journal.unless_faulty(capture.input().write_all(chunk));
        }
    }

    pub fn answered(&mut self, head: &response::Parts) {
        self.exchange.status = Some(head.status.as_u16());
        let is_allowance = |name: &&str| {
            ALLOWANCE_STARTS.iter().any(|start| name.starts_with(start))
                && ALLOWANCE_ENDINGS.iter().any(|end| name.ends_with(end))
        };
        let names = head.headers.keys().map(|name| name.as_str()).filter(is_allowance);
        self.exchange.allowance =
            names.map(|name| (name.to_owned(), text(&head.headers, name).to_owned())).collect();
        // ChatGPT's backend may stream without naming a type.
        let streamed = !text(&head.headers, header::CONTENT_TYPE.as_str()).contains("json");
        let encoding = text(&head.headers, header::CONTENT_ENCODING.as_str());
        let scanner = self.exchange.api().map(|api| Scanner::new(api, streamed));
        self.scanner = scanner.and_then(|scanner| Decoder::new(encoding, scanner).ok());
    }

    pub fn received(&mut self, chunk: &[u8]) {
        self.exchange.first_byte_micros.get_or_insert(self.start.elapsed().as_micros() as u64);
        self.exchange.response_bytes += chunk.len() as u64;
        // What cannot be decoded still reaches the client; only its usage is unknown.
        self.scanner.take_if(|scanner| scanner.input().write_all(chunk).is_err());
    }

    pub fn failed(&mut self, cause: String) {
        self.exchange.failure = Some(cause);
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let exchange = &mut self.exchange;
        exchange.micros = self.start.elapsed().as_micros() as u64;
        if let Some(capture) = &mut self.capture {
            capture.output();
        }
        if let Some(scanner) = self.scanner.as_mut().map(Decoder::output) {
            exchange.usage = scanner.finish();
            (exchange.response_id, exchange.model) = (scanner.id.take(), scanner.model.take());
        }
        if exchange.model.is_none() {
            exchange.model = exchange.captured(&self.journal.dir).map(|it| it.model().into());
        }
        let line = serde_json::to_string(exchange).expect("a record has text keys") + "\n";
        let written = {
            let mut state = lock(&self.journal.state);
            state.tokens = state.tokens.saturating_add(exchange.usage.unwrap_or_default().total());
            state.file.write_all(line.as_bytes())
        };
        self.journal.unless_faulty(written);
    }
}
