//! Plans that create, improve, merge or retire playbooks.

use std::path::Path;

use projections::work::playbook::DRAFT;

use super::{Front, Library, Playbook, Status, name_from, note_evidence, read_file, review};
use crate::error::Result;
use crate::setup::{Draft, Effect, Preview};
use crate::sys::files;
use crate::work::Workspace;
use crate::work::document::Document;
use crate::work::inherited;
use crate::work::records::Folder;
use crate::work::text::{refuse, t};
use crate::work::words::clip;

/// A playbook's file, from its parts.
pub(in crate::work) fn file_text(front: &Front, body: &str) -> String {
    let mut document = Document::default();
    document.update(None, front);
    body.clone_into(&mut document.body);
    document.text()
}

/// Plain Markdown is a playbook without triggers, summed up by its first line of prose.
pub(super) fn with_front(text: String) -> String {
    if text.trim_start().starts_with("+++") {
        return text;
    }
    let first = text.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#'));
    file_text(&Front { summary: clip(first.unwrap_or_default(), 100), ..Front::default() }, &text)
}

fn cite_proposals(workspace: &Workspace, draft: &mut Draft<'_>, names: &[&str]) -> Result<()> {
    let is_about =
        |subject: &String| names.contains(&subject.strip_prefix(DRAFT).unwrap_or(subject));
    let proposals = review::review(workspace)?.proposals.into_iter().map(|it| it.proposal);
    note_evidence(
        draft,
        proposals.filter(|it| it.subjects.iter().any(is_about)).flat_map(|it| it.events),
    );
    Ok(())
}

pub fn save(
    workspace: &Workspace,
    file: &Path,
    name: Option<&str>,
    replaces: &[String],
) -> Result<Preview> {
    let source = workspace.host.cwd.join(file);
    let (stem, text) = read_file(&source)?;
    let (name, text) = (name.map_or(stem, name_from), with_front(text));
    let playbook = Playbook::parse(&name, &text).map_err(|flaw| flaw.in_file(&source))?;
    if name.is_empty() || playbook.text.is_empty() {
        return Err(refuse!(Usage, "empty-playbook").path(source));
    }
    let library = Library::read(workspace)?;
    let own = library.playbooks.iter().find(|it| it.name == name && it.status != Status::BuiltIn);
    let is_approved = own.is_none_or(|it| it.status != Status::Unreviewed);
    let path = workspace.path(Folder::Playbooks, own.map_or(&name, |it| &it.stem));
    let mut draft = Draft::new(workspace.ledger()?, t!("playbook-save", name = name))?;
    if inherited::plan_text(&mut draft, &path, &text, is_approved)? {
        draft.note(t!("playbook-cost", name = name, tokens = playbook.tokens));
    } else {
        draft.unchanged(t!("playbook-same", name = name));
    }
    if super::is_built_in(&name) {
        draft.note(t!("playbook-overrides", name = name));
    }
    if playbook.triggers.all().is_empty() {
        draft.note(t!("playbook-no-triggers"));
    }
    let mut names = vec![name.as_str()];
    for replaced in replaces {
        let replaced = library.find(replaced)?;
        if replaced.name != name {
            plan_retirement(workspace, &mut draft, replaced)?;
            names.push(&replaced.name);
        }
    }
    cite_proposals(workspace, &mut draft, &names)?;
    draft.store()
}

/// The file stays, marked as retired. For a built-in, a copy is.
fn plan_retirement(
    workspace: &Workspace,
    draft: &mut Draft<'_>,
    playbook: &Playbook,
) -> Result<()> {
    let Playbook { name, summary, triggers, text, .. } = playbook.clone();
    if playbook.status == Status::Retired {
        draft.unchanged(t!("playbook-same", name = name));
        return Ok(());
    }
    let path = workspace.path(Folder::Playbooks, &playbook.stem);
    let own = files::read_text(&path)?.filter(|_| playbook.status == Status::Project);
    let text =
        own.unwrap_or_else(|| file_text(&Front { summary, retired: false, triggers }, &text));
    let (mut document, front) =
        Document::parse::<Front>(&with_front(text)).map_err(|flaw| flaw.in_file(&path))?;
    document.update(Some(&front), &Front { retired: true, ..front.clone() });
    draft.note(t!("playbook-retires", name = name));
    inherited::plan(draft, Effect::write(path, document.text())).map(drop)
}

pub fn retire(workspace: &Workspace, name: &str) -> Result<Preview> {
    let library = Library::read(workspace)?;
    let playbook = library.find(name)?;
    let mut draft = Draft::new(workspace.ledger()?, t!("playbook-retire", name = playbook.name))?;
    plan_retirement(workspace, &mut draft, playbook)?;
    cite_proposals(workspace, &mut draft, &[&playbook.name])?;
    draft.store()
}
