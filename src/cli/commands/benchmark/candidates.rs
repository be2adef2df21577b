//! `candidates`.

use projections::ids::Harness;
use projections::paired::campaign::CampaignView;
use projections::paired::gates::Gates;
use schemars::JsonSchema;
use serde::Serialize;

use super::{matrix, sections};
use crate::cli::args::one_of;
use crate::cli::screen::{Column, Screen};
use crate::cli::{Command, Output, Render};
use crate::error::Result;
use crate::host::Host;
use crate::paired::cards::{self, Card, Cards};
use crate::paired::first_campaign;
use crate::wording;

/// Experimental tools, with their licences and what is proven about each
#[derive(clap::Args)]
pub struct List {
    /// Only this agent's campaigns and commands
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true)]
    harness: Option<Harness>,
    /// Put the campaigns side by side, in a fixed order; changes nothing
    #[arg(long)]
    compare: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Shown {
    Cards(Cards),
    Comparison { campaigns: Vec<CampaignView> },
}

impl Command for List {
    type Report = Shown;
    const EXAMPLE: &'static str = "candidates --compare";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Shown> {
        Ok(match self.compare {
            true => Shown::Comparison { campaigns: cards::compare(host, self.harness)? },
            false => Shown::Cards(cards::cards(host, self.harness)?),
        })
    }
}

impl Render for Shown {
    fn render(&self, screen: &mut Screen) {
        match self {
            Self::Cards(cards) => all_cards(screen, cards),
            Self::Comparison { campaigns } if campaigns.is_empty() => {
                screen.line("There is no campaign to compare yet.");
                screen.next("candidates");
            }
            Self::Comparison { campaigns } => {
                campaigns.iter().for_each(|campaign| sections::campaign(screen, campaign));
                screen.blank();
                screen
                    .note("The order is fixed and ranks nothing: each campaign had its own tasks.");
                let running = campaigns.iter().find(|campaign| campaign.next.is_some());
                screen.next(matrix::command(running.map(|it| it.benchmark_id.as_str())));
            }
        }
    }
}

fn all_cards(screen: &mut Screen, Cards { reviewed_on, harness, candidates }: &Cards) {
    candidates.iter().for_each(|it| card(screen, it));
    screen.blank();
    screen.note(format!(
        "Reviewed on {reviewed_on}. token-harness never runs these commands. --verbose lists every gate."
    ));
    let running =
        candidates.iter().filter_map(|it| it.campaign.as_ref()).find(|it| it.next.is_some());
    let untried = candidates.iter().find(|it| it.installed == Some(true) && it.campaign.is_none());
    screen.next(match (running, untried) {
        (Some(campaign), _) => matrix::command(Some(&campaign.benchmark_id)),
        (None, None) if candidates.iter().any(|it| it.campaign.is_some()) => {
            "candidates --compare".to_owned()
        }
        (None, _) => first_campaign(&screen.host, untried.map(|it| it.candidate), *harness),
    });
}

fn card(screen: &mut Screen, card: &Card) {
    let state = match (card.installed, &card.version) {
        (_, Some(version)) => version,
        (Some(true), None) => "installed",
        _ => "not installed",
    };
    screen.heading(format!("{} ({state})", card.title));
    screen.line(format!("  {}.", card.purpose));
    let mut fields =
        vec![("Licence", card.licence.to_owned()), ("Install", card.install.to_owned())];
    let labels = ["Activate"].into_iter().chain(std::iter::repeat(""));
    fields.extend(labels.zip(card.activate.iter().cloned()));
    if let Some(campaign) = &card.campaign {
        fields.push((
            "Campaign",
            format!("{} on {}", campaign.benchmark_id, campaign.harness.title()),
        ));
        fields.push(("Signal", wording::paired::signal(&campaign.assessment)));
        fields.push(("Saving", wording::paired::saving(&campaign.assessment)));
    }
    fields.push(("Gates", wording::paired::gates(&card.gates)));
    screen.fields(fields);
    if screen.verbose {
        gate_table(screen, &card.gates);
    }
}

pub fn gate_table(screen: &mut Screen, gates: &Gates) {
    let rows = gates
        .all
        .iter()
        .map(|it| vec![format!("  {}", it.gate.title()), it.state.to_string(), it.reason.clone()]);
    screen.blank();
    screen.table(&[Column::Fixed("  Gate"), Column::Fixed("State"), Column::Text("Why")], rows);
}
