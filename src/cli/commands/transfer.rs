//! `transfer` and `transfer-record`.

use std::path::PathBuf;

use projections::handoff::DEFAULT_MAX_BYTES;
use projections::paired::BenchmarkId;
use projections::schedule::transfer::Route;

use super::benchmark::pair::outcome;
use crate::cli::screen::Screen;
use crate::cli::{Command, Output, Render};
use crate::error::Result;
use crate::host::Host;
use crate::schedule::transfer::{self, Request, Transfer};
use crate::sys::shell::shell_word;
use crate::wording::format::number;

/// Judge a pair whose optimized run continued on the other agent
#[derive(clap::Args)]
pub struct Judge {
    /// The pair
    #[arg(long, value_name = "ID")]
    benchmark_id: BenchmarkId,
    /// The note that the other agent continued from
    #[arg(long, value_name = "FILE")]
    handoff_file: PathBuf,
    /// A larger handoff makes the transfer harmful
    #[arg(long, alias = "max-bytes", value_name = "BYTES", default_value_t = DEFAULT_MAX_BYTES as u64)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    max_handoff_bytes: u64,
}

impl From<Judge> for Request {
    fn from(Judge { benchmark_id, handoff_file, max_handoff_bytes }: Judge) -> Self {
        Self { id: benchmark_id, handoff: handoff_file, max_handoff_bytes }
    }
}

impl Command for Judge {
    type Report = Transfer;
    const EXAMPLE: &'static str = "transfer --benchmark-id move --handoff-file handoff.md";

    fn run(self, host: &Host, _: Output) -> Result<Transfer> {
        transfer::judge(host, &self.into())
    }
}

/// Keep a transfer's verdict, for `schedule` to go by
#[derive(clap::Args)]
pub struct Record {
    #[command(flatten)]
    transfer: Judge,
}

impl Command for Record {
    type Report = Transfer;
    const EXAMPLE: &'static str = "transfer-record --benchmark-id move --handoff-file handoff.md";

    fn run(self, host: &Host, _: Output) -> Result<Transfer> {
        transfer::record(host, &self.transfer.into())
    }
}

impl Render for Transfer {
    fn render(&self, screen: &mut Screen) {
        let (Route { from, to, task }, id) = (self.route, &self.benchmark_id);
        screen.heading(format!(
            "Transfer {id}: a {task} task from {} to {}",
            from.title(),
            to.title()
        ));
        screen.fields([
            ("Verdict", format!("{}: {}", self.verdict, self.reason.explanation())),
            ("Stayed", outcome(self.stayed)),
            ("Switched", outcome(self.switched)),
            (
                "Handoff",
                format!(
                    "{} of {} bytes",
                    number(self.handoff_bytes),
                    number(self.max_handoff_bytes)
                ),
            ),
            (
                "Recorded",
                if self.recorded { "yes, without the handoff's text" } else { "no" }.to_owned(),
            ),
        ]);
        screen.next(match self.recorded {
            true => format!("schedule --current {from} --candidate {to} --task-class {task}"),
            false => format!(
                "transfer-record --benchmark-id {id} --handoff-file {} --max-handoff-bytes {}",
                shell_word(&self.handoff_file),
                self.max_handoff_bytes
            ),
        });
    }
}
