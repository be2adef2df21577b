//! All integration tests, in one binary so that they link once. Those marked `#[ignore]` need the
//! real clients or a browser; `.ci/run` installs these and runs them.

#[cfg(unix)]
mod abuse;
mod app;
mod budget;
mod bundle;
mod clients;
mod command_line;
mod context;
#[cfg(unix)]
mod docs;
mod handoff;
mod import;
mod insights;
mod layers;
mod ledger;
mod live;
mod logs;
mod manuals;
mod mcp;
mod outside;
#[cfg(unix)]
mod paired;
mod policy;
mod releases;
mod savings;
mod schemas;
mod scripted;
#[cfg(unix)]
mod setup;
#[cfg(unix)]
mod stack;
#[cfg(unix)]
mod stack_clients;
#[cfg(unix)]
mod stand_ins;
mod statusline;
mod support;
#[cfg(unix)]
mod update;
mod usage;
mod work;
