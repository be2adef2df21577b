//! The sample's live benchmark: RTK beside the control, on three tasks.

use chrono::TimeDelta;
use projections::ids::{Harness, Provider};
use projections::live::{
    ArmKind, ArmLabel, CONTROL, CampaignAudited, ReadMode, Run, Slot, Stage, Verdict, schedule,
};
use projections::usage::Tokens;

use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;

const MODEL: &str = "claude-sonnet-4-6";
/// Each task's tokens in thousands, by repetition: the control's, then RTK's.
const TASKS: [(&str, [[u64; 2]; 2]); 3] = [
    ("logs", [[184, 141], [197, 158]]),
    ("bugfix", [[122, 116], [109, 121]]),
    ("refactor", [[236, 229], [251, 238]]),
];

pub(super) fn write(host: &Host) -> Result<()> {
    let arms = vec![
        ArmLabel { name: CONTROL.into(), kind: ArmKind::Control, providers: Vec::new() },
        ArmLabel { name: "rtk".into(), kind: ArmKind::Setup, providers: vec![Provider::Rtk] },
    ];
    let names: Vec<_> = arms.iter().map(|arm| arm.name.clone()).collect();
    let runs = TASKS.iter().flat_map(|(task, totals)| {
        schedule(&[(*task).into()], &names, 2, 0).into_iter().map(|slot| run(slot, totals))
    });
    Ledger::open(&host.at(host.now() - TimeDelta::days(9)))?.append(&CampaignAudited {
        campaign: "sample".into(),
        harness: Harness::Claude,
        model: MODEL.into(),
        synthetic: false,
        stage: Stage::Screen,
        read_mode: ReadMode::Natural,
        balanced: true,
        passed: true,
        runs: runs.collect(),
        arms,
        claim: None,
    })?;
    Ok(())
}

fn run(slot: Slot, totals: &[[u64; 2]; 2]) -> Run {
    let thousands = totals[slot.seed as usize][usize::from(slot.arm.as_str() != CONTROL)];
    let tokens = Tokens {
        input: 180 * thousands,
        cache_read: 800 * thousands,
        output: 20 * thousands,
        ..Tokens::default()
    };
    let usage = Some([(MODEL.into(), tokens)].into());
    Run { usage, requests: 9, ..Run::without_result(slot, Verdict::Pass) }
}
