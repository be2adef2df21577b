//! Hooks that compete with an optimizer. Agents run hooks in parallel and take the rewrite that
//! arrives last, so two rewriters race. Nobody else's hook is run to find out: it is only read.

use std::path::{Path, PathBuf};

use projections::stack::KNOWN;

use crate::agents::hooks::{Hook, HookState};
use crate::agents::shell::SHELL_TOOL;
use crate::host::Host;
use crate::optimizers::wiring::Capability;
use crate::optimizers::{OPTIMIZERS, Optimizer};
use crate::settings::current_project;
use crate::sys::files;

/// A larger file is a program, not a script.
const SCRIPT_LIMIT: u64 = 1 << 20;

/// A word of a hook's command as a path, with the variables that agents set filled in.
pub(super) fn expand(host: &Host, hook: &Hook, word: &str) -> PathBuf {
    let project = current_project(host);
    let plugin_root = hook.path.ancestors().nth(2).unwrap_or(&hook.path);
    let known: [(&str, &Path); 4] = [
        ("HOME", host.home()),
        ("CLAUDE_PROJECT_DIR", &project),
        ("CLAUDE_PLUGIN_ROOT", plugin_root),
        ("PLUGIN_ROOT", plugin_root),
    ];
    let word = word.strip_prefix("~/").map_or(word.to_owned(), |rest| format!("$HOME/{rest}"));
    project.join(known.iter().fold(word, |word, (name, dir)| {
        let dir = dir.to_string_lossy();
        word.replace(&format!("${{{name}}}"), &dir).replace(&format!("${name}"), &dir)
    }))
}

fn script_mentions(host: &Host, hook: &Hook, word: &str, key: &str) -> bool {
    let path =
        Some(expand(host, hook, word)).filter(|it| it.is_file()).or_else(|| host.which(word));
    let script = path.filter(|path| path.metadata().is_ok_and(|file| file.len() <= SCRIPT_LIMIT));
    script.and_then(|it| files::read_text(&it).ok()?).is_some_and(|text| text.contains(key))
}

/// Whether a hook of the optimizer's event does what the optimizer does to shell commands.
pub(super) fn competes(host: &Host, optimizer: &dyn Optimizer, hook: &Hook) -> bool {
    if hook.state == HookState::Disabled || !hook.matches(SHELL_TOOL) || optimizer.recognizes(hook)
    {
        return false;
    }
    let key = match optimizer.capability() {
        Capability::RewritesCommands => "updatedInput",
        Capability::ReplacesOutput => "updatedToolOutput",
    };
    let is_known = |word: &str| {
        Path::new(word)
            .file_stem()
            .is_some_and(|name| KNOWN.rewriters.iter().any(|it| name == &**it))
    };
    OPTIMIZERS.iter().any(|it| it.capability() == optimizer.capability() && it.recognizes(hook))
        || hook.command.contains(key)
        || hook.words().iter().any(|it| is_known(it) || script_mentions(host, hook, it, key))
}
