//! `.claude-harness/`: features, progress, discoveries, settings and the delegation queue.

use std::collections::BTreeMap;

use projections::work::delegation::{DelegationChanged, DelegationId, Job, Rule};
use projections::work::imported::Carried;
use projections::work::note::{About, NoteKind};
use projections::work::parse_time;
use projections::work::session::{Ending, Mark, SessionMarked};
use projections::work::task::{DEFAULT_PRIORITY, Front, State, Step};
use serde::Deserialize;
use serde_json::Value;

use super::{Import, Kind, filled, items};
use crate::work::secrets::masked;
use crate::work::tasks::TaskFile;
use crate::work::words::{one_line, paths_in};

/// What the tool writes where there is nothing to say.
const PLACEHOLDERS: [&str; 7] = [
    "none",
    "(none)",
    "no tasks in progress",
    "no tasks completed yet",
    "nothing completed yet",
    "no blockers",
    "initialized claude harness",
];

#[derive(Deserialize)]
struct Feature {
    id: String,
    name: String,
    #[serde(flatten)]
    rest: Details,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    status: String,
    priority: u32,
    phase: Option<String>,
    subtasks: Vec<Subtask>,
    notes: String,
    created_at: String,
    blocked_reason: Option<String>,
}

#[derive(Deserialize)]
struct Subtask {
    name: String,
    #[serde(default)]
    done: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Discovery {
    id: String,
    timestamp: String,
    summary: String,
    context: String,
    details: String,
    impact: String,
    tags: Vec<String>,
    related_feature: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Delegation {
    feature_id: String,
    subtask_name: String,
    rule_name: String,
    subagent_type: String,
    priority: u32,
    status: String,
    #[serde(alias = "delegated_at")]
    started_at: String,
    #[serde(alias = "result_summary")]
    summary: String,
}

#[derive(Deserialize)]
struct TheirRule {
    #[serde(default)]
    task_patterns: Vec<String>,
    #[serde(default)]
    subagent_type: String,
    #[serde(flatten)]
    rule: Rule,
}

pub(super) fn read(import: &mut Import<'_>) {
    features(import);
    discoveries(import);
    for (stem, _, text) in import.folder("session-history") {
        progress(import, Some(&stem), &text);
    }
    if let Some(text) = import.text("progress.md") {
        progress(import, None, &text);
    }
    delegations(import);
    if let Some(config) = import.json("config.json") {
        settings(import, &config);
    }
}

fn features(import: &mut Import<'_>) {
    const FILE: &str = "features.json";
    let whole = import
        .text(FILE)
        .and_then(|text| serde_json::from_str::<Value>(&text).ok())
        .unwrap_or_default();
    for (list, Feature { id, name, rest }) in
        import.records(FILE, &["features", "completed", "blocked"])
    {
        let status = rest.status.trim().to_lowercase();
        let state = match (list, status.as_str()) {
            ("completed", _) | (_, "completed") => State::Done,
            ("blocked", _) | (_, "blocked") => State::Blocked,
            _ => State::Open,
        };
        let front = Front {
            state,
            // 0 is their default, and means that none was given.
            priority: if rest.priority == 0 { DEFAULT_PRIORITY } else { rest.priority },
            created: parse_time(&rest.created_at),
            phase: rest.phase.or(whole["current_phase"].as_str().and_then(filled)),
            aliases: vec![id.clone()],
            reason: rest.blocked_reason.filter(|_| state == State::Blocked),
            ..Front::new(one_line(&name), Default::default())
        };
        let mut file = TaskFile::new(import.task_id(&id), front);
        // Quoted, so that a box in the notes is no step.
        file.set_plan(
            &rest.notes.trim().lines().map(|line| format!("> {line}\n")).collect::<String>(),
        );
        let step = |it: &Subtask| Step { text: one_line(&it.name), done: it.done, check: None };
        file.add_steps(rest.subtasks.iter().map(step));
        import.task(FILE, &file, state == State::Open && status == "in_progress");
    }
}

fn discoveries(import: &mut Import<'_>) {
    for (_, found) in import.records::<Discovery>("discoveries.json", &["discoveries"]) {
        let about = About {
            tags: found.tags,
            task: filled(&found.related_feature).map(|id| import.task_id(&id)),
            context: filled(&found.context),
            details: filled(&found.details),
            impact: filled(&found.impact),
            ..About::new(NoteKind::Finding, parse_time(&found.timestamp))
        };
        import.note(
            Kind::Findings,
            &format!("{} {}", found.id, found.timestamp),
            &found.summary,
            about,
        );
    }
}

/// One period's notes. With a name, it is a past session.
fn progress(import: &mut Import<'_>, session: Option<&str>, text: &str) {
    let at = text.lines().find_map(|line| parse_time(line.split_once("Last Session:")?.1));
    if let Some(id) = session.filter(|id| import.admit(Kind::Sessions, id)) {
        for mark in [Mark::Opened { harness: None, transcript: None }, Mark::Ended(Ending::Closed)]
        {
            import.carry(at, Carried::Session(SessionMarked { session: id.into(), mark }));
        }
    }
    for (heading, item) in items(text) {
        let kind = match heading.as_str() {
            _ if PLACEHOLDERS.contains(&item.to_lowercase().as_str()) => continue,
            "completed this session" => NoteKind::Did,
            // What was pending in a past session has been carried into a later one, or settled.
            _ if session.is_some() => continue,
            "current work in progress" => NoteKind::Doing,
            "blockers" => NoteKind::Blocker,
            "next session should" => NoteKind::Next,
            "context notes" => NoteKind::Did,
            _ => continue,
        };
        let created = at.or(Some(import.workspace.host.now()));
        import.note_in(
            session,
            Kind::Progress,
            &format!("{kind} {item}"),
            &item,
            About::new(kind, created),
        );
    }
}

fn delegations(import: &mut Import<'_>) {
    let lists = ["completed_delegations_history", "active_delegations", "queued_delegations"];
    // The second file knows more of a delegation that both have.
    let mut listed = import.records::<Delegation>("delegation.json", &["delegations"]);
    listed.extend(import.records("orchestration_state.json", &lists));
    let by_step: BTreeMap<_, _> = listed
        .into_iter()
        .map(|(_, it)| (format!("{} {}", it.feature_id, it.subtask_name), it))
        .collect();
    for (key, found) in by_step {
        let id = DelegationId::new(import.id('D', &key));
        if !import.admit(Kind::Delegations, id.as_str()) {
            continue;
        }
        let mut changes = vec![DelegationChanged::Queued(Job {
            id: id.clone(),
            task: import.task_id(&found.feature_id),
            step: masked(&one_line(&found.subtask_name)),
            rule: found.rule_name,
            agent: found.subagent_type.parse().unwrap_or_default(),
            priority: found.priority,
            paths: paths_in(&found.subtask_name),
        })];
        if found.status != "queued" {
            changes.push(DelegationChanged::Started(id.clone()));
        }
        if ["completed", "failed"].contains(&found.status.as_str()) {
            let (failed, summary) = (found.status == "failed", masked(&found.summary));
            changes.push(DelegationChanged::Ended { id, failed, summary, tokens: None });
        }
        changes.into_iter().for_each(|change| {
            import.carry(parse_time(&found.started_at), Carried::Delegation(change))
        });
    }
}

fn settings(import: &mut Import<'_>, config: &Value) {
    let at = |pointer: &str| config.pointer(pointer).filter(|value| value.as_str() != Some(""));
    for (key, pointer) in [
        ("commands.test", "/testing/unit_command"),
        ("commands.e2e", "/testing/e2e_command"),
        ("commands.start", "/startup/start_command"),
        ("guard.protected", "/git/protected_branches"),
        ("e2e.base_url", "/e2e/base_url"),
        ("context.budget", "/context_tracking/budget"),
        ("delegate.enabled", "/delegation/enabled"),
        ("delegate.auto", "/delegation/auto_delegate"),
        ("delegate.parallel", "/delegation/parallel_limit"),
        ("delegate.reply_words", "/delegation/summary_max_words"),
        ("delegate.constraints", "/delegation/default_constraints"),
        ("delegate.per_task", "/orchestration/max_delegations_per_feature"),
        ("delegate.per_session", "/orchestration/max_delegations_per_session"),
    ] {
        import.set(key, at(pointer));
    }
    for (key, pointer) in [
        ("context.warn", "/context_tracking/warning_threshold"),
        ("context.critical", "/context_tracking/critical_threshold"),
        ("delegate.threshold", "/delegation/context_threshold"),
    ] {
        import.set(
            key,
            at(pointer).and_then(Value::as_f64).map(|share| (share * 100.0).round() as u32),
        );
    }
    let asks = at("/git/require_merge_confirmation").and_then(Value::as_bool) == Some(true);
    for key in ["guard.merge", "guard.push"] {
        import.set(key, asks.then_some("ask"));
    }
    let health = at("/startup/port").zip(at("/startup/health_endpoint").and_then(Value::as_str));
    import
        .set("app.health_url", health.map(|(port, path)| format!("http://localhost:{port}{path}")));

    let listed = at("/delegation/rules").and_then(Value::as_array).into_iter().flatten();
    let ours = |their: TheirRule| Rule {
        patterns: their.task_patterns,
        agent: their.subagent_type.parse().unwrap_or_default(),
        ..their.rule
    };
    let rules: Vec<_> =
        listed.filter_map(|rule| import.typed("config.json", rule.clone())).map(ours).collect();
    import.set("delegate.rules", Some(rules).filter(|rules| !rules.is_empty()));
}
