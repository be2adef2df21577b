//! What optimizers cut from tool output, and how much of that the model could have read.

mod credit;
mod event;
mod fold;
mod report;

pub use credit::{Attribution, Exclusion, Timeline, calls_tools_directly};
pub use event::{
    Baseline, Delivery, Reduction, ReductionRun, ReductionsImported, Unit, VersionObserved,
    WiringObserved,
};
pub use fold::{Limits, ReductionFold};
pub use report::{
    Class, Excluded, HarnessSavings, Judged, ProviderSavings, Query, Savings, savings, trace,
};
