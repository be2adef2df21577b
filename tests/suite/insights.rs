use projections::insights::{Insights, MissCause, PartKind};
use projections::period::Period;
use projections::usage::Filter;
use projections::usage::history::By;
use serde_json::{Value, json};
use token_harness::books::Books;
use token_harness::sample::history::{Spec, write};
use token_harness::scripted::{Reply, ScriptedModel};

use crate::clients::{DIRECT_TOOLS_MODEL, succeed};
use crate::logs::{TRANSCRIPT, lines};
use crate::support::Home;
use crate::usage::scenarios;

fn insights_of(home: &Home, filter: &Filter) -> Insights {
    let books = Books::open(&home.host()).unwrap();
    books.import_tools(&token_harness::import::progress()).unwrap();
    token_harness::insights::report(&books, filter).unwrap()
}

fn insights(home: &Home) -> Insights {
    insights_of(home, &Filter::default())
}

fn calls_and_bytes(insights: &Insights) -> (u64, u64) {
    (
        insights.tools.iter().map(|it| it.calls).sum(),
        insights.tools.iter().map(|it| it.result_bytes).sum(),
    )
}

fn assert_adds_up(insights: &Insights, name: &str) {
    let tokens: u64 = insights.breakdown.iter().map(|part| part.cost.carried_tokens).sum();
    let percent: f64 = insights.breakdown.iter().map(|part| part.cost.percent).sum();
    assert!(
        tokens.abs_diff(insights.totals.tokens.total()) <= 3 && (percent - 100.0).abs() < 1e-4,
        "{name}: {insights:#?}"
    );
}

/// A Claude Code session whose context grows by exactly what enters it, at four bytes a token.
struct Session {
    rows: Vec<Value>,
    minute: u32,
    cached: u64,
    fresh: u64,
    model: &'static str,
    effort: &'static str,
}

impl Session {
    fn new() -> Self {
        Self {
            rows: Vec::new(),
            minute: 0,
            cached: 0,
            fresh: 10_000,
            model: "claude-sonnet-4-6",
            effort: "low",
        }
    }

    fn row(&mut self, mut row: Value) -> &mut Self {
        let at = format!("2026-03-01T{:02}:{:02}:00Z", self.minute / 60, self.minute % 60);
        (row["timestamp"], row["sessionId"], row["effort"]) =
            (json!(at), json!("s1"), json!(self.effort));
        self.rows.push(row);
        self
    }

    fn call(&mut self, tool: &str, input: Value, result: String) -> &mut Self {
        let id = format!("id{}", self.rows.len());
        let usage = json!({"cache_read_input_tokens": self.cached, "cache_creation_input_tokens": self.fresh, "output_tokens": 10});
        let content = json!([{"type": "tool_use", "id": id, "name": tool, "input": input}]);
        self.minute += 1;
        self.row(json!({"type": "assistant", "message": {"id": id, "model": self.model, "usage": usage, "content": content}}));
        (self.cached, self.fresh) = (self.cached + self.fresh, 10 + result.len() as u64 / 4);
        self.row(json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": id, "content": result}]}}))
    }

    fn shell(&mut self, command: &str, bytes: usize) -> &mut Self {
        self.call("Bash", json!({"command": command}), "x".repeat(bytes))
    }

    fn read(&mut self, content: &str) -> &mut Self {
        self.call("Read", json!({"file_path": "/work/a.rs"}), content.repeat(4000))
    }

    /// The next request finds this many tokens missing from the cache.
    fn lose(&mut self, tokens: u64) -> &mut Self {
        (self.cached, self.fresh) = (self.cached - tokens, self.fresh + tokens);
        self
    }

    fn compact(&mut self) -> &mut Self {
        (self.cached, self.fresh) = (10_000, 500);
        self.row(json!({"type": "system", "subtype": "compact_boundary"}))
    }

    fn insights(&self) -> Insights {
        let home = Home::new();
        home.write(TRANSCRIPT, lines(&self.rows));
        let insights = insights(&home);
        assert_adds_up(&insights, "session");
        insights
    }
}

#[test]
fn a_result_is_written_once_and_read_until_compaction() {
    let found = Session::new()
        .shell("git log", 4000)
        .shell("true", 0)
        .shell("true", 0)
        .shell("true", 0)
        .compact()
        .shell("true", 0)
        .insights();
    let git = &found.subcommands[0];
    assert_eq!(
        (git.name.as_str(), git.calls, git.result_bytes, git.cost.carried_tokens),
        ("git log", 1, 4000, 3000)
    );
    // 1,000 tokens: one write at $3.75 a million, and two reads at $0.30.
    assert!((git.cost.cost_usd.unwrap() - 0.00435).abs() < 1e-9);
    let part =
        |kind| found.breakdown.iter().find(|part| part.part == kind).unwrap().cost.carried_tokens;
    assert_eq!(
        [PartKind::FixedContext, PartKind::Output, PartKind::Unexplained].map(part),
        [50_000, 50, 0]
    );
    assert_eq!((found.ceilings[0].subject, found.ceilings[0].cost.carried_tokens), ("rtk", 3000));
}

#[test]
fn a_clean_session_raises_no_alarm() {
    let mut session = Session::new();
    session.row(json!({"type": "attachment", "attachment": {"type": "skill_listing", "names": ["init"], "content": "- init: x"}}));
    let found = session
        .read("a")
        .read("b")
        .compact()
        .read("b")
        .shell("ls", 19_999)
        .lose(4_999)
        .shell("ls", 0)
        .insights();
    assert_eq!(
        (
            found.cache_misses.count,
            found.rereads.count,
            found.oversized_results.count,
            found.unused.len()
        ),
        (0, 0, 0, 0)
    );
    assert!(found.advice.iter().all(|advice| advice.code == "try-optimizer"));
}

#[test]
fn each_cache_miss_has_its_size_and_likely_cause() {
    type Change = fn(&mut Session);
    let cases: [(Change, _); 6] = [
        (|it| it.minute += 5, MissCause::Idle),
        (|it| it.minute += 4, MissCause::Unknown),
        (|it| it.model = "claude-sonnet-4-5", MissCause::ModelChange),
        (|it| it.effort = "high", MissCause::SettingsChange),
        (
            |it| _ = it.row(json!({"type": "system", "subtype": "compact_boundary"})),
            MissCause::Compaction,
        ),
        (|_| (), MissCause::Unknown),
    ];
    for (change, cause) in cases {
        let mut session = Session::new();
        change(session.shell("ls", 0));
        let found = session.lose(5_000).shell("ls", 0).insights();
        let [miss] = &found.cache_misses.worst[..] else { panic!("{found:#?}") };
        assert_eq!(
            (miss.cause, miss.missed_tokens, found.advice[0].code),
            (cause, 5_000, "cache-misses")
        );
        assert!((miss.cost.cost_usd.unwrap() - 5_000.0 * (3.75 - 0.3) / 1e6).abs() < 1e-9);
    }
}

#[test]
fn rereads_oversized_results_and_unused_extensions_are_found() {
    let mut session = Session::new();
    let listing = json!({"type": "skill_listing", "names": ["deploy", "notes"], "content": "- deploy: Ships it\n- notes: Keeps"});
    session.row(json!({"type": "attachment", "attachment": listing}));
    session.row(json!({"type": "attachment", "attachment": {"type": "deferred_tools_delta", "addedNames": ["mcp__a__x", "mcp__b__y"]}}));
    session.read("a").read("a").shell("cargo test", 20_000).call(
        "mcp__a__x",
        json!({}),
        "é".into(),
    );
    let found = session.call("Skill", json!({"skill": "notes"}), "ok".into()).insights();
    let reread = &found.rereads.worst[0];
    assert_eq!(
        (reread.file.as_deref(), reread.result_bytes, reread.cost.carried_tokens),
        (Some("/work/a.rs"), 4000, 3000)
    );
    assert_eq!(
        Vec::from_iter(
            found.oversized_results.worst.iter().map(|it| (it.tool.as_str(), it.result_bytes))
        ),
        [("Bash cargo test", 20_000)]
    );
    assert_eq!(
        Vec::from_iter(found.unused.iter().map(|it| (it.name.as_str(), it.bytes))),
        [("deploy", 18), ("b", 10)]
    );
    assert_eq!((found.mcp_servers[0].result_bytes, found.skills[0].name.as_str()), (2, "notes"));
}

/// The tool results in some logs, each once, by a reading that shares nothing with the importer's.
fn logged_results(home: &Home) -> (u64, u64) {
    fn bytes(content: &Value) -> usize {
        content.as_array().map_or(content.as_str().unwrap_or_default().len(), |it| {
            it.iter().map(|block| bytes(&block["text"])).sum()
        })
    }
    let mut results = std::collections::BTreeMap::new();
    let logs = walkdir::WalkDir::new(home.root()).into_iter().map(|it| it.unwrap().into_path());
    for log in logs.filter(|path| path.extension().is_some_and(|it| it == "jsonl")) {
        for row in std::fs::read_to_string(log)
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
        {
            let blocks = row["message"]["content"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|it| it["type"] == "tool_result");
            results.extend(
                blocks.map(|block| (block["tool_use_id"].to_string(), bytes(&block["content"]))),
            );
            let output = &row["payload"]["output"];
            results.extend(
                (!output.is_null()).then(|| (row["payload"]["call_id"].to_string(), bytes(output))),
            );
        }
    }
    (results.len() as u64, results.values().sum::<usize>() as u64)
}

#[test]
fn every_scenario_adds_up_and_counts_each_result_once() {
    let all = || scenarios("claude-code", ".claude").chain(scenarios("codex", ".codex"));
    for ((name, home, _), (_, usage_only, _)) in all().zip(all()) {
        let found = insights(&home);
        assert_eq!(calls_and_bytes(&found), logged_results(&home), "{name}");
        assert_eq!(home.history(By::Session), usage_only.history(By::Session), "{name}");
        assert_eq!(found.totals, usage_only.history(By::Day).totals, "{name}");
        assert_adds_up(&found, &name);
    }
}

#[test]
fn any_period_adds_up_and_the_data_outlives_the_logs() {
    let home = Home::new();
    write(home.root(), &Spec { bytes: 3_000_000, filler: 0.2, days: 2, ..Spec::default() })
        .unwrap();
    let (all, logged) = (insights(&home), logged_results(&home));
    assert_eq!(calls_and_bytes(&all), logged);
    let cut = Some("2026-12-31T09:07:00Z".parse().unwrap());
    let halves = [Period { since: None, until: cut }, Period { since: cut, until: None }]
        .map(|it| insights_of(&home, &Filter::during(it)));
    halves.iter().for_each(|half| assert_adds_up(half, "half"));
    assert_eq!(calls_and_bytes(&halves[0]).0 + calls_and_bytes(&halves[1]).0, logged.0);

    let events = home.events();
    home.books().rebuild().unwrap();
    insights(&home);
    [".claude", ".codex"]
        .into_iter()
        .for_each(|dir| std::fs::remove_dir_all(home.path(dir)).unwrap());
    assert_eq!((json!(insights(&home)), home.events()), (json!(all), events));
}

#[test]
fn memos_never_change_a_report() {
    let home = Home::new();
    let since = Some("2026-12-30T09:07:00Z".parse().unwrap());
    let project = Some(home.books().project_id("/home/dev/project0".as_ref()).unwrap());
    let filters = [
        Filter::default(),
        Filter::during(Period { since, until: None }),
        Filter::during(Period { since: None, until: since }),
        Filter { project, ..Filter::default() },
    ];
    let reports = || filters.each_ref().map(|filter| json!(insights_of(&home, filter)));
    let changes: [&dyn Fn(); 5] = [
        &|| home.copy("usage/codex/v0.130-fork", ".codex"),
        &|| drop(write(home.root(), &Spec { filler: 0.1, days: 6, ..Spec::default() }).unwrap()),
        &|| drop(write(home.root(), &Spec { bytes: 1, days: 6, seed: 2, ..Spec::default() })),
        &|| drop(home.write("state/config.toml", "[[prices]]\nmodel = 'gpt-5.5'\ninput = 99")),
        &|| home.copy("usage/claude-code/resume-fork", ".claude"),
    ];
    let mut before = reports();
    for change in changes {
        change();
        let remembered = reports();
        assert_ne!(remembered[0], before[0]);
        assert_eq!(remembered, reports());
        for (filter, remembered) in filters.iter().zip(&remembered) {
            home.ledger().drop_caches().unwrap();
            assert_eq!(json!(insights_of(&home, filter)), *remembered);
        }
        before = reports();
    }
}

#[test]
fn a_log_imported_line_by_line_gives_the_same_report() {
    for (scenario, dir) in [("claude-code/tools", ".claude"), ("codex/tools-code-mode", ".codex")] {
        let (whole, grown) = (Home::new(), Home::new());
        whole.copy(&format!("usage/{scenario}"), dir);
        let mut files =
            walkdir::WalkDir::new(whole.root()).into_iter().map(|it| it.unwrap().into_path());
        let log = files.find(|path| path.extension().is_some_and(|it| it == "jsonl")).unwrap();
        let text = std::fs::read_to_string(&log).unwrap();
        for (end, _) in text.match_indices('\n') {
            grown.write(log.strip_prefix(whole.root()).unwrap(), &text[..=end]);
            insights(&grown);
        }
        assert_eq!(json!(insights(&grown)), json!(insights(&whole)));
    }
}

#[test]
fn insights_as_text() {
    let home = Home::new();
    home.copy("usage/claude-code/tools", ".claude");
    insta::assert_snapshot!(home.run(&["insights", "--session", "50a46"]), @"
    Where the tokens went, all time
    7 requests, 44.7k tokens, $0.05 at list prices. The split is an estimate.

      Tool results   <$0.01   1.0%  ▌
      Fixed context   $0.04  81.0%  ████████████████████████████████▌
      Conversation   <$0.01   3.1%  █▎
      Output          $0.01  11.7%  ████▊
      Unexplained    <$0.01   3.1%  █▍

    Context over time
    Request  Time         Tokens
          1  01-02 12:35   6,010  █████████████████████████████▏
          2  01-02 12:35   6,113  █████████████████████████████▋
          3  01-02 12:35   6,233  ██████████████████████████████▎
          4  01-02 12:35   6,363  ██████████████████████████████▉
          5  01-02 12:35   6,503  ███████████████████████████████▌
          6  01-02 12:35   6,553  ███████████████████████████████▊
          7  01-02 12:35   6,613  ████████████████████████████████

    Carried cost: a result is paid for again by each later request
                    Calls  Bytes    Cost  Share
    Tools
      Edit              1    128  <$0.01   0.4%
      Write             1    118  <$0.01   0.3%
      Bash              3     76  <$0.01   0.2%
      Read              1     25  <$0.01   0.1%
    Shell programs
      git               1     42  <$0.01   0.1%
      echo              1     19  <$0.01   0.1%
      ls                1     15  <$0.01  <0.1%
    Subcommands
      git status        1     42  <$0.01   0.1%

    Waste: none found

    Ceilings: the most that each could save here, not what it would
      RTK          shell output                   <$0.01  0.2%
      HarnessTrim  shell output                   <$0.01  0.2%
      Headroom     tool results and conversation  <$0.01  4.1%
      mcptoon      MCP results and tool lists      $0.00  0.0%
      GitNexus     reading and searching files    <$0.01  0.1%

    Shell commands that an optimizer rewrote
      Claude Code  2 of 3 (66.7%)

    Advice
      Nothing here is large enough to act on.

    Next: token-harness savings
    --- exit 0
    ");
    assert_eq!(home.run(&["insights", "--session", "nothing"]).code, 2);
}

#[test]
#[ignore = "needs the real claude, codex and rtk"]
fn calls_and_bytes_equal_what_the_real_clients_sent() {
    for client in ["claude", "codex", DIRECT_TOOLS_MODEL] {
        let replies = [
            Reply::shell("ls -la /usr"),
            Reply::shell("printf 'größe\\n\"x\"'; exit 3"),
            Reply::text("Done."),
        ];
        let model = ScriptedModel::playing(replies).unwrap();
        let home = Home::with_clients(&model).with_programs(&["rtk"]);
        let hook = |agent| json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": format!("rtk hook {agent}")}]}]}});
        home.write(".claude/settings.json", hook("claude").to_string());
        home.write(".codex/hooks.json", hook("codex").to_string());
        let mut command = if client == "claude" { home.claude("Go") } else { home.codex("Go") };
        command.args((client != "claude").then_some("--dangerously-bypass-hook-trust"));
        command
            .args((client == DIRECT_TOOLS_MODEL).then_some(["-m", client]).into_iter().flatten());
        succeed(command);

        let (found, sent) = (insights(&home), model.requests().last().unwrap().tool_results());
        assert_eq!(
            calls_and_bytes(&found),
            (2, sent.iter().map(|it| it.len() as u64).sum()),
            "{client}: {sent:?}"
        );
        assert_eq!(
            (found.coverage[0].shell_calls, found.coverage[0].percent),
            (2, Some(50.0)),
            "{client}"
        );
        assert!(
            found.programs.iter().any(|program| program.name == "ls") && found.unused.is_empty(),
            "{client}: {found:#?}"
        );
    }
}

#[test]
fn a_wired_optimizer_that_rewrites_nothing_is_pointed_out() {
    use projections::ids::{Harness, Provider};
    for (commands, expected) in [(19, None), (20, Some("optimizer-idle"))] {
        let (home, mut session) = (Home::new(), Session::new());
        let earlier = home.host().at("2026-01-01T00:00:00Z".parse().unwrap());
        let wired = projections::savings::WiringObserved {
            provider: Provider::Rtk,
            harnesses: [Harness::Claude].into(),
        };
        token_harness::ledger::Ledger::open(&earlier).unwrap().append(&wired).unwrap();
        (0..commands).for_each(|_| _ = session.shell("git log", 4000));
        home.write(TRANSCRIPT, lines(&session.rows));
        assert_eq!(insights(&home).advice.first().map(|advice| advice.code), expected);
    }
}

#[test]
fn a_forks_own_report_leaves_out_what_it_copied() {
    for (scenario, dir) in [("claude-code/resume-fork", ".claude"), ("codex/v0.130-fork", ".codex")]
    {
        let home = Home::new();
        home.copy(&format!("usage/{scenario}"), dir);
        for (session, requests, ..) in home.rows(By::Session) {
            let found = insights_of(
                &home,
                &Filter { session: Some(session.as_str().into()), ..Filter::default() },
            );
            assert_eq!(found.timeline.unwrap().len() as u64, requests, "{scenario}");
        }
    }
}
