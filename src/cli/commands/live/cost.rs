//! `benchmark-live cost`.

use std::path::PathBuf;

use super::{SYNTHETIC, in_shop};
use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Project, Render};
use crate::error::Result;
use crate::host::Host;
use crate::live::cost;
use crate::wording::format::number;
use crate::wording::live::change;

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
    const PROJECT: Project = Project::Refused;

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
