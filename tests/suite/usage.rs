//! Counting: the recorded scenarios, and the mistakes that other tools have made.

use std::collections::BTreeMap;

use projections::period::Period;
use projections::usage::history::By;
use projections::usage::{Buckets, Filter};
use serde_json::{Value, json};
use token_harness::sample::history::{Spec, write};

use crate::logs::{TRANSCRIPT, codex, count, lines, reply};
use crate::support::{Home, fixture};

const DAY_1: &str = "2026-03-01T10:00:00Z";
const DAY_2: &str = "2026-03-02T10:00:00Z";

/// Each scenario's name, a home that holds it, and what the scripted model served.
pub fn scenarios(agent: &str, config_dir: &str) -> impl Iterator<Item = (String, Home, Value)> {
    let folders = std::fs::read_dir(fixture(&format!("usage/{agent}"))).unwrap();
    folders.map(move |folder| {
        let (name, home) = (folder.unwrap().file_name().into_string().unwrap(), Home::new());
        home.copy(&format!("usage/{agent}/{name}"), config_dir);
        let expected = std::fs::read(home.path(config_dir).join("expected.json")).unwrap();
        (name, home, serde_json::from_slice(&expected).unwrap())
    })
}

fn number(value: &Value, key: &str) -> u64 {
    value[key].as_u64().unwrap()
}

#[test]
fn claude_code_scenarios_match_what_was_served() {
    let sum = |expected: &Value, parts: &[&str]| {
        let mut models = BTreeMap::<String, Buckets>::new();
        for (model, it) in parts.iter().flat_map(|part| expected[part].as_object().unwrap()) {
            *models.entry(model.clone()).or_default() += Buckets {
                input: number(it, "input"),
                cache_read: number(it, "cache_read"),
                cache_write: number(it, "cache_write_5m") + number(it, "cache_write_1h"),
                output: number(it, "output"),
            };
        }
        models
    };
    let checked = scenarios("claude-code", ".claude").map(|(name, home, expected)| {
        let history = home.history(By::Model);
        let found: BTreeMap<_, _> =
            history.rows.iter().map(|it| (it.key.clone(), it.figures.tokens)).collect();
        assert_eq!(
            found,
            sum(&expected, &["in_assistant_rows", "in_model_call_records"]),
            "{name}"
        );
        // The client's total holds its own estimate of the reply that was cut.
        let mut rest =
            Buckets { output: if name == "api-error" { 3 } else { 0 }, ..Buckets::default() };
        sum(&expected, &["only_in_cost_state"]).into_values().for_each(|tokens| rest += tokens);
        assert_eq!((history.unattributed, history.skipped_lines), (rest, 0), "{name}");
        if rest.total() == 0 {
            let costs = expected["last_cost_state_usd_by_session"].as_object().unwrap().values();
            let cost = costs.filter_map(Value::as_f64).fold(0.0, f64::max);
            assert!(
                (history.totals.list_price_usd.unwrap() - cost).abs() < 1e-8,
                "{name}: {cost} {history:?}"
            );
        }
    });
    assert_eq!(checked.count(), 13);
}

#[test]
fn codex_scenarios_match_their_rollouts() {
    let checked = scenarios("codex", ".codex").map(|(name, home, expected)| {
        let history = home.history(By::Model);
        let row = |it: &projections::usage::history::Row| {
            (it.key.clone(), (it.figures.requests, it.figures.tokens))
        };
        let served = expected["in_rollout"].as_object().unwrap().iter().map(|(model, it)| {
            let (cache_read, cache_write) =
                (number(it, "cached_input_tokens"), number(it, "cache_write_input_tokens"));
            let input = number(it, "input_tokens") - cache_read - cache_write;
            (
                model.clone(),
                (
                    number(it, "responses"),
                    Buckets { input, cache_read, cache_write, output: number(it, "output_tokens") },
                ),
            )
        });
        assert_eq!(
            history.rows.iter().map(row).collect::<BTreeMap<_, _>>(),
            served.collect(),
            "{name}"
        );
        assert_eq!(history.skipped_lines, 0, "{name}");
    });
    assert_eq!(checked.count(), 23);
}

#[test]
fn generated_history_matches_its_truth_by_day() {
    let home = Home::new();
    let truth =
        write(home.root(), &Spec { bytes: 6_000_000, filler: 0.2, days: 9, ..Spec::default() })
            .unwrap();
    home.assert_matches(&truth);
}

#[test]
fn a_reply_over_several_lines_is_one_request_even_across_imports() {
    let home = Home::new();
    let rows = [2, 2, 150].map(|output| reply("m1", DAY_1, 10, output));
    home.write(TRANSCRIPT, lines(&rows[..2]));
    assert_eq!(home.totals(), (1, 10, 2));
    home.write(TRANSCRIPT, lines(&rows));
    assert_eq!(home.totals(), (1, 10, 150));
}

#[test]
fn a_deep_subagent_counts_under_its_parent_at_its_own_model() {
    let home = Home::new();
    home.write(TRANSCRIPT, lines(&[reply("m1", DAY_1, 100, 0)]));
    let mut row = reply("m2", DAY_1, 50, 0);
    (row["isSidechain"], row["message"]["model"]) = (json!(true), json!("claude-haiku-4-5"));
    row.as_object_mut().unwrap().remove("sessionId");
    home.write(".claude/projects/-work/s1/subagents/workflows/w/agent-1.jsonl", lines(&[row]));
    assert_eq!(home.rows(By::Session), [("s1".into(), 2, 150, 0)]);
    assert_eq!(home.rows(By::Model)[1], ("claude-haiku-4-5".into(), 1, 50, 0));
}

#[test]
fn an_advisor_is_billed_on_top_at_its_own_price() {
    let home = Home::new();
    let mut row = reply("m1", DAY_1, 2, 100);
    row["message"]["usage"]["iterations"] = json!([
        {"type": "message", "input_tokens": 2, "output_tokens": 100},
        {"type": "advisor_message", "model": "claude-opus-4-7", "input_tokens": 100_000, "output_tokens": 1000},
    ]);
    home.write(TRANSCRIPT, lines(&[row.clone(), row]));
    assert_eq!(home.totals(), (2, 100_002, 1100));
    assert_eq!(home.history(By::Day).totals.list_price_usd, Some(0.526506));
}

fn rollout(home: &Home, meta: Value, at: &str, rows: &[Value]) {
    let path = format!(".codex/sessions/rollout-{}.jsonl", meta["id"].as_str().unwrap());
    home.write(path, lines(&[codex(at, "session_meta", meta)]) + &lines(rows));
}

#[test]
fn a_total_that_has_not_moved_is_no_request() {
    let home = Home::new();
    let rows = [
        count(DAY_1, 1000, 1000),
        count("2026-03-01T11:00:00Z", 1000, 1000),
        count(DAY_2, 3000, 2000),
    ];
    rollout(&home, json!({"id": "t"}), DAY_1, &rows);
    assert_eq!(home.totals(), (2, 3000, 0));
    // A log that names no model gets no model's price.
    assert_eq!(home.history(By::Model).totals.list_price_usd, None);
}

#[test]
fn forks_count_only_their_own_work_whichever_arrives_first() {
    let home = Home::new();
    let replay = [count(DAY_2, 1000, 1000), count(DAY_2, 3000, 2000), count(DAY_2, 3500, 500)];
    let spawned = json!({"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}});
    rollout(&home, json!({"id": "child", "source": spawned}), DAY_2, &replay);
    assert_eq!(home.totals(), (3, 3500, 0));
    rollout(
        &home,
        json!({"id": "parent"}),
        DAY_1,
        &[count(DAY_1, 1000, 1000), count(DAY_1, 3000, 2000)],
    );
    assert_eq!(
        home.rows(By::Day),
        [("2026-03-01".into(), 2, 3000, 0), ("2026-03-02".into(), 1, 500, 0)]
    );
    // A sibling's own work counts although its numbers are equal; a grandchild's copy does not.
    rollout(&home, json!({"id": "sibling", "forked_from_id": "parent"}), DAY_2, &replay);
    rollout(&home, json!({"id": "grandchild", "forked_from_id": "sibling"}), DAY_2, &replay);
    assert_eq!(home.totals(), (4, 4000, 0));
}

#[test]
fn codex_fields_nest_and_records_cover_their_counts() {
    let home = Home::new();
    let usage = json!({"input_tokens": 100_000, "cached_input_tokens": 40_000, "cache_write_input_tokens": 30_000,
                       "output_tokens": 10_000, "reasoning_output_tokens": 5000});
    let record = |id| {
        codex(
            DAY_1,
            "token_usage_record",
            json!({"response_id": id, "model": "gpt-5.6-terra", "usage": usage}),
        )
    };
    rollout(
        &home,
        json!({"id": "t"}),
        DAY_1,
        &[
            record("r1"),
            count(DAY_1, 100_000, 100_000),
            record("compaction"),
            count(DAY_1, 100_000, 100_000),
        ],
    );
    let totals = home.history(By::Day).totals;
    assert_eq!((totals.requests, totals.tokens.to_array()), (2, [60_000, 80_000, 60_000, 20_000]));
    assert_eq!(totals.list_price_usd, Some(2.0 * 0.263));
}

#[test]
fn one_zone_decides_both_the_days_and_the_period() {
    let home = Home::new();
    home.write(
        TRANSCRIPT,
        lines(&[
            reply("a", "2026-03-02T20:00:00Z", 1, 0),
            reply("b", "2026-03-03T02:00:00Z", 2, 0),
        ]),
    );
    let zone = ["--timezone", "america/los_angeles"];
    let data = home.data(
        &[&["history", "--since", "2026-03-02", "--until", "2026-03-02"], &zone[..]].concat(),
    );
    assert_eq!(
        (&data["rows"][0]["key"], &data["rows"][0]["input"]),
        (&json!("2026-03-02"), &json!(3))
    );
    assert_eq!(home.rows(By::Week), [("2026-03-02".into(), 2, 3, 0)]);
    assert_eq!(home.rows(By::Month), [("2026-03".into(), 2, 3, 0)]);
}

#[test]
fn a_period_may_start_and_end_inside_a_quarter_hour() {
    let home = Home::new();
    let at = |minute: u64| format!("2026-03-01T10:{minute:02}:00Z");
    home.write(
        TRANSCRIPT,
        lines(&Vec::from_iter((0..60).map(|minute| reply(&at(minute), &at(minute), 1, 0)))),
    );
    for (since, until) in [(1, 2), (3, 15), (14, 16), (7, 53), (15, 45), (0, 59)] {
        let period = Period::between(at(since).parse().unwrap(), at(until).parse().unwrap());
        assert_eq!(
            home.history_of(By::Day, Filter::during(period), chrono_tz::UTC).totals.requests,
            until - since
        );
    }
}

#[test]
fn worktrees_and_subfolders_fold_into_their_repository() {
    let home = Home::new();
    home.write("repo/.git/HEAD", "ref: refs/heads/main\n");
    home.write("repo/.git/worktrees/wt/commondir", "../..\n");
    home.write("wt/.git", format!("gitdir: {}\n", home.path("repo/.git/worktrees/wt").display()));
    let row = |id: &str| {
        let mut row = reply(id, DAY_1, 1, 0);
        row["cwd"] = json!(home.path(id.trim_end_matches('2')));
        row
    };
    home.write(TRANSCRIPT, lines(&[row("repo/src"), row("wt")]));
    assert_eq!(home.totals().0, 2);
    std::fs::remove_dir_all(home.path("wt")).unwrap();
    home.write(TRANSCRIPT, lines(&[row("wt2")]));
    assert_eq!(home.rows(By::Project), [(home.path("repo").display().to_string(), 3, 3, 0)]);
}

#[test]
fn sibling_forks_share_their_parents_unattributed_tokens() {
    let home = Home::new();
    let session = |name: &str, own_at: &str, own: u64, total: u64| {
        let (mut copy, mut mine) = (reply("parent", DAY_1, 100, 0), reply(name, own_at, own, 0));
        (copy["sessionId"], copy["requestSessionId"], mine["sessionId"]) =
            (json!(name), json!("parent"), json!(name));
        let state = json!({"type": "cost-state", "sessionId": name, "startTime": 1, "modelUsage": {"m": {"inputTokens": total}}});
        home.write(format!(".claude/projects/-work/{name}.jsonl"), lines(&[copy, mine, state]));
    };
    session("parent", DAY_1, 100, 1100);
    session("small", DAY_2, 10, 1110);
    session("large", "2026-03-03T10:00:00Z", 20, 1120 + 5000);
    assert_eq!(home.history(By::Day).unattributed.input, 6000);
}

#[test]
fn the_users_prices_apply_however_the_file_was_saved() {
    let home = Home::new();
    let mut row = reply("m1", DAY_1, 1_000_000, 0);
    row["message"]["model"] = json!("=my-model");
    home.write(TRANSCRIPT, lines(&[row, reply("m2", DAY_1, 1_000_000, 0)]));
    insta::assert_snapshot!(home.run(&["history", "--by", "MODEL", "--csv"]), @"
    key,requests,input,cacheRead,cacheWrite,output,listPriceUsd,priceComplete
    claude-sonnet-4-6,1,1000000,0,0,0,3,true
    '=my-model,1,1000000,0,0,0,,false
    --- stderr
    warning: Some requests to `=my-model` have no known price, so the total price is incomplete.
      file: ~/state/config.toml
      hint: Add its rates to that file, under [[prices]].
    --- exit 0
    ");
    home.write(
        "state/config.toml",
        "\u{feff}\r\n[[prices]]\r\nmodel = '=My-Model'\r\ninput = 2\r\n",
    );
    assert_eq!(home.history(By::Day).totals.list_price_usd, Some(5.0));
    home.write("state/config.toml", "[[prices]]\nmodel = 'x'\ninput = -2\n");
    insta::assert_snapshot!(home.run(&["history"]), @"
    --- stderr
    error: Line 3 is not valid: expected 0 to 100000.
      file: ~/state/config.toml
      hint: Correct that line, then run this again.
    --- exit 2
    ");
}

#[test]
fn history_as_text() {
    let home = Home::new();
    insta::assert_snapshot!(home.run(&["history"]), @"
    No usage found (all time). Looked in:
      ~/.claude/projects
      ~/.codex/sessions
      ~/.codex/archived_sessions
    Run Claude Code or Codex once, or set CLAUDE_CONFIG_DIR or CODEX_HOME if they
    keep their logs elsewhere.

    Next: token-harness history --demo
    --- exit 0
    ");
    home.copy("usage/claude-code/web-search", ".claude");
    home.copy("usage/codex/model-change", ".codex");
    insta::assert_snapshot!(home.run(&["history", "--by", "model", "--since", "7d"]), @"
    Usage by model, since 2026-12-26 15:00 (UTC)

    Model            Requests  Input  Cached  Written  Output  Price
    claude-opus-5-6         2      6   6,400    7,100      60  $0.04  █████████
    gpt-5.5                 1  4,000       0        0     400  $0.03  ███████▋
    gpt-6.3-astra           2  2,100     900        0     300  $0.03  ███████
    Total                   5  6,106   7,300    7,100     760  $0.10

    Input is uncached; Cached and Written are cache reads and writes. Price is an
    estimate at API list prices of 2027-01-02, not a bill.
    Not in the table: 14,600 tokens that the client's own totals show beyond its
    request records (web searches, titles, cut replies).
    Trend: unknown until each of the last two weeks has 3 active days.

    Next: token-harness savings --since 7d
    --- exit 0
    ");
}
