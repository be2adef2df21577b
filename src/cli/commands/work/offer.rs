//! Offering to apply the plan that a command has made.

use std::io::{IsTerminal, Write};

use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::commands::apply;
use crate::cli::screen::Screen;
use crate::cli::{Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::setup::{self, Applied, Preview};
use crate::work::text::t;

/// A plan, and what became of it if the user was asked.
#[derive(Serialize, JsonSchema)]
pub struct Offered<P> {
    #[serde(flatten)]
    plan: P,
    #[serde(skip)]
    answer: Option<Option<Applied>>,
}

impl<P: Render + AsRef<Preview>> Offered<P> {
    /// At a terminal, shows the plan and offers to apply it.
    pub fn new(host: &Host, output: Output, plan: P) -> Result<Self> {
        let is_attended =
            std::io::stdin().is_terminal() && std::io::stdout().is_terminal() && !output.json;
        let Some(id) = plan.as_ref().id.as_ref().filter(|_| is_attended) else {
            return Ok(Self { plan, answer: None });
        };
        let mut screen = Screen::new(host, output.verbose);
        plan.render(&mut screen);
        screen.print()?;
        write!(std::io::stdout(), "\n{} [y/N] ", t!("offer-apply"))?;
        std::io::stdout().flush()?;
        let reply = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
        let agreed = ["y", "yes"].contains(&reply.trim().to_lowercase().as_str());
        let answer = Some(agreed.then(|| setup::apply(host, id, true)).transpose()?);
        Ok(Self { plan, answer })
    }
}

impl<P: Render> Render for Offered<P> {
    fn render(&self, screen: &mut Screen) {
        match &self.answer {
            None => self.plan.render(screen),
            Some(None) => screen.line(t!("offer-declined")),
            Some(Some(applied)) => {
                apply::outcome(screen, applied);
                screen.next("up");
            }
        }
    }

    fn exit(&self) -> Exit {
        self.answer.iter().flatten().next().map_or(self.plan.exit(), Applied::exit)
    }
}

impl AsRef<Preview> for Preview {
    fn as_ref(&self) -> &Preview {
        self
    }
}
