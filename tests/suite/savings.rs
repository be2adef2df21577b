use projections::ids::{Harness, Provider};
use projections::savings::{
    Attribution, Exclusion, ProviderSavings, VersionObserved, WiringObserved,
};
use rusqlite::Connection;
use serde_json::json;
use token_harness::ledger::Ledger;
use token_harness::report::savings::{Request, report};
use token_harness::scripted::{Reply, ScriptedModel, Usage};

use crate::clients::succeed;
use crate::logs::{codex, count, lines};
use crate::support::{Home, fixture};

impl Home {
    /// Replaces RTK's database with one of `fixtures/savings`.
    pub fn write_rtk(&self, dump: &str) -> Connection {
        let path = self.host().data_dir().join("rtk/history.db");
        std::fs::remove_file(&path).ok();
        let db = Connection::open(self.write(path, "")).unwrap();
        db.execute_batch(&std::fs::read_to_string(fixture("savings").join(dump)).unwrap()).unwrap();
        db
    }

    fn saved(&self) -> ProviderSavings {
        report(&self.books(), &Request::default()).unwrap().savings.providers.remove(0)
    }
}

fn exclusions(savings: &ProviderSavings) -> Vec<(Exclusion, u64)> {
    savings.exclusions.iter().map(|it| (it.reason, it.operations)).collect()
}

#[test]
fn rtk_is_credited_only_with_what_the_model_could_read() {
    let home = Home::new();
    home.write_rtk("rtk-1.1.0.sql");
    home.copy("usage/claude-code/auto-compact-fork", ".claude");
    let rtk = home.saved();
    assert_eq!((rtk.operations, rtk.saved, rtk.claimed), (57, 19_802, 7_207_096));
    insta::assert_snapshot!(home.run(&["savings", "--since", "7d"]), @"
    Savings, since 2026-12-26 15:00, all projects

    RTK
      Saved about 19,802 tokens of tool output (estimated at 4 bytes a token)
      Share     10.3% of your 193k new input tokens in this period
      Output    28,385 to 8,583 tokens, 69.8% of that output saved
      Commands  57: 28 shrank, 10 unchanged, 4 grew, 15 excluded
      Losses    40 tokens added by those that grew, already subtracted
      Claimed   7,207,096 tokens, by RTK's own count

      Excluded from the saving                             Commands    Claimed
      so long that the agent would have cut it anyway             9  7,180,747
      measured against a whole file, not what was printed         6      6,535
      RTK's records include commands typed in a terminal, which no model read.

    Effect on whole tasks
      5-hour allowance  Not measured: needs 3 pairs with the agent's own readings
      Weekly allowance  Not measured: needs 3 pairs with the agent's own readings
      API cost          Not measured: needs 3 pairs that were billed by the token
      Quality           Not measured: needs a pair with a pass or fail for each run
      Shorter output is not yet a smaller bill. Only paired runs can show that.

    Next: token-harness benchmark-matrix --benchmark-id rtk-claude --candidate rtk --harness claude
    --- exit 0
    ");
    assert_eq!(home.data(&["metrics"])["providers"], json!([]));
    assert_eq!(
        home.data(&["metrics", "--project", "/home/dev/proj"])["providers"][0]["unit"],
        "tokens"
    );
}

#[test]
fn the_output_limit_has_two_sides_and_can_be_raised() {
    let home = Home::new();
    let db = home.write_rtk("rtk-0.44.0.sql");
    let insert = "INSERT INTO commands VALUES (NULL, '2027-01-02T12:00:00+00:00', '', 'rtk grep', ?, 0, 0, 0, 0, '')";
    db.execute(insert, [7_500]).and_then(|_| db.execute(insert, [7_501])).unwrap();
    assert_eq!((home.saved().saved, home.saved().excluded), (7_522, 1));
    home.write("state/config.toml", "[output_limits]\ntokens = 7501\n");
    assert_eq!((home.saved().saved, home.saved().excluded), (15_023, 0));
}

#[test]
fn records_survive_a_reset_a_lock_and_a_bad_row() {
    let home = Home::new();
    home.write_rtk("rtk-1.1.0.sql");
    assert_eq!(home.saved().operations, 57);
    let db = home.write_rtk("rtk-0.44.0.sql");
    db.execute_batch(
        "INSERT INTO commands VALUES (2, 'never', '', '', 1, 1, 0, 0, 0, ''); BEGIN EXCLUSIVE",
    )
    .unwrap();
    let locked = home.json(&["savings"]);
    assert_eq!(
        (&locked["exitCode"], &locked["diagnostics"][0]["code"]),
        (&json!(0), &json!("source-unreadable"))
    );
    db.execute_batch("COMMIT").unwrap();
    assert_eq!((home.saved().operations, home.saved().saved), (58, 19_824));
    assert_eq!(home.data(&["savings"])["skippedLines"], 1);
}

#[test]
fn a_record_is_an_agents_only_while_no_other_was_wired() {
    let home = Home::new();
    home.write_rtk("rtk-1.1.0.sql");
    for (at, harnesses) in
        [("12:34:00", &[Harness::Claude][..]), ("12:34:10", &[Harness::Claude, Harness::Codex])]
    {
        let ledger =
            Ledger::open(&home.host().at(format!("2027-01-02T{at}Z").parse().unwrap())).unwrap();
        ledger
            .append(&WiringObserved {
                provider: Provider::Rtk,
                harnesses: harnesses.iter().copied().collect(),
            })
            .unwrap();
    }
    let rtk = home.saved();
    let [claude] = &rtk.harnesses[..] else { panic!("{rtk:?}") };
    assert_eq!((claude.harness, claude.attribution), (Harness::Claude, Attribution::ByExclusion));
    assert_eq!((claude.operations, claude.saved, rtk.unattributed_operations), (28, 11_398, 29));
}

#[test]
fn a_hooks_replacement_is_credited_only_where_the_agent_used_it() {
    for (version, model, saved, excluded) in [
        (None, None, 2_396, Some((Exclusion::DeliveryUnproven, 5))),
        (Some("0.2.9"), Some("gpt-6.3-astra"), 2_396, Some((Exclusion::Discarded, 5))),
        (Some("0.3.0"), Some("gpt-5.5"), 14_376, None),
    ] {
        let home = Home::new();
        home.write(
            "project/.harnesstrim/metrics.jsonl",
            std::fs::read(fixture("savings/harnesstrim-0.1.0.jsonl")).unwrap(),
        );
        if let Some((version, model)) = version.zip(model) {
            let (at, since) = ("2027-01-02T12:31:00Z", "2027-01-01T00:00:00Z".parse().unwrap());
            home.ledger()
                .append(&VersionObserved {
                    provider: Provider::HarnessTrim,
                    version: version.parse().unwrap(),
                    since,
                })
                .unwrap();
            home.write(
                ".codex/sessions/rollout-t.jsonl",
                lines(&[codex(at, "turn_context", json!({"model": model})), count(at, 9, 9)]),
            );
        }
        let trim = home.saved();
        assert_eq!((trim.operations, trim.claimed, trim.saved), (17, 14_376, saved));
        assert_eq!(
            exclusions(&trim).into_iter().find(|it| it.0 != Exclusion::OverOutputLimit),
            excluded
        );
    }
}

#[test]
fn lines_without_ids_count_once_each_and_a_loss_shows() {
    let home = Home::new();
    let grew = json!({"ts": "2027-01-02T12:00:00Z", "harness": "pipe", "beforeChars": 400, "afterChars": 450});
    home.write("state/harnesstrim/metrics.jsonl", lines(&[grew.clone(), grew.clone()]));
    home.write("project/.harnesstrim/metrics.jsonl", lines(&[grew]));
    let trim = home.saved();
    assert_eq!((trim.operations, trim.grown, trim.saved, trim.lost), (2, 2, -100, 100));
    assert!(home.run(&["savings"]).stdout.contains("Added 100 characters of tool output: a loss"));
}

#[test]
fn the_demo_is_labelled_and_leaves_nothing_behind() {
    let home = Home::new();
    let ran = home.run(&["savings", "--since", "7d", "--demo"]);
    assert!(ran.stdout.starts_with("Sample data") && ran.stdout.contains("Saved about"), "{ran}");
    assert!(ran.stdout.lines().all(|line| line.chars().count() <= 80), "{ran}");
    assert!(!home.path("state").exists());
}

#[test]
#[ignore = "needs the real claude, codex and rtk"]
fn real_runs_show_up_with_the_served_totals() {
    let turn = || [Reply::shell("rtk ls -la /usr"), Reply::text("Done.")];
    let model = ScriptedModel::playing(turn().into_iter().chain(turn())).unwrap();
    let home = Home::with_clients(&model).with_programs(&["rtk"]);
    succeed(home.claude("List the files"));
    succeed(home.codex("List the files"));
    let totals = home.history(Default::default()).totals;
    let Usage { input, cache_read, cache_write, output, .. } = model.served();
    assert_eq!(
        (totals.requests, totals.tokens.to_array()),
        (4, [input, cache_read, cache_write, output])
    );
    let rtk = home.data(&["savings", "--since", "7d"])["providers"][0].take();
    assert_eq!(rtk["operations"], 2);
    assert!(rtk["saved"].as_i64().unwrap() > 0 && rtk["percentOfNewInput"].is_f64(), "{rtk}");
}
