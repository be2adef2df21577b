//! The optimizer stack: what may be wired to what, what a check found, and the verdict on it.

mod check;
mod known;
mod review;
mod update;

pub use check::{
    Check, CheckedBy, Evidence, Level, Pair, PairState, Receipt, StackChecked, Tier, Tool,
    ToolState, WiredBy,
};
pub use known::{Channels, KNOWN, KnownTool, Role, Row, System, VersionState};
pub use review::{
    Fingerprint, Member, Review, ReviewState, StackReviewed, StackState, StackView, Verdict,
};
pub use update::{Channel, PackageUpdated, UpdateState, choose_update};
