//! All integration tests, in one binary so that they link once. Those marked `#[ignore]` need the
//! real clients or a browser; `.ci/run` installs these and runs them.

mod clients;
mod handoff;
mod import;
mod ledger;
mod logs;
mod savings;
mod schemas;
mod scripted;
mod support;
mod usage;
