//! `.tink/`: the current run, past runs, their history and the settings.

use std::collections::BTreeMap;

use projections::work::check::Check;
use projections::work::imported::Carried;
use projections::work::note::{About, NoteKind};
use projections::work::parse_time;
use projections::work::task::{self, Front, State, TaskId};
use serde::Deserialize;

use super::tink_library::{self, playbook_name};
use super::{Import, Kind, filled, items};
use crate::work::tasks::TaskFile;
use crate::work::text::t;
use crate::work::words::one_line;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Contract {
    task_type: String,
    risk: Vec<String>,
    success_conditions: Vec<String>,
    forbidden: Vec<String>,
    verification: Verification,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Verification {
    commands: Vec<TheirCheck>,
    manual_checks: Vec<TheirCheck>,
}

#[derive(Deserialize)]
struct TheirCheck {
    #[serde(flatten)]
    check: Check,
    timeout_ms: Option<u64>,
    #[serde(default)]
    approval_required: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    description: String,
    status: String,
    started_at: String,
}

/// A line of `friction.jsonl` or `ledger.jsonl`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    timestamp: String,
    #[serde(rename = "type")]
    kind: String,
    check: String,
    run: String,
    contract: String,
    files: Vec<String>,
    result: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    language: String,
    cast_mode: Option<String>,
    completion_policy: String,
    git_policy: String,
}

pub(super) fn read(import: &mut Import<'_>) {
    for (stem, file, text) in import.folder("runs") {
        past_run(import, &stem, &file, &text);
    }
    let current = current_run(import);
    tink_library::read(import);
    history(import, current);
    let Some(settings) = import.json::<Settings>("config.json") else { return };
    import.set("lang", filled(&settings.language).filter(|language| language != "auto"));
    import.set("mode", settings.cast_mode);
    import.set("strict", (settings.completion_policy == "strict").then_some(true));
    let tracks = [("harnesses", "reusable"), ("all", "all"), ("none", "none")];
    import.set(
        "init.track",
        tracks.into_iter().find(|it| it.0 == settings.git_policy).map(|it| it.1),
    );
}

/// The `key: value` lines of a record, and the `- item` lines under an empty key. The first wins.
fn fields(text: &str) -> BTreeMap<String, String> {
    let (mut fields, mut list) = (BTreeMap::<_, String>::new(), None);
    for line in text.lines().map(str::trim) {
        if let Some((key, item)) = list.clone().zip(line.strip_prefix("- ")) {
            *fields.entry(key).or_default() += &format!("{item},");
        } else if let Some((key, value)) = line.split_once(':') {
            let key = key.trim_matches(['-', '*', ' ']).to_lowercase();
            let value = value.trim_start_matches('*').trim();
            let unquoted =
                serde_json::from_str(value).unwrap_or_else(|_| value.trim_matches('\'').to_owned());
            list = value.is_empty().then(|| key.clone());
            fields.entry(key).or_insert(unquoted);
        } else {
            list = None;
        }
    }
    fields
}

fn playbook_names<'a>(listed: impl Iterator<Item = &'a str>) -> Vec<String> {
    let first_word = |item: &'a str| item.split_whitespace().next();
    let mut names: Vec<_> = listed
        .filter_map(first_word)
        .map(playbook_name)
        .filter(|it| !it.is_empty() && it != "none")
        .collect();
    names.sort();
    names.dedup();
    names
}

fn add_run(
    import: &mut Import<'_>,
    source: &str,
    mut file: TaskFile,
    playbooks: Vec<String>,
    ended: Option<&str>,
) {
    let (task, front) = (file.task.id.clone(), &mut file.task.front);
    front.playbook = filled(&playbooks.join(", "));
    let (at, state) = (ended.and_then(parse_time).or(front.created), front.state);
    if import.task(source, &file, state == State::Open) {
        import.carry(
            at,
            Carried::Run {
                task,
                playbooks,
                done: state.is_closed().then_some(state == State::Done),
            },
        );
    }
}

fn past_run(import: &mut Import<'_>, stem: &str, source: &str, text: &str) {
    let fields = fields(text);
    let field =
        |keys: &[&str]| keys.iter().find_map(|key| fields.get(*key).and_then(|it| filled(it)));
    let Some((title, outcome)) =
        field(&["task_summary", "goal"]).zip(field(&["outcome", "status"]))
    else {
        return import.omit(source, t!("import-no-outcome"));
    };
    let outcome = outcome.trim_end_matches('.').to_lowercase();
    let is_done = ["completed", "complete", "done", "success"].contains(&outcome.as_str());
    let named_at = || {
        stem.get(.."2027-01-31-1200".len())
            .and_then(parse_time)
            .or(stem.get(.."2027-01-31".len()).and_then(parse_time))
    };
    let front = Front {
        state: if is_done { State::Done } else { State::Dropped },
        reason: (!is_done).then_some(outcome),
        created: field(&["started_at"]).and_then(|it| parse_time(&it)).or_else(named_at),
        aliases: field(&["run_id"]).into_iter().collect(),
        ..Front::new(one_line(&title), Default::default())
    };
    let listed = field(&["selected_harnesses", "actually_loaded_harnesses"]).unwrap_or_default();
    let file = TaskFile::new(import.task_id(stem), front);
    add_run(
        import,
        source,
        file,
        playbook_names(listed.split(',')),
        field(&["ended_at"]).as_deref(),
    );
}

fn current_run(import: &mut Import<'_>) -> Option<TaskId> {
    let plan = import.text("current/plan.md").unwrap_or_default();
    let contract = import.json::<Contract>("current/contract.json").unwrap_or_default();
    let steps: Vec<Step> =
        import.records("current/steps.json", &["steps", ""]).into_iter().map(|it| it.1).collect();
    let mut under_goal =
        plan.lines().skip_while(|line| !line.trim().eq_ignore_ascii_case("## goal")).skip(1);
    let goal = under_goal.find_map(filled).filter(|line| !line.starts_with('#'));
    let title = goal
        .or(contract.success_conditions.first().cloned())
        .or(steps.first().map(|it| it.description.clone()))?;

    let Verification { commands, manual_checks } = contract.verification;
    let check = |their: TheirCheck| Check {
        timeout: their.timeout_ms.map(|millis| millis.div_ceil(1000)),
        needs_approval: their.approval_required || their.check.needs_approval,
        ..their.check
    };
    let id = import.task_id(&format!("current {title}"));
    let front = Front {
        created: steps.iter().filter_map(|step| parse_time(&step.started_at)).min(),
        tags: filled(&contract.task_type).into_iter().collect(),
        done_when: contract.success_conditions,
        forbid: contract.forbidden,
        risk: contract.risk,
        checks: commands.into_iter().chain(manual_checks).map(check).collect(),
        ..Front::new(one_line(&title), Default::default())
    };
    let mut file = TaskFile::new(id.clone(), front);
    // `steps.json` has the steps, so a box in the plan is only a bullet.
    file.set_plan(
        &["[ ] ", "[x] ", "[X] "].iter().fold(plan.clone(), |plan, mark| plan.replace(mark, "")),
    );
    file.add_steps(steps.iter().map(|step| task::Step {
        text: one_line(&step.description),
        done: ["done", "completed"].contains(&step.status.trim().to_lowercase().as_str()),
        check: None,
    }));
    for (_, item) in items(&import.text("current/notes.md").unwrap_or_default()) {
        let about = About {
            task: Some(id.clone()),
            ..About::new(NoteKind::Finding, file.task.front.created)
        };
        import.note(Kind::Findings, &item, &item, about);
    }
    let listed = items(&plan);
    let selected = listed.iter().filter(|(heading, _)| heading == "selected harnesses");
    add_run(
        import,
        "current/contract.json",
        file,
        playbook_names(selected.map(|(_, name)| name.as_str())),
        None,
    );
    Some(id)
}

fn stem(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path).trim_end_matches(".md")
}

fn history(import: &mut Import<'_>, current: Option<TaskId>) {
    let started = import.carried.iter().find_map(|(at, carried)| {
        matches!(carried, Carried::Run { task, .. } if Some(task) == current.as_ref())
            .then_some(*at)
    });
    for entry in import.lines::<Entry>("maintenance/friction.jsonl") {
        let at = parse_time(&entry.timestamp);
        // Every run was once `current`, so only a later line is about this one.
        let is_current = entry.contract.contains("current/") && started.is_some() && at >= started;
        let task = filled(&entry.run)
            .map(|run| import.task_id(stem(&run)))
            .or(current.clone().filter(|_| is_current));
        let is_failure = ["check_failed", "check_blocked"].contains(&entry.kind.as_str());
        if let Some((task, check)) = task.zip(filled(&entry.check)).filter(|_| is_failure)
            && import.admit(Kind::History, &format!("{task} {}", one_line(&check)))
        {
            import.carry(at, Carried::Failure { task, check });
        }
    }
    for entry in
        import.lines::<Entry>("maintenance/ledger.jsonl").iter().filter(|it| it.result == "applied")
    {
        for file in
            entry.files.iter().filter(|file| file.contains("harnesses/") && file.ends_with(".md"))
        {
            let playbook = playbook_name(stem(file));
            if import.admit(Kind::History, &format!("{playbook} {}", one_line(&entry.timestamp))) {
                import.carry(
                    parse_time(&entry.timestamp),
                    Carried::Approval { playbook, action: entry.kind.clone() },
                );
            }
        }
    }
}
