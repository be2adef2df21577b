//! Agents match permission rules against the rewritten command. So each rule that forbids or gates
//! a command needs a twin for whatever that command becomes.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use crate::agents::Agent;
use crate::agents::shell::{Decision, Rule};
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::optimizers::Optimizer;
use crate::optimizers::wiring::Probed;
use crate::setup::Effect;
use crate::sys::parallel::in_parallel;

const ARGUMENT: &str = "ARGUMENT";
const PROBES_AT_ONCE: usize = 32;
/// How many commands are asked about in one `&&` chain.
const CHAIN_LENGTH: usize = 50;
/// It ends each chain. Its rewrite shows that the hook went through all of it.
const LAST_LINK: &str = "ls";

/// What a hook makes of the sample commands that it rewrites.
pub(super) type Rewrites = BTreeMap<String, String>;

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

/// The user's rules that forbid or gate a command.
pub(super) fn rules(
    host: &Host,
    optimizer: &dyn Optimizer,
    agent: &dyn Agent,
) -> Result<Vec<Rule>> {
    let (name, mut rules) = (optimizer.program(), agent.rules(host)?);
    rules.retain(|it| it.decision != Decision::Allow && !it.words.iter().any(|word| word == name));
    Ok(rules)
}

/// Asks the optimizer's own hook about the commands that the rules cover.
pub(super) fn rewrites(
    host: &Host,
    optimizer: &dyn Optimizer,
    program: &Path,
    agent: &dyn Agent,
    rules: &[Rule],
) -> Result<Rewrites> {
    let ask_each = |commands: &[String]| -> Result<Vec<Option<String>>> {
        let ask = |command: &String| optimizer.rewrite(host, program, agent, command);
        let answers = commands.chunks(PROBES_AT_ONCE).flat_map(|batch| in_parallel(batch, ask));
        let answers = answers.collect::<Probed<_>>();
        answers.map_err(|why| Error::new(Exit::Unsupported, "probe-failed", why))
    };
    let commands = |obeyed: bool| -> BTreeSet<_> {
        let chosen = rules.iter().filter(|rule| rule.obeyed_by_hooks == obeyed);
        chosen.flat_map(|rule| samples(rule, optimizer.rewritten_samples())).collect()
    };
    // A hook leaves a whole chain alone if it obeys a rule against one link.
    let (mut alone, mut rewrites) = (commands(true), Rewrites::new());
    let is_plain = |c: char| c.is_alphanumeric() || " -_./:@+".contains(c);
    let (linked, odd): (Vec<_>, Vec<_>) =
        (&commands(false) - &alone).into_iter().partition(|it| it.chars().all(is_plain));
    alone.extend(odd);
    let chain = |links: &[String]| format!("{} && {LAST_LINK}", links.join(" && "));
    let chains: Vec<_> = linked.chunks(CHAIN_LENGTH).map(chain).collect();
    for (links, answer) in linked.chunks(CHAIN_LENGTH).zip(ask_each(&chains)?) {
        let parts = Vec::from_iter(answer.iter().flat_map(|it| it.split(" && ")).map(String::from));
        match parts.len() == links.len() + 1 && parts[links.len()] != LAST_LINK {
            true => rewrites.extend(links.iter().cloned().zip(parts).filter(|it| it.0 != it.1)),
            false => alone.extend(links.iter().cloned()),
        }
    }
    let alone = Vec::from_iter(alone);
    let answers = ask_each(&alone)?.into_iter().zip(alone);
    rewrites.extend(answers.filter_map(|(answer, command)| Some((command, answer?))));
    Ok(rewrites)
}

/// The changes that keep the rules in force.
pub(super) fn needed(
    host: &Host,
    optimizer: &dyn Optimizer,
    agent: &dyn Agent,
    rules: &[Rule],
    rewrites: &Rewrites,
) -> Result<Vec<Effect>> {
    let (name, known) = (optimizer.program(), optimizer.rewritten_samples());
    let twins_of = |rule| {
        let seen: Vec<_> = samples(rule, known).iter().filter_map(|it| rewrites.get(it)).collect();
        twins(rule, name, &seen)
    };
    let mut seen = HashSet::new();
    let added = rules.iter().flat_map(twins_of).filter(|twin| seen.insert(twin.clone()));
    agent.add_rules(host, name, &added.collect::<Vec<_>>())
}
