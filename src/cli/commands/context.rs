//! `context`.

use projections::context::{InstructionFile, Instructions, Setting};
use projections::ids::Harness;

use crate::cli::args::one_of;
use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::context::{self, Carried, ContextReport, Coverage, origin};
use crate::error::Result;
use crate::host::Host;
use crate::wording::format::{count, number};

/// Show what each agent loads into a session here: settings, instructions, skills, MCP
#[derive(clap::Args)]
pub struct Show {
    /// Only this agent
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true)]
    harness: Option<Harness>,
}

impl Command for Show {
    type Report = ContextReport;
    const EXAMPLE: &'static str = "context --harness claude";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<ContextReport> {
        context::report(host, self.harness)
    }
}

impl Render for ContextReport {
    fn render(&self, screen: &mut Screen) {
        for it in &self.harnesses {
            let name = it.harness.title();
            let Some(carried) = &it.carried else {
                screen.heading(format!("{name}: not installed"));
                continue;
            };
            screen.heading(format!("{name}: {} context pressure", it.pressure));
            carried.load.causes().iter().for_each(|cause| screen.bullet(cause));
            if it.state == Coverage::Partial {
                screen.toned(Tone::Warn, "  A file could not be used (see the warning below).");
            }
            summary(screen, carried);
            instructions(screen, &carried.instructions);
        }
        let mut carried = self.harnesses.iter().filter_map(|it| it.carried.as_ref());
        let has_broken = carried.any(|it| it.mcp.broken().next().is_some());
        screen.next(match self.harnesses.iter().all(|it| it.carried.is_none()) {
            true => "context --demo",
            false if has_broken => "mcp",
            false => "optimize",
        });
    }
}

/// A value and what sets it.
pub fn setting(host: &Host, setting: &Setting) -> String {
    let value = setting.value.as_deref().unwrap_or("chosen when a session starts");
    format!("{value} ({})", origin(host, setting))
}

fn summary(screen: &mut Screen, carried: &Carried) {
    let host = screen.host.clone();
    let settings = [("Model", &carried.model), ("Effort", &carried.effort)];
    let settings = settings.into_iter().chain(carried.verbosity.iter().map(|it| ("Verbosity", it)));
    let mut fields: Vec<_> = settings.map(|(name, it)| (name, setting(&host, it))).collect();
    let names: Vec<_> = carried.skills.iter().map(|skill| skill.name.as_str()).collect();
    let listed = screen.verbose || names.len() <= 8;
    fields.push(match names.len() {
        0 => ("Skills", "none of your own".to_owned()),
        _ if listed => ("Skills", names.join(", ")),
        many => ("Skills", format!("{many} (--verbose names them)")),
    });
    fields.push(("MCP", super::mcp::totals(&carried.mcp)));
    let Instructions { files, budget_bytes, .. } = &carried.instructions;
    let share = carried.load.budget_percent.zip(*budget_bytes).filter(|(used, _)| *used > 0);
    let share = share.map(|(used, of)| format!("; {used}% of the {}-byte budget", number(of)));
    let bytes = count(carried.instructions.loaded_bytes(), "byte");
    let loaded = format!("{bytes} in {}{}", count(files.len(), "file"), share.unwrap_or_default());
    fields.push(("Instructions", loaded));
    fields.extend(carried.workflow.as_ref().map(|it| {
        let (always, brief) = (number(it.always_on_bytes as u64), number(it.brief_bytes as u64));
        ("Workflow", format!("{always} bytes always, and a brief of {brief} at each start"))
    }));
    screen.fields(fields);
}

fn instructions(screen: &mut Screen, instructions: &Instructions) {
    let host = screen.host.clone();
    let row = |file: &InstructionFile| {
        let remark = match &file.imported_by {
            _ if file.truncated => format!(" (cut from {})", count(file.bytes, "byte")),
            Some(_) => " (imported)".to_owned(),
            None => String::new(),
        };
        vec![format!("    {}", number(file.loaded_bytes)), host.tilde(&file.path) + &remark]
    };
    if !instructions.files.is_empty() {
        screen.table(&[Column::Figure(""), Column::Text("")], instructions.files.iter().map(row));
    }
    for file in &instructions.ignored {
        screen.note(format!("    Not loaded: {} ({})", host.tilde(&file.path), file.reason));
    }
}
