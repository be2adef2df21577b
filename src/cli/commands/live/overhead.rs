//! `benchmark-live overhead`.

use std::path::PathBuf;

use projections::ids::Harness;
use projections::live::{ArmName, CONTROL};

use super::{in_shop, name};
use crate::cli::args::one_of;
use crate::cli::screen::{Column, Screen};
use crate::cli::{Command, Output, Project, Render};
use crate::error::Result;
use crate::host::Host;
use crate::live::overhead;
use crate::wording::format::{count, number};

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
    const PROJECT: Project = Project::Refused;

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
