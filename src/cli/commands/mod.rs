//! The table of commands. Each has its flags and its text in a module here.

use super::registry::{Entry, Group};

mod apply;
mod benchmark;
mod budget;
mod bundle;
mod checks;
mod context;
mod doctor;
mod evidence;
mod export;
mod handoff;
mod history;
mod insights;
mod live;
mod log;
mod log_upkeep;
mod manuals;
mod mcp;
mod optimize;
mod plan;
mod savings;
mod schedule;
mod schema;
mod stack_review;
mod status;
mod statusline;
mod sync;
mod transfer;
mod ui;
mod undo;
mod update;
mod verify;
mod work;

/// What the bare program runs.
pub const DEFAULT: &str = "ui";

/// In the order of `--help`. A name with spaces is a subcommand.
#[rustfmt::skip]
pub const COMMANDS: &[Entry] = &[
    Entry::of::<ui::Args>("ui", Group::Everyday),
    Entry::of::<doctor::Doctor>("doctor", Group::Everyday),
    Entry::of::<status::Status>("status", Group::Everyday),
    Entry::of::<savings::Args>("savings", Group::Everyday),
    Entry::of::<history::Args>("history", Group::Everyday),
    Entry::of::<insights::Args>("insights", Group::Everyday),
    Entry::of::<budget::Show>("budget", Group::Everyday),

    Entry::of::<plan::Plan>("plan", Group::Setup),
    Entry::of::<apply::Apply>("apply", Group::Setup),
    Entry::of::<verify::Verify>("verify", Group::Setup),
    Entry::of::<stack_review::StackReview>("stack-review", Group::Setup),
    Entry::of::<update::Update>("update", Group::Setup),
    Entry::of::<undo::Rollback>("rollback", Group::Setup),
    Entry::of::<undo::Uninstall>("uninstall", Group::Setup),

    Entry::of::<optimize::Advise>("optimize", Group::Advice),
    Entry::of::<context::Show>("context", Group::Advice),
    Entry::of::<mcp::Mcp>("mcp", Group::Advice),
    Entry::of::<schedule::Advise>("schedule", Group::Advice),

    Entry::of::<benchmark::candidates::List>("candidates", Group::Compare),
    Entry::of::<benchmark::matrix::Show>("benchmark-matrix", Group::Compare),
    Entry::of::<benchmark::capture::Start>("benchmark-start", Group::Compare),
    Entry::of::<benchmark::capture::Finish>("benchmark-finish", Group::Compare),
    Entry::of::<benchmark::pair::Show>("benchmark", Group::Compare),
    Entry::of::<transfer::Judge>("transfer", Group::Compare),
    Entry::of::<transfer::Record>("transfer-record", Group::Compare),
    Entry::of::<live::run::Args>("benchmark-live run", Group::Compare),
    Entry::of::<live::report::Args>("benchmark-live report", Group::Compare),
    Entry::of::<live::cost::Cost>("benchmark-live cost", Group::Compare),
    Entry::of::<live::freeze::Freeze>("benchmark-live freeze", Group::Compare),
    Entry::of::<live::overhead::Overhead>("benchmark-live overhead", Group::Compare),

    Entry::of::<work::project::Init>("init", Group::Work),
    Entry::of::<work::project::Ready>("up", Group::Work),
    Entry::of::<work::project::Get>("config get", Group::Work),
    Entry::of::<work::project::Set>("config set", Group::Work),
    Entry::of::<work::project::Unset>("config unset", Group::Work),
    Entry::of::<work::contract::Add>("task add", Group::Work),
    Entry::of::<work::contract::Edit>("task edit", Group::Work),
    Entry::of::<work::task::List>("task list", Group::Work),
    Entry::of::<work::task::Show>("task show", Group::Work),
    Entry::of::<work::task::Start>("task start", Group::Work),
    Entry::of::<work::step::Add>("task step add", Group::Work),
    Entry::of::<work::step::Tick>("task step done", Group::Work),
    Entry::of::<work::step::Undo>("task step undo", Group::Work),
    Entry::of::<work::step::Propose>("task step sync", Group::Work),
    Entry::of::<work::task::Check>("task check", Group::Work),
    Entry::of::<work::task::Finish>("task done", Group::Work),
    Entry::of::<work::task::Block>("task block", Group::Work),
    Entry::of::<work::task::Unblock>("task unblock", Group::Work),
    Entry::of::<work::task::Abandon>("task drop", Group::Work),
    Entry::of::<work::task::Archive>("task archive", Group::Work),
    Entry::of::<work::note::Add>("note add", Group::Work),
    Entry::of::<work::note::List>("note list", Group::Work),
    Entry::of::<work::note::Show>("note show", Group::Work),
    Entry::of::<work::note::Remove>("note rm", Group::Work),
    Entry::of::<work::note::Keep>("note keep", Group::Work),
    Entry::of::<work::note::Reject>("note reject", Group::Work),
    Entry::of::<work::playbook::List>("playbook list", Group::Work),
    Entry::of::<work::playbook::Show>("playbook show", Group::Work),
    Entry::of::<work::playbook::Pick>("playbook pick", Group::Work),
    Entry::of::<work::playbook::Save>("playbook save", Group::Work),
    Entry::of::<work::playbook::Retire>("playbook retire", Group::Work),
    Entry::of::<work::playbook::Assess>("playbook review", Group::Work),
    Entry::of::<work::delegate::Show>("delegate", Group::Work),
    Entry::of::<work::delegate::Plan>("delegate plan", Group::Work),
    Entry::of::<work::delegate::ListRules>("delegate rules", Group::Work),
    Entry::of::<work::delegate::Start>("delegate start", Group::Work),
    Entry::of::<work::delegate::Finish>("delegate finish", Group::Work),
    Entry::of::<work::delegate::Reset>("delegate reset", Group::Work),
    Entry::of::<work::reading::Files>("files", Group::Work),
    Entry::of::<work::reading::Digest>("digest", Group::Work),
    Entry::of::<work::e2e::Install>("e2e install", Group::Work),
    Entry::of::<work::e2e::New>("e2e new", Group::Work),
    Entry::of::<work::e2e::Run>("e2e run", Group::Work),
    Entry::of::<work::e2e::Mcp>("e2e mcp", Group::Work),
    Entry::of::<work::session::Show>("session", Group::Work),
    Entry::of::<work::session::Show>("session show", Group::Work),
    Entry::of::<work::session::List>("session list", Group::Work),
    Entry::of::<work::session::New>("session new", Group::Work),
    Entry::of::<work::session::Close>("session close", Group::Work),
    Entry::of::<work::hook::Guard>("guard", Group::Work),
    Entry::of::<handoff::Write>("handoff", Group::Work),

    Entry::of::<savings::Metrics>("metrics", Group::Evidence),
    Entry::of::<sync::Args>("sync", Group::Evidence),
    Entry::of::<log::List>("log", Group::Evidence),
    Entry::of::<log::Show>("log show", Group::Evidence),
    Entry::of::<log_upkeep::Verify>("log verify", Group::Evidence),
    Entry::of::<log::Export>("log export", Group::Evidence),
    Entry::of::<log_upkeep::Rebuild>("log rebuild", Group::Evidence),
    Entry::of::<log_upkeep::Sign>("log checkpoint", Group::Evidence),
    Entry::of::<log_upkeep::Recover>("log recover", Group::Evidence),
    Entry::of::<log_upkeep::NewOrigin>("log new-origin", Group::Evidence),
    Entry::of::<bundle::export::Export>("bundle export", Group::Evidence),
    Entry::of::<bundle::verify::Verify>("bundle verify", Group::Evidence),
    Entry::of::<bundle::show::Show>("bundle show", Group::Evidence),
    Entry::of::<bundle::import::Import>("bundle import", Group::Evidence),
    Entry::of::<bundle::import::Forget>("bundle forget", Group::Evidence),
    Entry::of::<export::Args>("export", Group::Evidence),
    Entry::of::<schema::List>("schema list", Group::Evidence),
    Entry::of::<schema::Show>("schema show", Group::Evidence),

    Entry::of::<manuals::Completions>("completions", Group::Plumbing),
    Entry::of::<manuals::Man>("man", Group::Plumbing),
    Entry::of::<statusline::Print>("statusline", Group::Plumbing),
    Entry::of::<sync::SyncLater>("sync-later", Group::Plumbing),
    Entry::of::<work::hook::Hook>("hook", Group::Plumbing),
    Entry::of::<live::helper::Helper>("live-helper", Group::Plumbing),
];

/// The help of each word that only introduces subcommands.
#[rustfmt::skip]
pub const FAMILIES: &[(&str, &str)] = &[
    ("benchmark-live", "A controlled A/B of the real agents, measured on the wire"),
    ("bundle", "Signed evidence that someone else can recompute"),
    ("config", "This project's workflow settings"),
    ("e2e", "Browser checks and browser tools, from Playwright"),
    ("playbook", "Reusable ways of working, and how they have fared"),
    ("note", "Progress, findings and decisions that outlast a session"),
    ("task", "Tasks whose checks prove them done"),
    ("task step", "A task's steps"),
    ("schema", "JSON Schemas of the events, reports and bundles"),
];
