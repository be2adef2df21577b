//! Every kind of event, for the code that handles events of any kind.

use schemars::{Schema, SchemaGenerator};

use crate::event::{Event, Header, Privacy};
use crate::ids::Digest;
use crate::log::{Fault, decode};

#[rustfmt::skip]
pub const KINDS: &[Kind] = &[
    Kind::of::<crate::allowance::AllowanceObserved>(),
    Kind::of::<crate::mcp::McpProbed>(),
    Kind::of::<crate::insights::ToolsImported>(),
    Kind::of::<crate::live::AttemptRecorded>(),
    Kind::of::<crate::live::CampaignAudited>(),
    Kind::of::<crate::live::CampaignStarted>(),
    Kind::of::<crate::live::ProtocolFrozen>(),
    Kind::of::<crate::machines::MachineChanged>(),
    Kind::of::<crate::names::NamesRecorded>(),
    Kind::of::<crate::paired::CandidateObserved>(),
    Kind::of::<crate::paired::RunDiscarded>(),
    Kind::of::<crate::paired::RunFinished>(),
    Kind::of::<crate::paired::RunStarted>(),
    Kind::of::<crate::schedule::transfer::TransferRecorded>(),
    Kind::of::<crate::savings::ReductionsImported>(),
    Kind::of::<crate::savings::VersionObserved>(),
    Kind::of::<crate::savings::WiringObserved>(),
    Kind::of::<crate::skipped::LinesSkipped>(),
    Kind::of::<crate::usage::UsageImported>(),
    Kind::of::<crate::setup::PlanStored>(),
    Kind::of::<crate::setup::TransactionBegun>(),
    Kind::of::<crate::setup::TransactionEnded>(),
    Kind::of::<crate::stack::PackageUpdated>(),
    Kind::of::<crate::stack::StackChecked>(),
    Kind::of::<crate::stack::StackReviewed>(),
    Kind::of::<crate::upkeep::LedgerRecovered>(),
    Kind::of::<crate::work::WorkEvent<crate::work::check::CommandsApproved>>(),
    Kind::of::<crate::work::WorkEvent<crate::work::check::Evidence>>(),
    Kind::of::<crate::work::WorkEvent<crate::work::closing::TaskClosed>>(),
    Kind::of::<crate::work::WorkEvent<crate::work::files::FileObserved>>(),
    Kind::of::<crate::work::WorkEvent<crate::work::files::FileWritten>>(),
    Kind::of::<crate::work::WorkEvent<crate::work::files::SpoolDrained>>(),
    Kind::of::<crate::work::WorkEvent<crate::work::focus::TaskFocused>>(),
    Kind::of::<crate::work::WorkEvent<crate::work::focus::TaskStarted>>(),
    Kind::of::<crate::work::WorkEvent<crate::work::note::NoteChanged>>(),
    Kind::of::<crate::work::WorkEvent<crate::work::delegation::DelegationChanged>>(),
    Kind::of::<crate::work::WorkEvent<crate::work::imported::ImportPlanned>>(),
    Kind::of::<crate::work::WorkEvent<crate::work::playbook::PlaybooksChosen>>(),
    Kind::of::<crate::work::WorkEvent<crate::work::session::HookFailed>>(),
    Kind::of::<crate::work::WorkEvent<crate::work::session::SessionMarked>>(),
];

/// An [`Event`] type, as a value.
pub struct Kind {
    pub name: &'static str,
    pub version: u32,
    pub privacy: Privacy,
    pub schema: fn(SchemaGenerator) -> Schema,
    pub outline: fn(&Header, &str) -> Result<Outline, Fault>,
}

/// What can be said of a body without knowing its type.
pub struct Outline {
    pub summary: String,
    pub blobs: Vec<Digest>,
    /// Whether the header's subject and day are the ones that the body implies.
    pub matches_header: bool,
}

impl Kind {
    const fn of<E: Event>() -> Self {
        Self {
            name: E::KIND,
            version: E::VERSION,
            privacy: E::PRIVACY,
            schema: SchemaGenerator::into_root_schema_for::<E>,
            outline: |header, body| {
                let event = decode::<E>(header, body)?.body;
                Ok(Outline {
                    summary: event.summary(),
                    blobs: event.blobs(),
                    matches_header: event.subject() == header.subject && event.day() == header.day,
                })
            },
        }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.name == name)
    }
}
