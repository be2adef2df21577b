//! A few days of tasks, notes and sessions in the sample project.

use chrono::TimeDelta;
use projections::work::check::Check;
use projections::work::note::NoteKind;

use crate::error::Result;
use crate::host::Host;
use crate::work::notes::{self, NewNote};
use crate::work::tasks::contract::{self, CheckOptions, Draft};
use crate::work::tasks::lifecycle::{self, StartOptions};
use crate::work::tasks::{close, steps};
use crate::work::{Workspace, sessions};

/// The sample has no `PATH`, so its one check is a command of the shell itself.
const CHECK: &str = "echo 42 passed";

const LESSON: &str = "Round once, after tax";

pub(super) fn write(host: &Host) -> Result<()> {
    let days_ago = |days| Workspace::open(&host.at(host.now() - TimeDelta::days(days)));
    let add = |workspace: &Workspace, title: &str, steps: &[&str], done_when: &str| {
        let checks = vec![Check::command("unit", CHECK)];
        let draft = Draft {
            title: Some(title.into()),
            steps: steps.iter().map(|step| (*step).into()).collect(),
            done_when: vec![done_when.into()],
            forbid: vec!["migrations/".into()],
            playbook: Some("checkpoints".into()),
            typed: checks.clone(),
            checks,
            ..Draft::default()
        };
        contract::add(workspace, draft, &CheckOptions::default(), None).map(drop)
    };
    let note =
        |workspace: &Workspace, kind, text: &str| notes::add(workspace, NewNote::new(kind, text));

    let earlier = days_ago(12)?;
    add(&earlier, "Round cart totals once", &[], "Totals match the invoice to the cent")?;
    lifecycle::start(&earlier, None, StartOptions::default())?;
    note(&earlier, NoteKind::Decision, "Prices are whole cents everywhere")?;

    note(&earlier, NoteKind::Lesson, LESSON)?;
    let lately = days_ago(6)?;
    close::done(&lately, None, None, false)?;
    fs_err::write(lately.root.join("coupons.js"), "export const coupons = [];\n")?;
    let plan = ["Parse coupon codes", "Apply them before tax", "Show the discount"];
    add(&lately, "Accept coupons at checkout", &plan, "An expired coupon is refused")?;
    lifecycle::start(&lately, None, StartOptions::default())?;
    steps::mark(&lately, None, &["1".into()], true, false)?;
    add(&lately, "Email the receipt", &[], "A paid order sends one email")?;
    note(&lately, NoteKind::Lesson, LESSON)?;
    note(&lately, NoteKind::Next, "Ask whether coupons can be combined")?;
    sessions::close(&lately, false).map(drop)
}
