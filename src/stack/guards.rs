//! Agents match permission rules against the rewritten command. So each rule that forbids or gates
//! a command needs a twin for whatever that command becomes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::agents::Agent;
use crate::agents::shell::{Decision, Rule};
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::optimizers::Optimizer;
use crate::setup::Effect;
use crate::sys::parallel::in_parallel;

const ARGUMENT: &str = "ARGUMENT";
const PROBES_AT_ONCE: usize = 32;

fn words_of(command: &str) -> Vec<String> {
    command.split_whitespace().map(str::to_owned).collect()
}

/// Commands that a rule covers, chosen to show each way in which they are rewritten.
fn samples(rule: &Rule, known: &str) -> Vec<String> {
    let itself = rule.words.join(" ");
    match (rule.words.is_empty(), rule.rest.is_empty()) {
        (true, _) => Vec::new(),
        (_, true) => vec![itself],
        _ => (known.lines().filter(|line| words_of(line).starts_with(&rule.words)))
            .map(str::to_owned)
            .chain([format!("{itself} {ARGUMENT}"), itself.clone()])
            .collect(),
    }
}

/// The twins of one rule, given what its samples were rewritten to.
fn twins(rule: &Rule, program: &str, rewrites: &[&String]) -> Vec<Rule> {
    let prefixed = [&[program.to_owned()], &rule.words[..]].concat();
    let mut forms = BTreeSet::new();
    // No list of samples is complete, and most rewrites only put the program's name first.
    if !rule.obeyed_by_hooks {
        forms.insert(prefixed.clone());
    }
    for rewritten in rewrites.iter().map(|it| words_of(it)) {
        if rewritten.starts_with(&prefixed) {
            forms.insert(prefixed.clone());
        } else if !rewritten.starts_with(&rule.words) {
            forms.insert(rewritten.into_iter().take_while(|word| word != ARGUMENT).collect());
        }
    }
    let twin = |words: &Vec<String>| {
        // A rewrite of another shape may move options to the end.
        let open_ended = *words != prefixed && !rule.rest.is_empty() && !rule.rest.ends_with('*');
        let rest = format!("{}{}", rule.rest, if open_ended { "*" } else { "" });
        Rule { words: words.clone(), rest, ..rule.clone() }
    };
    let is_shortest =
        |form: &&Vec<String>| !forms.iter().any(|it| it != *form && form.starts_with(it));
    forms.iter().filter(is_shortest).map(twin).collect()
}

/// The changes that keep the agent's rules in force. It asks the optimizer's own hook.
pub(super) fn needed(
    host: &Host,
    optimizer: &dyn Optimizer,
    program: &Path,
    agent: &dyn Agent,
) -> Result<Vec<Effect>> {
    let (name, known) = (optimizer.program(), optimizer.rewritten_samples());
    let mut rules = agent.rules(host)?;
    rules.retain(|it| it.decision != Decision::Allow && !it.words.iter().any(|word| word == name));
    let commands: BTreeSet<_> = rules.iter().flat_map(|rule| samples(rule, known)).collect();
    let mut rewrites = BTreeMap::new();
    for batch in Vec::from_iter(commands).chunks(PROBES_AT_ONCE) {
        let answers =
            in_parallel(batch, |command| optimizer.rewrite(host, program, agent, command));
        for (command, answer) in batch.iter().zip(answers) {
            let answer =
                answer.map_err(|why| Error::new(Exit::Unsupported, "probe-failed", why))?;
            rewrites.extend(answer.map(|rewritten| (command.clone(), rewritten)));
        }
    }
    let mut added = Vec::new();
    for rule in &rules {
        let seen: Vec<_> = samples(rule, known).iter().filter_map(|it| rewrites.get(it)).collect();
        for twin in twins(rule, name, &seen) {
            if !added.contains(&twin) {
                added.push(twin);
            }
        }
    }
    agent.add_rules(host, name, &added)
}
