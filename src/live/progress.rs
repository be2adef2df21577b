//! How far a campaign has come: a bar on a terminal, and a line for each run anywhere.

use std::io::Write;
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use projections::live::{Slot, Verdict};

pub(super) struct Progress {
    bar: ProgressBar,
    runs: usize,
    quiet: bool,
}

impl Progress {
    pub fn new(runs: usize, quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(runs as u64) };
        let style = ProgressStyle::with_template("{bar:20} {elapsed_precise} {wide_msg}");
        bar.set_style(style.expect("the template is valid"));
        bar.enable_steady_tick(Duration::from_millis(250));
        Self { bar, runs, quiet }
    }

    pub fn show(&self, slot: &Slot, tokens: u64) {
        let Slot { number, task, arm, .. } = slot;
        self.bar.set_position(u64::from(*number) - 1);
        self.bar.set_message(format!(
            "{} tokens, run {number}/{}: {task}, {arm}",
            HumanCount(tokens),
            self.runs
        ));
    }

    pub fn done(&self, slot: &Slot, verdict: Verdict, tokens: u64) {
        let Slot { number, task, arm, .. } = slot;
        let (seconds, tokens) = (self.bar.elapsed().as_secs(), HumanCount(tokens));
        let line = format!(
            "{number:>3}/{} {task:<10} {arm:<12} {verdict:<7} so far {seconds} s, {tokens} tokens",
            self.runs
        );
        if !self.quiet {
            // Progress that cannot be shown must not stop the campaign.
            let _ = self.bar.suspend(|| writeln!(std::io::stderr(), "{line}"));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
