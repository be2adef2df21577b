//! `benchmark-live cost`, `freeze` and `overhead`, and the helper that campaigns call.

use std::path::PathBuf;

use projections::ids::Harness;
use projections::live::confirm::PrimaryMeasure;
use projections::live::{ArmName, CONTROL};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::args::one_of;
use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::Result;
use crate::host::Host;
use crate::live::processes::Interrupt;
use crate::live::tasks::Shop;
use crate::live::{cost, freeze, helper, overhead};
use crate::sys::shell::shell_word;
use crate::wording::format::{count, number};
use crate::wording::live::change;

pub mod report;
pub mod run;

const SYNTHETIC: &str = "Synthetic: the model or the client was replaced, so this is no evidence.";

/// Reads an arm's or a task's name, in any letter case.
fn name<T: for<'a> From<&'a str>>(text: &str) -> Result<T, std::convert::Infallible> {
    Ok(text.trim().to_lowercase().as_str().into())
}

fn in_shop<T>(host: &Host, work: impl FnOnce(&Shop<'_>) -> Result<T>) -> Result<T> {
    work(&Shop { host, interrupt: &Interrupt::on_signals()? })
}

/// Price a campaign that passed its audit
#[derive(clap::Args)]
pub struct Cost {
    /// The campaign's folder
    dir: PathBuf,
    /// A TOML or JSON file, or a bundled card: list-prices, codex-enterprise
    #[arg(long, value_name = "NAME|FILE")]
    rate_card: String,
}

impl Command for Cost {
    type Report = cost::Scenario;
    const EXAMPLE: &'static str = "benchmark-live cost my-campaign --rate-card list-prices";

    fn run(self, host: &Host, _: Output) -> Result<cost::Scenario> {
        in_shop(host, |shop| cost::scenario(shop, &self.dir, &self.rate_card))
    }
}

impl Render for cost::Scenario {
    fn render(&self, screen: &mut Screen) {
        let card = &self.rate_card;
        screen.heading(format!("Estimated cost of {}, in {}", self.campaign, card.currency));
        if self.synthetic {
            screen.toned(Tone::Warn, SYNTHETIC);
        }
        let figures = ["Uncached", "Cache read", "Cache write", "Output", "Cost", "Change"];
        let columns = [&[Column::Text("Arm")][..], &figures.map(Column::Figure)].concat();
        let row = |it: &cost::ArmCost| {
            let tokens =
                [it.tokens.input, it.tokens.cache_read, it.tokens.cache_write(), it.tokens.output];
            let money = [format!("{:.4}", it.cost), change(it.percent)];
            [it.arm.to_string()].into_iter().chain(tokens.map(number)).chain(money).collect()
        };
        screen.table(&columns, self.arms.iter().map(row));
        screen.blank();
        let checked =
            card.checked.map_or("at an unknown date".to_owned(), |day| format!("on {day}"));
        screen.note(format!("Rate card {}: {}, checked {checked}.", card.name, card.source));
        card.assumptions.iter().for_each(|assumption| screen.note(assumption));
        screen.note(self.estimate);
        screen.note(format!("Written to {}", screen.host.tilde(&self.file)));
    }
}

/// Fix a confirmation's rules in advance, from screening results
#[derive(clap::Args)]
pub struct Freeze {
    /// The folders of screens that passed their audit
    #[arg(long, value_name = "DIR", num_args = 1.., required = true)]
    from: Vec<PathBuf>,
    /// The arm that is claimed to cost less [default: the only one]
    #[arg(long, value_parser = name::<ArmName>)]
    arm: Option<ArmName>,
    /// The arm that it is compared with
    #[arg(long, value_parser = name::<ArmName>, value_name = "ARM", default_value = CONTROL)]
    comparator: ArmName,
    /// The one figure that the claim is about
    #[arg(long, value_parser = one_of::<PrimaryMeasure>(), ignore_case = true, default_value = "cost")]
    measure: PrimaryMeasure,
    /// The prices behind cost [default: list-prices]
    #[arg(long, value_name = "NAME|FILE")]
    rate_card: Option<String>,
    /// The ratio that the upper 95% bound must stay below
    #[arg(long, value_parser = margin, default_value = "0.95")]
    margin: f64,
    /// Where to write the protocol [default: in the state directory]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

fn margin(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it| *it > 0.0 && *it <= 1.0)
        .ok_or("expected a ratio above 0, up to 1")
}

impl Command for Freeze {
    type Report = freeze::Frozen;
    const EXAMPLE: &'static str = "benchmark-live freeze --from my-campaign --arm rtk";

    fn run(self, host: &Host, _: Output) -> Result<freeze::Frozen> {
        let Self { from, arm, comparator, measure, rate_card, margin, out } = self;
        let request = freeze::Request { from, arm, comparator, measure, rate_card, margin, out };
        in_shop(host, |shop| freeze::freeze(shop, &request))
    }
}

impl Render for freeze::Frozen {
    fn render(&self, screen: &mut Screen) {
        let freeze::Protocol { analysis, design, pairs, screened_ratio, screened_spread, .. } =
            &self.protocol;
        let (arm, comparator) = (&analysis.arm, &analysis.comparator);
        screen.heading(format!("Protocol {} is frozen", self.hash.short()));
        screen.fields([
            (
                "Claim",
                format!(
                    "{arm} has under {} times the {} of {comparator}",
                    analysis.margin, analysis.measure
                ),
            ),
            (
                "Screens",
                format!("a ratio of {screened_ratio:.3}, with a spread of {screened_spread:.3}"),
            ),
            ("Size", format!("{}, {}", count(*pairs, "pair"), count(design.schedule.len(), "run"))),
            (
                "Seeds",
                format!("{} to {}", design.seed_offset, design.seed_offset + design.reps - 1),
            ),
        ]);
        screen.next(format!("benchmark-live run --protocol {}", shell_word(&self.file)));
    }
}

/// Measure the latency, CPU and memory that proxies add; no model is called
#[derive(clap::Args)]
pub struct Overhead {
    /// Arms with a proxy. The control, whose proxy is the recorder, is always measured
    #[arg(long, value_parser = name::<ArmName>, value_delimiter = ',')]
    arms: Vec<ArmName>,
    /// A TOML or JSON file that adds arms
    #[arg(long, value_name = "FILE")]
    arms_file: Option<PathBuf>,
    /// Whose API to speak
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true, default_value = "claude")]
    harness: Harness,
    /// How many requests go through each proxy
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=2000), default_value = "200")]
    requests: u32,
}

impl Command for Overhead {
    type Report = overhead::Overheads;
    const EXAMPLE: &'static str = "benchmark-live overhead --arms headroom";

    fn run(self, host: &Host, _: Output) -> Result<overhead::Overheads> {
        let Self { arms, arms_file, harness, requests } = self;
        let arms_file = arms_file.map(|file| host.cwd.join(file));
        let request = overhead::Request { harness, arms, arms_file, requests };
        in_shop(host, |shop| overhead::measure(shop, &request))
    }
}

impl Render for overhead::Overheads {
    fn render(&self, screen: &mut Screen) {
        let size = self.request_bytes / 1000;
        screen.heading(format!("Added to {} of {size} kB, in ms", count(self.requests, "request")));
        let figures = ["Median", "p95", "First byte", "p95", "CPU, total", "Peak memory"];
        let columns = [&[Column::Text("Proxy")][..], &figures.map(Column::Figure)].concat();
        let row = |it: &overhead::Overhead| {
            let (whole, first) = (&it.added_millis, &it.added_first_byte_millis);
            let times =
                [whole.median, whole.p95, first.median, first.p95].map(|it| format!("{it:.2}"));
            let name = if it.arm.as_str() == CONTROL { "recorder" } else { it.arm.as_str() };
            let used = [number(it.cpu_millis), format!("{} MB", it.peak_bytes / 1_000_000)];
            [name.to_owned()].into_iter().chain(times).chain(used).collect()
        };
        screen.table(&columns, self.arms.iter().map(row));
        screen.note(
            "Each request also went straight to the same loopback stub; this is the difference.",
        );
    }
}

/// A part of a running benchmark-live campaign
#[derive(clap::Args)]
pub struct Helper {
    /// Its role, and that role's arguments
    #[arg(last = true, required = true)]
    role: Vec<String>,
}

/// The helper exits as the program that it stands for did, so it has no report.
#[derive(Serialize, JsonSchema)]
pub struct NoReport {}

impl Command for Helper {
    type Report = NoReport;
    const EXAMPLE: &'static str = "live-helper -- client --version";

    fn run(self, host: &Host, _: Output) -> Result<NoReport> {
        std::process::exit(helper::play(host, &self.role)?)
    }
}

impl Render for NoReport {
    fn render(&self, _: &mut Screen) {}
}
