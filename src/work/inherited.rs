//! Playbooks and memory reach later sessions, so each file needs an applied plan or a commit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use projections::ids::Digest;
use projections::setup::History;

use super::document::Flaw;
use super::init::FEATURE;
use super::records::{Folder, Records};
use super::{DIR, Workspace, git, real_path};
use crate::error::Result;
use crate::setup::{Draft, Effect, Owner, Scope};

/// Each record of a folder, and whether it is approved as it now stands.
pub fn read<T>(
    workspace: &Workspace,
    folder: Folder,
    parse: impl Fn(&str, &str) -> Result<T, Flaw>,
) -> Result<Records<(T, bool)>> {
    let with_digest =
        |id: &str, text: &str| Ok((id.to_owned(), Digest::of(text), parse(id, text)?));
    let Records { sound, damaged } = folder.read(&workspace.host, &workspace.root, with_digest)?;
    if sound.is_empty() {
        return Ok(Records { sound: Vec::new(), damaged });
    }
    let history = History::read(&workspace.journal)?;
    let changes = history.standing().into_iter().flat_map(|it| &it.intent.step.files);
    let planned: BTreeMap<_, _> =
        changes.map(|file| (&file.target, file.after.map(|it| it.digest))).collect();
    let dir = real_path(&folder.dir(&workspace.root));
    let is_planned = |id: &str, digest: Digest| {
        planned.get(&dir.join(format!("{id}.md"))) == Some(&Some(digest))
    };
    let others = sound.iter().filter(|(id, digest, _)| !is_planned(id, *digest));
    let committed = committed(workspace, folder, others.map(|(id, ..)| id.clone()).collect());
    let judge = |(id, digest, record): (String, Digest, T)| {
        (record, is_planned(&id, digest) || committed.contains(&id))
    };
    Ok(Records { sound: sound.into_iter().map(judge).collect(), damaged })
}

/// Those of the files that are as `HEAD` has them. Contents are compared, since the index can be
/// told to overlook a change.
fn committed(workspace: &Workspace, folder: Folder, ids: Vec<String>) -> BTreeSet<String> {
    if ids.is_empty() || workspace.checkout().is_none() {
        return BTreeSet::new();
    }
    let ask = |arguments: &[&str], input: &str| {
        let mut command = git::command(&workspace.host, &workspace.root);
        command.args(arguments);
        String::from_utf8_lossy(&git::output(command, input.as_bytes()).unwrap_or_default())
            .into_owned()
    };
    let dir = format!("{}{DIR}/{folder}/", git::prefix_of(&workspace.root));
    let listed = ask(&["ls-tree", "-z", "--full-tree", "HEAD", "--", &dir], "");
    let entries: BTreeSet<_> =
        listed.split('\0').filter_map(|entry| Some(entry.split_once(" blob ")?.1)).collect();
    let paths: String = ids.iter().map(|id| format!("{dir}{id}.md\n")).collect();
    // Git takes these from the top of the checkout.
    let hashes = ask(&["hash-object", "--stdin-paths"], &paths);
    let is_committed =
        |(id, hash): &(String, &str)| entries.contains(format!("{hash}\t{dir}{id}.md").as_str());
    ids.into_iter().zip(hashes.lines()).filter(is_committed).map(|(id, _)| id).collect()
}

/// Adds to a plan a change to a file that stays the user's. Says whether anything changes.
pub fn plan(draft: &mut Draft<'_>, effect: Effect) -> Result<bool> {
    draft.add(&Owner::new(FEATURE, None), effect.unowned().scope(Scope::Project))
}

/// Plans a record's new text. A file that holds it already, but unapproved, gets a dated comment,
/// so that there is a change to approve, and the plan quotes all of it.
pub fn plan_text(
    draft: &mut Draft<'_>,
    path: &Path,
    text: &str,
    is_approved: bool,
) -> Result<bool> {
    if plan(draft, Effect::write(path, text))? {
        return Ok(true);
    }
    if is_approved {
        return Ok(false);
    }
    draft.note(super::text::t!("inherited-whole", text = super::words::one_line(text)));
    let stamp = format!("+++\n# Approved {}", draft.host().now().date_naive());
    plan(draft, Effect::write(path, text.replacen("+++", &stamp, 1)))
}
