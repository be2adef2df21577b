//! `benchmark-live run`.

use std::path::PathBuf;

use clap::value_parser;
use projections::ids::Harness;
use projections::live::{ArmName, ReadMode, TaskName};

use super::{SYNTHETIC, name, report};
use crate::cli::args::one_of;
use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Project, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::live::campaign::{self, Outcome, Pause, Request};
use crate::live::demo;
use crate::live::plan::Options;
use crate::live::processes::Interrupt;
use crate::sys::shell::shell_word;
use crate::wording::format::count;

/// Run an agent on the same tasks under each arm, and audit the result
#[derive(clap::Args)]
pub struct Args {
    /// The agent
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true)]
    harness: Option<Harness>,
    /// rtk, harnesstrim, stack, workflow, headroom or your own; the control is always run
    /// [default: each installed optimizer]
    #[arg(long, value_parser = name::<ArmName>, value_delimiter = ',')]
    arms: Option<Vec<ArmName>>,
    /// logs, json, code; or bugfix, refactor, refresh, and your own [default: logs,json,code]
    #[arg(long, value_parser = name::<TaskName>, value_delimiter = ',')]
    tasks: Option<Vec<TaskName>>,
    /// Repetitions of each task [default: the number of arms]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    reps: Option<u32>,
    /// The seed of the first repetition [default: 0]
    #[arg(long, value_name = "N")]
    seed_offset: Option<u32>,
    /// How the task's large file must be read [default: as the tasks need]
    #[arg(long, value_parser = one_of::<ReadMode>(), ignore_case = true, value_name = "MODE")]
    read_mode: Option<ReadMode>,
    /// The model [default: your configured one, with your configured effort]
    #[arg(long, value_name = "ID")]
    model: Option<String>,
    /// The reasoning effort
    #[arg(long, value_name = "LEVEL")]
    effort: Option<String>,
    /// A TOML or JSON file that adds arms, or points one at another build
    #[arg(long, value_name = "FILE")]
    arms_file: Option<PathBuf>,
    /// A TOML or JSON file with your own tasks
    #[arg(long, value_name = "FILE")]
    tasks_file: Option<PathBuf>,
    /// The time limit of each run [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    /// Start no further run once the campaign has used this many tokens
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// The campaign's folder; if that is not empty, a new one in it [default: in the state directory]
    #[arg(long, value_name = "DIR", conflicts_with = "resume")]
    out: Option<PathBuf>,
    /// Continue a paused campaign
    #[arg(long, value_name = "DIR", conflicts_with = "protocol")]
    resume: Option<PathBuf>,
    /// Run the confirmation that `freeze` wrote
    #[arg(long, value_name = "FILE")]
    protocol: Option<PathBuf>,
    /// Another program in place of the agent; the result is then synthetic
    #[arg(long, value_name = "FILE")]
    client_bin: Option<PathBuf>,
    /// Another endpoint in place of the provider; the result is then synthetic
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    /// Show the whole pipeline on a scripted model, with no account
    #[arg(long, conflicts_with_all = ["upstream", "client_bin", "resume", "protocol", "tasks_file"])]
    demo: bool,
    /// Spend the allowance; without this, the schedule is only shown
    #[arg(long)]
    yes: bool,
}

impl Command for Args {
    type Report = Outcome;
    const EXAMPLE: &'static str = "benchmark-live run --harness claude --arms rtk";
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, output: Output) -> Result<Outcome> {
        let absolute = |path: Option<PathBuf>| path.map(|path| host.cwd.join(path));
        let options = Options {
            harness: self.harness,
            arms: self.arms,
            tasks: self.tasks,
            reps: self.reps,
            seed_offset: self.seed_offset,
            read_mode: self.read_mode,
            model: self.model,
            effort: self.effort,
            timeout_seconds: self.timeout,
            client_bin: self.client_bin.map(|it| host.which(&it.to_string_lossy()).unwrap_or(it)),
            upstream: self.upstream,
            arms_file: absolute(self.arms_file),
            tasks_file: absolute(self.tasks_file),
            demo: self.demo,
        };
        let request = Request {
            options,
            out: absolute(self.out),
            resume: self.resume,
            protocol: absolute(self.protocol),
            max_tokens: self.max_tokens,
            approved: self.yes,
            quiet: output.json,
        };
        let interrupt = Interrupt::on_signals()?;
        if self.demo {
            return demo::run(host, &interrupt, request);
        }
        campaign::run(host, &interrupt, &request)
    }
}

impl Render for Outcome {
    fn render(&self, screen: &mut Screen) {
        match (&self.audit, self.paused.zip(self.dir.as_ref())) {
            (Some(audit), None) => audit.render(screen),
            (None, None) => preview(screen, self),
            (audit, Some((pause, dir))) => {
                audit.iter().for_each(|audit| report::findings(screen, audit));
                let cause = match pause {
                    Pause::UsageLimit => "Your allowance is used up",
                    Pause::TokenCap => "The campaign reached --max-tokens",
                    Pause::Interrupted => "Interrupted",
                    Pause::Error => "A run ended in an error",
                };
                screen.blank();
                screen.toned(
                    Tone::Warn,
                    format!("{cause}. Paused with {} to go.", count(self.remaining, "run")),
                );
                if !self.design.options.demo {
                    screen.next(format!("benchmark-live run --resume {} --yes", shell_word(dir)));
                }
            }
        }
    }

    fn exit(&self) -> Exit {
        Outcome::exit(self)
    }
}

fn preview(screen: &mut Screen, outcome: &Outcome) {
    let Outcome { design, provenance, remaining, .. } = outcome;
    let version = provenance.client.version.as_deref().unwrap_or("of unknown version");
    screen.heading(format!("{} of {} {version}", count(*remaining, "run"), design.harness.title()));
    let effort = provenance.effort.as_deref().unwrap_or("default");
    let arms = design.arms.iter().map(|arm| format!("{} ({})", arm.label.name, arm.label.kind));
    screen.fields([
        (
            "Model",
            format!("{}, {effort} effort, at {}", provenance.model, provenance.upstream_host),
        ),
        ("Arms", arms.collect::<Vec<_>>().join(", ")),
        ("Stage", format!("{}, read mode {}", design.stage, design.read_mode)),
        ("Time limit", format!("{} s a run", design.timeout_seconds)),
    ]);
    screen.blank();
    let row = |slots: &[projections::live::Slot]| {
        let order: Vec<_> = slots.iter().map(|slot| slot.arm.as_str()).collect();
        vec![slots[0].task.to_string(), slots[0].seed.to_string(), order.join(", ")]
    };
    let columns = [Column::Fixed("Task"), Column::Figure("Seed"), Column::Text("Order")];
    screen.table(&columns, design.schedule.chunks(design.arms.len()).map(row));
    screen.blank();
    let warnings = [
        (design.synthetic, SYNTHETIC),
        (!design.balanced, report::UNBALANCED),
        (design.arms.len() == 1, "There is only the control to run: name others with --arms."),
        (provenance.instructions.is_some(), "Your own AGENTS.md reaches the model in every arm."),
    ];
    for (_, warning) in warnings.into_iter().filter(|warning| warning.0) {
        screen.toned(Tone::Warn, warning);
    }
    screen.line(
        "Each run spends your allowance, and lets the agent run commands as you. Separate folders \
         and processes are not a sandbox. Your configuration is not changed.",
    );
    screen.blank();
    screen.line("Nothing was run. To start, repeat this command with --yes.");
}
