//! Where an agent keeps its logs, and the usage in them.

use std::io;
use std::path::PathBuf;

use projections::ids::{ModelId, SessionId};
use projections::usage::{ClientTotal, Fork, Request, Run, Setting, Tier};

use crate::host::Host;
use crate::sources::{Source, Stop};

pub trait UsageLogs {
    fn log_dirs(&self, host: &Host) -> Vec<PathBuf>;

    /// How the names of its logs end.
    fn log_endings(&self) -> &'static [&'static str];

    fn read_usage(
        &self,
        source: &Source,
        position: &[u8],
        found: &mut FoundUsage,
    ) -> io::Result<Stop>;
}

/// Where some requests were made, before the names are salted.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Place {
    pub dir: Option<String>,
    pub branch: Option<String>,
}

/// A request's circumstances, borrowed from its line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Seen<'a> {
    pub session: &'a str,
    pub thread: Option<&'a str>,
    pub copied: bool,
    pub dir: Option<&'a str>,
    pub branch: Option<&'a str>,
    pub model: Option<&'a str>,
    pub tier: Tier,
    pub us_only: bool,
}

#[derive(Debug, Default)]
pub struct FoundUsage {
    pub runs: Vec<(Place, Run)>,
    pub forks: Vec<Fork>,
    /// Each with its session's directory.
    pub client_totals: Vec<(Option<String>, ClientTotal)>,
}

impl FoundUsage {
    /// The run that takes records in these circumstances.
    pub fn run(&mut self, seen: Seen<'_>) -> &mut Run {
        if self.runs.last().is_none_or(|(place, run)| circumstances(place, run) != seen) {
            let place =
                Place { dir: seen.dir.map(str::to_owned), branch: seen.branch.map(str::to_owned) };
            let setting = Setting {
                session: seen.session.into(),
                project: None,
                branch: None,
                model: seen.model.map(ModelId::from),
                tier: seen.tier,
                us_only: seen.us_only,
            };
            self.runs
                .push((place, Run::new(setting, seen.copied, seen.thread.map(SessionId::from))));
        }
        &mut self.runs.last_mut().expect("a run was just made").1
    }

    pub fn request(&mut self, seen: Seen<'_>, request: Request) {
        if request.tokens == Default::default() {
            return;
        }
        // A reply fills several lines in a row. The fold would keep the largest; sparing it the
        // others halves its work.
        let requests = &mut self.run(seen).requests;
        match requests.last_mut().filter(|last| last.id == request.id) {
            Some(last) if last.tokens.total() < request.tokens.total() => *last = request,
            Some(last) if last.tokens == request.tokens && last.at <= request.at => {}
            _ => requests.push(request),
        }
    }

    pub fn records(&self) -> usize {
        self.runs.iter().map(|(_, run)| run.requests.len() + run.counts.len()).sum()
    }

    pub fn shrink(&mut self) {
        for (_, run) in &mut self.runs {
            run.requests.shrink_to_fit();
            run.counts.shrink_to_fit();
        }
    }
}

fn circumstances<'a>(place: &'a Place, run: &'a Run) -> Seen<'a> {
    Seen {
        session: run.setting.session.as_str(),
        thread: run.thread.as_ref().map(SessionId::as_str),
        copied: run.copied,
        dir: place.dir.as_deref(),
        branch: place.branch.as_deref(),
        model: run.setting.model.as_ref().map(ModelId::as_str),
        tier: run.setting.tier,
        us_only: run.setting.us_only,
    }
}

/// Keeps `value` in `slot`, without allocating while it stays the same.
pub fn remember(slot: &mut Option<String>, value: Option<&str>) {
    if value.is_some() && slot.as_deref() != value {
        *slot = value.map(str::to_owned);
    }
}
