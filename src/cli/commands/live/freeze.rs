//! `benchmark-live freeze`.

use std::path::PathBuf;

use projections::live::confirm::PrimaryMeasure;
use projections::live::{ArmName, CONTROL};

use super::{in_shop, name};
use crate::cli::args::{new_file, one_of};
use crate::cli::screen::Screen;
use crate::cli::{Command, Output, Project, Render};
use crate::error::Result;
use crate::host::Host;
use crate::live::freeze;
use crate::sys::shell::shell_word;
use crate::wording::format::count;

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
    #[arg(long, value_name = "FILE", value_parser = new_file())]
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
    const PROJECT: Project = Project::Refused;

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
