//! `update`.

use projections::ids::Provider;
use projections::setup::Outcome;
use projections::stack::UpdateState;

use crate::cli::args::one_of;
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Project, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::stack::update::{self, Updates};

/// Move installed optimizers to their newest reviewed version (uses the network)
#[derive(clap::Args)]
pub struct Update {
    /// Only this optimizer
    #[arg(long, value_parser = one_of::<Provider>(), ignore_case = true)]
    provider: Option<Provider>,
    /// Approve the change; without this, it is only shown
    #[arg(long)]
    yes: bool,
}

impl Command for Update {
    type Report = Updates;
    const EXAMPLE: &'static str = "update --provider rtk --yes";
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<Updates> {
        update::update(host, self.provider, self.yes)
    }
}

impl Render for Updates {
    fn render(&self, screen: &mut Screen) {
        for it in &self.providers {
            let installed = it.installed.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
            let (tone, text) = summary(it);
            screen.toned(tone, format!("{}{installed}: {text}", it.provider.title()));
            if let (Some(detail), None) = (&it.detail, it.outcome) {
                screen.line(format!("  {detail}"));
            }
        }
        let only = match &self.providers[..] {
            [only] => format!(" --provider {}", only.provider),
            _ => String::new(),
        };
        match Updates::exit(self) {
            Exit::NeedsApproval => screen.next(format!("update{only} --yes")),
            _ => screen.next("verify"),
        }
    }

    fn exit(&self) -> Exit {
        Updates::exit(self)
    }
}

fn summary(update: &update::Update) -> (Tone, String) {
    let target = update.target.as_ref().map(ToString::to_string).unwrap_or_default();
    let plain = |text: &str| (Tone::Plain, text.to_owned());
    match (update.outcome, update.state) {
        (Some(Outcome::Committed), _) => (Tone::Good, format!("updated to {target} and verified")),
        (Some(Outcome::RolledBack), _) => {
            (Tone::Warn, format!("{target} failed; this version is in place"))
        }
        (Some(Outcome::Dirty), _) => (Tone::Bad, format!("{target} failed, and so did restoring")),
        (_, UpdateState::Upgradable) => (Tone::Good, format!("can be updated to {target}")),
        (_, UpdateState::Blocked) => {
            plain(&format!("{target} is not reviewed, so it is held back"))
        }
        (_, UpdateState::Current) => plain("current"),
        (_, UpdateState::Unavailable) => (Tone::Warn, "its channel did not answer".to_owned()),
        (_, UpdateState::NotInstalled) => plain("not installed"),
        (_, UpdateState::NoChannel) => {
            plain("no known channel; update it the way you installed it")
        }
    }
}
