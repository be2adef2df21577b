//! `plan`, and the text of any plan's preview.

use projections::advice::Profile;
use projections::demand::TaskClass;
use projections::ids::{Harness, Provider};

use crate::advice::native_policy::NativePolicy;
use crate::cli::args::one_of;
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::setup::proposals::agent_skill::AgentSkill;
use crate::setup::proposals::keep_history::KeepHistory;
use crate::setup::proposals::statusline::StatusLine;
use crate::setup::{self, FileDiff, Preview, Proposal};
use crate::stack::Wire;

/// Preview a change to your agents' settings; by default, wiring the installed optimizers
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("kind").multiple(true))]
pub struct Plan {
    /// Plan for this agent only
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true)]
    harness: Option<Harness>,
    /// Wire this optimizer only
    #[arg(long, value_parser = one_of::<Provider>(), ignore_case = true)]
    provider: Option<Provider>,
    /// Also add allow rules, so that rewritten commands bring no new approval prompts
    #[arg(long)]
    allow_rewritten: bool,
    /// Also make RTK's data directory writable in the agent's sandbox, so that it can keep records
    #[arg(long)]
    record_in_sandbox: bool,
    /// Install the skill that lets an agent ask token-harness for advice
    #[arg(long, group = "kind")]
    agent_skill: bool,
    /// Import usage whenever a session ends, before the agent deletes its logs
    #[arg(long, group = "kind")]
    keep_history: bool,
    /// Install the status line, which also records Claude Code's allowance
    #[arg(long, group = "kind")]
    statusline: bool,
    /// Set a lasting effort and verbosity in each agent's own settings
    #[arg(long, group = "kind")]
    native_policy: bool,
    /// The kind of work that the policy is for
    #[arg(long, value_name = "CLASS", default_value = "standard", requires = "native_policy")]
    #[arg(value_parser = one_of::<TaskClass>(), ignore_case = true)]
    task: TaskClass,
    /// How the policy weighs cost against quality
    #[arg(long, default_value = "balanced", requires = "native_policy")]
    #[arg(value_parser = one_of::<Profile>(), ignore_case = true)]
    profile: Profile,
}

impl Command for Plan {
    type Report = Preview;
    const EXAMPLE: &'static str = "plan --harness claude";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Preview> {
        let mut proposals: Vec<&dyn Proposal> = Vec::new();
        if self.agent_skill {
            proposals.push(&AgentSkill);
        }
        if self.statusline {
            proposals.push(&StatusLine);
        }
        let policy = NativePolicy { task: self.task, profile: self.profile };
        if self.native_policy {
            proposals.push(&policy);
        }
        if self.keep_history {
            proposals.push(&KeepHistory);
        }
        let Self { provider, allow_rewritten, record_in_sandbox, .. } = self;
        let wire = Wire { provider, allow_rewritten, record_in_sandbox };
        if proposals.is_empty() || wire != Wire::default() {
            proposals.insert(0, &wire);
        }
        setup::plan(host, self.harness, &proposals)
    }
}

impl Render for Preview {
    fn render(&self, screen: &mut Screen) {
        preview(screen, self);
        match &self.id {
            Some(_) if screen.host.demo => screen.next("status"),
            Some(id) => screen.next(format!("apply --plan {id} --yes")),
            None => screen.next("doctor"),
        }
    }

    fn exit(&self) -> Exit {
        Preview::exit(self)
    }
}

/// Everything that the approver of a plan should read.
pub fn preview(screen: &mut Screen, plan: &Preview) {
    match &plan.id {
        Some(id) => screen.heading(format!("Plan {id}: {}", plan.title)),
        None if plan.refused.is_empty() => screen.heading("Nothing to change"),
        None => screen.heading("Nothing could be planned"),
    }
    for it in &plan.admissions {
        let (provider, harness) = (it.provider.title(), it.harness.title());
        screen.line(format!("  {provider} for {harness}: {}. {}", it.admission, it.reason));
    }
    plan.unchanged.iter().for_each(|reason| screen.line(format!("  {reason}")));
    left_out(screen, plan);
    diffs(screen, &plan.files);
    notes(screen, plan);
    if plan.id.is_some() {
        screen.blank();
        screen.note("Nothing has changed yet. Applying uses no network; `rollback` undoes it.");
    }
}

/// The reasons are diagnostics, which follow the report.
pub fn left_out(screen: &mut Screen, plan: &Preview) {
    for refusal in &plan.refused {
        let subject = refusal.diagnostic.subject.as_deref().unwrap_or("one part");
        screen.toned(Tone::Warn, format!("  Left out: {subject} (see the warning below)"));
    }
}

pub fn notes(screen: &mut Screen, plan: &Preview) {
    if plan.id.is_some() && !plan.notes.is_empty() {
        screen.heading("What behaves differently");
        plan.notes.iter().for_each(|note| screen.bullet(note));
    }
}

pub fn diffs(screen: &mut Screen, files: &[FileDiff]) {
    for file in files {
        let link =
            file.links_to.as_ref().map(|it| format!(" (a link to {})", screen.host.tilde(it)));
        let path = screen.host.tilde(&file.path);
        screen.heading(format!("{} {path}{}", file.action, link.unwrap_or_default()));
        for line in file.diff.lines() {
            let tone = match line.as_bytes().first() {
                Some(b'+') => Tone::Good,
                Some(b'-') => Tone::Bad,
                _ => Tone::Quiet,
            };
            screen.verbatim(tone, line.replace('\t', "    "));
        }
    }
}
