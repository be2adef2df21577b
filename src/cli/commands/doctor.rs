//! `doctor`.

use projections::stack::{Check, Role, StackView, Tool, VersionState};
use schemars::JsonSchema;
use serde::Serialize;

use super::checks;
use crate::cli::args::OnlyArgs;
use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::{checkup, stack};

/// Find your agents and optimizers, and what is wrong with them
#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    only: OnlyArgs,
}

#[derive(Serialize, JsonSchema)]
pub struct Diagnosis {
    #[serde(flatten)]
    stack: StackView,
    /// Every failure and warning, each with its fix.
    problems: Vec<Check>,
    /// Null for a release archive or a build in place.
    installation: Option<stack::Installation>,
}

impl Command for Doctor {
    type Report = Diagnosis;
    const EXAMPLE: &'static str = "doctor";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Diagnosis> {
        let stack = checkup::doctor(host, self.only.into())?;
        let installation = std::env::current_exe().ok().and_then(|it| stack::Installation::of(&it));
        Ok(Diagnosis { problems: stack.check.problems(), stack, installation })
    }
}

impl Render for Diagnosis {
    fn render(&self, screen: &mut Screen) {
        let mut rows = Vec::new();
        for (role, heading) in [
            (Role::Harness, "Agents"),
            (Role::Provider, "Optimizers"),
            (Role::Candidate, "Experimental"),
            (Role::Companion, "Companions"),
        ] {
            let tools = self.stack.check.tools.iter().filter(|tool| tool.role == role);
            rows.push(vec![heading.to_owned()]);
            rows.extend(tools.map(|tool| self.row(screen, tool)));
        }
        screen.table(
            &[Column::Fixed(""), Column::Fixed(""), Column::Fixed(""), Column::Text("")],
            rows,
        );
        if let Some(stack::Installation { channel, update }) = &self.installation {
            screen.heading(format!(
                "token-harness {} was installed with {channel}",
                env!("CARGO_PKG_VERSION")
            ));
            screen.verbatim(Tone::Plain, format!("  Update: {update}"));
        }
        let is_remark = |it: &&Check| it.code.starts_with("workflow-") && !it.is_problem();
        let remarks: Vec<_> = self.stack.check.checks.iter().filter(is_remark).collect();
        if !remarks.is_empty() {
            screen.heading("Workflow");
            remarks.into_iter().for_each(|remark| checks::line(screen, remark));
        }
        let mut agents = self.stack.check.tools.iter().filter(|tool| tool.role == Role::Harness);
        if self.problems.is_empty() && agents.all(|agent| agent.path.is_none()) {
            screen.blank();
            screen.line("No agent is on PATH. Install one with its command above.");
        } else if self.problems.is_empty() {
            screen.blank();
            screen.toned(Tone::Good, "No problems found.");
        } else {
            screen.heading("Problems");
            self.problems.iter().for_each(|problem| checks::line(screen, problem));
        }
        screen.next(checks::next(&self.stack, "verify"));
    }

    fn exit(&self) -> Exit {
        checks::exit(&self.stack)
    }
}

impl Diagnosis {
    fn row(&self, screen: &Screen, tool: &Tool) -> Vec<String> {
        let partners =
            self.stack.check.pairs.iter().filter(|pair| pair.is_wired()).filter_map(|it| {
                let provider = (tool.id == it.harness.to_string()).then(|| it.provider.title());
                provider.or((tool.id == it.provider.to_string()).then(|| it.harness.title()))
            });
        let partners: Vec<_> = partners.collect();
        let details = [
            tool.install.clone(),
            (!partners.is_empty()).then(|| format!("with {}", partners.join(" and "))),
            (tool.version_state == Some(VersionState::UnknownNewer))
                .then(|| "newer than reviewed".to_owned()),
            tool.path.as_ref().filter(|_| screen.verbose).map(|path| screen.host.tilde(path)),
        ];
        vec![
            format!("  {}", tool.title),
            tool.version.as_ref().map(ToString::to_string).unwrap_or_default(),
            tool.state.to_string(),
            details.into_iter().flatten().collect::<Vec<_>>().join("; "),
        ]
    }
}
