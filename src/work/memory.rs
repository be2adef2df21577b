//! Memory: lessons, mistakes and preferences that the user has approved.

use projections::work::note::{About, Family, Jotted, Note, NoteChanged, NoteKind};
use projections::work::task::Task;

use super::Workspace;
use super::inherited;
use super::notes::{self, NoteView};
use super::records::{Folder, Records};
use super::secrets::refuse_secrets;
use super::text::{refuse, t};
use super::words::tokens_in;
use crate::error::Result;
use crate::setup::{Draft, Effect, Preview};
use crate::sys::files;

/// The files of memory. Nothing of an unreviewed one is read out but its id and kind.
pub(super) fn read(workspace: &Workspace) -> Result<Records<Note>> {
    let Records { sound, damaged } = inherited::read(workspace, Folder::Memory, notes::parse)?;
    let judged = |(note, approved): (Note, bool)| {
        let withheld = || {
            Note::new(
                note.id.clone(),
                &t!("memory-withheld"),
                About::new(note.about.kind, note.about.created),
            )
        };
        Note { approved: Some(approved), ..if approved { note } else { withheld() } }
    };
    Ok(Records { sound: sound.into_iter().map(judged).collect(), damaged })
}

/// The approved memory that concerns a task, newest first, then the preferences that hold for all.
pub fn matching(workspace: &Workspace, task: Option<&Task>) -> Result<Vec<NoteView>> {
    let concerning = task.map(notes::concerning);
    let concerns = |note: &Note| concerning.as_ref().is_some_and(|concerns| concerns(note));
    let is_general = |about: &About| {
        about.kind == NoteKind::Preference && about.tags.is_empty() && about.paths.is_empty()
    };
    let mut memory = read(workspace)?.sound;
    memory
        .retain(|note| note.approved == Some(true) && (concerns(note) || is_general(&note.about)));
    memory.sort_by_cached_key(|note| (!concerns(note), std::cmp::Reverse(note.about.created)));
    Ok(notes::views(workspace, &memory))
}

fn of_memory_kind(workspace: &Workspace, query: &str) -> Result<Note> {
    let note = notes::show(workspace, query)?.note;
    if note.about.kind.family() != Family::Memory && note.approved.is_none() {
        return Err(refuse!(Usage, "not-a-candidate", id = note.id, kind = note.about.kind));
    }
    Ok(note)
}

/// Plans a candidate's promotion, or the approval of a file that someone put there.
pub fn keep(workspace: &Workspace, query: &str) -> Result<Preview> {
    let note = of_memory_kind(workspace, query)?;
    let path = workspace.path(Folder::Memory, note.id.as_str());
    let text = files::read_text(&path)?.map_or_else(|| notes::file_text(&note), Ok)?;
    refuse_secrets([&text])?;
    let mut draft = Draft::new(workspace.ledger()?, t!("memory-keep", id = note.id))?;
    if inherited::plan_text(&mut draft, &path, &text, note.approved == Some(true))? {
        let candidates = workspace.fold::<Jotted>()?.undecided(&[]).into_iter();
        let events = candidates.filter(|it| it.note.gist() == note.gist()).map(|it| it.event);
        super::playbooks::note_evidence(&mut draft, events);
        draft.note(t!("memory-cost", tokens = tokens_in(note.text.len() as u64)));
    } else {
        draft.unchanged(t!("memory-same", id = note.id));
    }
    draft.store()
}

pub fn reject(workspace: &Workspace, query: &str) -> Result<NoteView> {
    workspace.write(|| {
        let note = of_memory_kind(workspace, query)?;
        if note.approved.is_some() {
            return Err(refuse!(Usage, "already-memory", id = note.id));
        }
        workspace.journal.record(NoteChanged::Rejected(Box::new(note.clone())))?;
        Ok(notes::view(workspace, &note))
    })
}

pub(super) fn forget(workspace: &Workspace, memory: &[NoteView]) -> Result<Preview> {
    let mut draft = Draft::new(workspace.ledger()?, t!("memory-forget"))?;
    for kept in memory {
        inherited::plan(
            &mut draft,
            Effect::delete(workspace.path(Folder::Memory, kept.note.id.as_str())),
        )?;
    }
    draft.store()
}
