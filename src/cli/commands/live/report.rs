//! `benchmark-live report`, and live results wherever they are shown.

use std::path::PathBuf;

use projections::live::confirm::Conclusion;
use projections::live::results::LiveResult;
use projections::live::summary::{ArmSummary, Group, Measures, Spread};
use projections::live::{ArmKind, Stage, Verdict};

use super::{SYNTHETIC, in_shop};
use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Project, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::live::audit::{self, Audit};
use crate::sys::shell::shell_word;
use crate::wording::format::{count, number};
use crate::wording::live::{change, claim_text, fields, title, whole};

pub(super) const UNBALANCED: &str = "Unbalanced: the repetitions are not a multiple of the arms, \
                                     so this supports no comparison.";

/// Audit a campaign from its stored artifacts, offline
#[derive(clap::Args)]
pub struct Args {
    /// The campaign's folder
    dir: PathBuf,
    /// Audit a campaign from another machine, although that runs the code in its workspaces
    #[arg(long)]
    yes: bool,
}

impl Command for Args {
    type Report = Audit;
    const EXAMPLE: &'static str = "benchmark-live report my-campaign";
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<Audit> {
        in_shop(host, |shop| audit::audit(shop, &audit::open(shop, &self.dir, self.yes)?))
    }
}

impl Render for Audit {
    fn render(&self, screen: &mut Screen) {
        findings(screen, self);
        let dir = shell_word(&self.dir);
        if self.passed {
            screen.next(format!("benchmark-live cost {dir} --rate-card list-prices"));
        } else if self.in_ledger
            && self.runs.iter().any(|it| it.original_verdict == Verdict::NotRun)
        {
            screen.next(format!("benchmark-live run --resume {dir} --yes"));
        }
    }

    fn exit(&self) -> Exit {
        Audit::exit(self)
    }
}

pub(super) fn findings(screen: &mut Screen, audit: &Audit) {
    let Audit { campaign, harness, model, stage, read_mode, .. } = audit;
    screen.heading(format!("Campaign {campaign}: {}, {model}", harness.title()));
    screen.line(format!("A {stage}, in read mode {read_mode}."));
    let warnings = [
        (audit.synthetic, SYNTHETIC),
        (!audit.balanced, UNBALANCED),
        (
            !audit.in_ledger && !audit.synthetic,
            "Your ledger does not know it, so it is no evidence.",
        ),
    ];
    for (_, warning) in warnings.into_iter().filter(|warning| warning.0) {
        screen.toned(Tone::Warn, warning);
    }
    verdicts(screen, audit);
    if audit.runs.iter().any(|it| it.finding.run.usage.is_some()) {
        means(screen, &audit.arms);
        differences(screen, &audit.arms);
        positions(screen, &audit.arms);
    }
    if let Some(claim) = &audit.claim {
        let tone = match claim.outcome {
            Conclusion::Confirmed => Tone::Good,
            Conclusion::Inconclusive => Tone::Warn,
            Conclusion::Worse | Conclusion::Invalid => Tone::Bad,
        };
        screen.heading("Claim");
        screen.toned(tone, claim_text(claim));
    }
    screen.heading("Limits");
    if *stage != Stage::Confirmation {
        screen.bullet(format!("A {stage} finds losses and guides design. It confirms no claim."));
    }
    for number in &audit.interrupted {
        screen.bullet(format!(
            "An attempt at run {number} was interrupted and set aside. It may have warmed a cache."
        ));
    }
    audit.limits.iter().for_each(|limit| screen.bullet(limit));
    screen.blank();
    screen.note(format!("Artifacts: {}", screen.host.tilde(&audit.dir)));
}

fn verdicts(screen: &mut Screen, audit: &Audit) {
    let with = |verdict| audit.runs.iter().filter(|it| it.finding.run.verdict == verdict).count();
    let tally = format!(
        "{} of {} passed and reconciled",
        with(Verdict::Pass),
        count(audit.runs.len(), "run")
    );
    let unrun =
        Some(with(Verdict::NotRun)).filter(|it| *it > 0).map(|it| format!(", {it} not run"));
    match audit.passed {
        true => screen.toned(Tone::Good, format!("Audit passed: {tally}.")),
        false => {
            screen.toned(Tone::Bad, format!("Audit FAILED: {tally}{}.", unrun.unwrap_or_default()))
        }
    }
    audit.problems.iter().for_each(|problem| screen.bullet(problem));
    for checked in &audit.runs {
        let (finding, run) = (&checked.finding, &checked.finding.run);
        let mut notes = finding.reasons.clone();
        if finding.extra_requests > 0 {
            notes.push(format!("its proxy added {}", count(finding.extra_requests, "request")));
        }
        if screen.verbose {
            notes.extend(finding.tools.iter().map(|(tool, calls)| format!("{tool} x{calls}")));
        }
        if run.verdict != Verdict::NotRun && !notes.is_empty() {
            let was = Some(checked.original_verdict).filter(|was| *was != run.verdict);
            let was = was.map(|was| format!(" (was {was})")).unwrap_or_default();
            let place = format!("Run {}, {}, {}", run.slot.number, run.slot.task, run.slot.arm);
            screen.bullet(format!("{place}: {}{was}: {}", run.verdict, notes.join("; ")));
        }
    }
}

fn signed(value: f64) -> String {
    format!("{}{}", if value.round() > 0.0 { "+" } else { "" }, whole(value))
}

/// Each arm, and under it each of its tasks if there are several.
fn groups(arms: &[ArmSummary]) -> impl Iterator<Item = (String, &Group)> {
    arms.iter().flat_map(|arm| {
        let tasks = arm.tasks.iter().filter(|_| arm.tasks.len() > 1);
        let tasks = tasks.map(|it| (format!("  {}", it.task), &it.group));
        [(arm.label.name.to_string(), &arm.overall)].into_iter().chain(tasks)
    })
}

fn table(screen: &mut Screen, figures: &[&str], rows: impl Iterator<Item = Vec<String>>) {
    let columns =
        [Column::Fixed("")].into_iter().chain(figures.iter().map(|it| Column::Figure(it)));
    screen.table(&columns.collect::<Vec<_>>(), rows);
}

fn means(screen: &mut Screen, arms: &[ArmSummary]) {
    screen.heading("Mean of the runs that passed");
    let cells = |it: Measures<f64>| {
        let tokens =
            [it.input, it.cache_read, it.cache_write, it.total_input, it.output].map(whole);
        let rest =
            [format!("{:.1}", it.requests), format!("{:.0}/{:.0}", it.agent_seconds, it.seconds)];
        [&tokens[..], &rest].concat()
    };
    let row = |(name, group): (String, &Group)| {
        let figures = group.mean.map_or(vec!["-".to_owned(); 7], cells);
        [vec![name, format!("{}/{}", group.passes, group.attempts)], figures].concat()
    };
    let figures = ["Pass", "Uncached", "Read", "Written", "Input", "Output", "Calls", "Secs"];
    table(screen, &figures, groups(arms).map(row));
    screen.note("Input is uncached, cache reads and cache writes. Seconds: the agent's/in all.");
    for ArmSummary { label, overall, .. } in arms {
        let name = &label.name;
        if overall.not_exercised > 0 {
            screen.note(format!(
                "{name} was not exercised in {}.",
                count(overall.not_exercised, "run")
            ));
        }
        if overall.failed_tokens > 0 {
            let tokens = number(overall.failed_tokens);
            screen.toned(
                Tone::Warn,
                format!("{name} used {tokens} more tokens in runs that did not pass."),
            );
        }
    }
}

fn differences(screen: &mut Screen, arms: &[ArmSummary]) {
    let row = |(name, group): (String, &Group)| {
        let it: Measures<Spread> = group.difference?;
        let means = [it.input, it.cache_read, it.cache_write, it.output, it.total]
            .map(|it| signed(it.mean));
        let rest = [it.total.sd.map_or("-".to_owned(), whole), change(group.percent)];
        Some([&[name, group.pair_count.to_string()], &means[..], &rest].concat())
    };
    for kind in [ArmKind::Setup, ArmKind::ProxyOnly, ArmKind::Product] {
        let compared = arms.iter().filter(|arm| arm.label.kind == kind && !arm.pairs.is_empty());
        let compared: Vec<_> = compared.cloned().collect();
        if !compared.is_empty() {
            screen.heading(format!("Paired difference from control ({kind}); + is a loss"));
            let figures =
                ["Pairs", "Uncached", "Read", "Written", "Output", "Total", "SD", "Change"];
            table(screen, &figures, groups(&compared).filter_map(row));
        }
    }
}

fn positions(screen: &mut Screen, arms: &[ArmSummary]) {
    screen.heading("Mean tokens by position, with cache reads in brackets");
    let headings: Vec<_> = (1..=arms.len()).map(|position| format!("#{position}")).collect();
    let row = |arm: &ArmSummary| {
        let cell = |position| {
            let mean = arm
                .positions
                .iter()
                .find(|it| it.position == position)
                .and_then(|it| it.group.mean);
            mean.map_or("-".to_owned(), |it| {
                format!("{} ({})", whole(it.total), whole(it.cache_read))
            })
        };
        [arm.label.name.to_string()].into_iter().chain((0..arms.len() as u32).map(cell)).collect()
    };
    table(screen, &headings.iter().map(String::as_str).collect::<Vec<_>>(), arms.iter().map(row));
}

pub fn results(screen: &mut Screen, results: &[LiveResult]) {
    for result in results {
        screen.heading(title(result));
        screen.fields(fields(result));
    }
}
