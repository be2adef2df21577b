//! `statusline`.

use std::io::{IsTerminal, Read};

use projections::allowance::budget::Window;
use projections::allowance::pace::Pace;
use projections::allowance::{Freshness, Scope};
use projections::usage::history::Figures;

use crate::budget::statusline::{self, StatusLine};
use crate::cli::screen::Screen;
use crate::cli::{Command, Output, Project, Render};
use crate::error::Result;
use crate::host::Host;
use crate::wording::format::{compact, duration, printable, usd};

/// Claude Code sends about 2 KB.
const INPUT_LIMIT: u64 = 4 << 20;
const NAME_LIMIT: usize = 40;

/// Print Claude Code's status line from its JSON on stdin, and record the allowance
#[derive(clap::Args)]
pub struct Print {
    /// Run this status line too, on the same input, and print its output first
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    wrap: Option<String>,
}

impl Command for Print {
    type Report = StatusLine;
    const EXAMPLE: &'static str = "statusline < status.json";
    const HOOK: bool = true;
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<StatusLine> {
        let (stdin, mut input) = (std::io::stdin(), Vec::new());
        if !stdin.is_terminal() {
            let _ = stdin.take(INPUT_LIMIT).read_to_end(&mut input);
        }
        Ok(statusline::report(host, &input, self.wrap.as_deref()))
    }
}

impl Render for StatusLine {
    fn render(&self, screen: &mut Screen) {
        if let Some(theirs) = self.wrapped.as_deref().filter(|text| !text.trim().is_empty()) {
            screen.raw(format!("{}\n", theirs.trim_end_matches(['\r', '\n'])));
        }
        let names = [&self.model, &self.effort].into_iter().flatten();
        let names: Vec<String> = names.map(|it| it.chars().take(NAME_LIMIT).collect()).collect();
        let mut parts = vec![names.join(" ")];
        parts.extend(self.context_percent.map(|used| format!("ctx {used:.0}%")));
        parts.extend(self.windows.iter().map(|it| window(it, &screen.host)));
        parts.extend(self.today.as_ref().map(today));
        parts.retain(|part| !part.is_empty());
        if parts.is_empty() {
            parts.push("token-harness: no status from Claude Code".to_owned());
        }
        screen.raw(printable(&parts.join(" | ")) + "\n");
    }
}

/// `today 1.20M tok $3.40`; a `+` says that some requests have no known price.
fn today(usage: &Figures) -> String {
    let more = if usage.price_complete { "" } else { "+" };
    let price = usage.list_price_usd.map(|amount| format!(" {}{more}", usd(amount)));
    format!("today {} tok{}", compact(usage.tokens.total()), price.unwrap_or_default())
}

/// `5h 44%! (2h 10m)`: `!` is over pace, and `~` before the figure marks an old one.
fn window(window: &Window, host: &Host) -> String {
    let name = if window.scope == Scope::FiveHour { "5h" } else { "7d" };
    let Some(used) = window.used_percent else {
        return format!(
            "{name} {}",
            if window.freshness == Freshness::Expired { "reset" } else { "?" }
        );
    };
    let old = if window.live { "" } else { "~" };
    let fast = if window.pace == Pace::OverPace { "!" } else { "" };
    let left = window.resets_at.map(|reset| format!(" ({})", duration(reset - host.now())));
    format!("{name} {old}{used:.0}%{fast}{}", left.unwrap_or_default())
}
