//! Starting and finishing the runs of a campaign. A request names the step that its page saw, and
//! the library refuses it, inside the append, unless that step is still due.

use projections::demand::TaskClass;
use projections::ids::Harness;
use projections::paired::{BenchmarkId, Candidate, Variant};
use serde::Deserialize;

use crate::budget::Reach;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::paired::report::Captured;
use crate::paired::{self, Attempts, Finish, Judge, Start};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Capture {
    benchmark_id: String,
    variant: Variant,
    step: Step,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case", rename_all_fields = "camelCase")]
#[serde(deny_unknown_fields)]
enum Step {
    Start { task: TaskClass, harness: Harness, candidate: Option<Candidate>, acknowledged: bool },
    Finish { passed: bool, attempts: u32, failed_attempts: Option<u32>, billed: bool },
    Discard {},
}

pub(super) fn benchmark_id(text: &str) -> Result<BenchmarkId> {
    text.parse().map_err(|cause| Error::usage("bad-id", format!("Bad benchmark id: {cause}.")))
}

impl Capture {
    pub fn take(self, host: &Host) -> Result<Captured> {
        let (id, variant, reach) =
            (benchmark_id(&self.benchmark_id)?, self.variant, Reach::Network);
        match self.step {
            Step::Start { acknowledged: false, .. } if variant == Variant::Optimized => {
                let message = "An optimized run needs your word that the tool is on.";
                Err(Error::usage("not-acknowledged", message).hint("Switch it on, and say so."))
            }
            Step::Start { task, harness, candidate, acknowledged } => {
                let start = Start { id, variant, task, harness, candidate, acknowledged, reach };
                paired::start(host, &start)
            }
            Step::Finish { passed, attempts, failed_attempts, billed } => {
                let attempts = Attempts { all: Some(attempts), failed: failed_attempts };
                let judge = Judge::User { passed, attempts };
                paired::finish(host, &Finish { id, variant, judge, billed, reach })
            }
            Step::Discard {} => paired::discard(host, &id, variant),
        }
    }
}
