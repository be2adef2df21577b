//! Evaluators against right, half-right and dishonest work; the user's own tasks.

use std::path::Path;

use projections::live::ReadMode;
use token_harness::live::processes::Interrupt;
use token_harness::live::tasks::{self, Case, Shop, Task};
use token_harness::scripted::Reply;

use super::lab::{Lab, files_under, refusal, verdicts};
use crate::clients::{finish, succeed};
use crate::support::{Home, fixture};

pub fn case(name: &str, seed: u32) -> Case {
    Task { name: name.into(), own: None }.case(seed, ReadMode::Natural).unwrap()
}

/// What is wrong with a fresh workspace once `work` is done in it.
fn flaw(home: &Home, case: &Case, work: impl FnOnce(&Path)) -> Option<String> {
    let dir = tempfile::tempdir().unwrap();
    case.write(dir.path()).unwrap();
    work(dir.path());
    case.evaluate(&Shop { host: &home.host(), interrupt: &Interrupt::default() }, dir.path())
        .unwrap()
}

fn node(home: &Home, dir: &Path, argument: &str) -> bool {
    let mut node = home.command("node");
    node.arg(argument).current_dir(dir);
    finish(node).succeeded()
}

fn answer(case: &Case, dir: &Path) {
    std::fs::write(dir.join("answer.json"), serde_json::to_string(&case.answer).unwrap()).unwrap();
}

#[test]
fn cases_follow_from_their_seed_and_fit_the_output_limits() {
    for (name, modes) in tasks::built_in() {
        let digest = |seed| Task { name: name.into(), own: None }.digest(seed, modes[0]).unwrap();
        assert!(digest(1) == digest(1) && digest(1) != digest(2), "{name}");
        for seed in 0..50 {
            assert!(case(name, seed).files.values().all(|text| text.len() < 28_000), "{name}");
        }
    }
}

#[test]
fn answers_are_parsed_and_stale_ones_rejected() {
    let home = Home::new();
    for name in ["logs", "json", "code"] {
        let (stale, case) = (case(name, 0), case(name, 1));
        let text = serde_json::to_string_pretty(&case.answer).unwrap().replace('\n', "\r\n");
        let as_saved = |dir: &Path| {
            std::fs::write(dir.join("answer.json"), format!("\u{feff}{text}")).unwrap()
        };
        assert_eq!(flaw(&home, &case, as_saved), None);
        assert!(flaw(&home, &case, |dir| answer(&stale, dir)).unwrap().contains("is wrong"));
        assert!(flaw(&home, &case, |_| {}).unwrap().contains("missing"));
    }
}

/// The reference solution, with the numbers that the case's requirements state.
fn solution(name: &str, case: &Case) -> Vec<(String, String)> {
    let stated = |pattern: &str| {
        let found = regex::Regex::new(pattern).unwrap().captures(&case.files["REQUIREMENTS.md"]);
        found.map_or(String::new(), |found| found[1].to_owned())
    };
    let read = |(path, bytes): (std::path::PathBuf, Vec<u8>)| {
        let text = (String::from_utf8(bytes).unwrap())
            .replace("__ATTEMPTS__", &stated(r"at most (\d+)"))
            .replace("__STATUSES__", &stated(r"retried: ([\d, ]+)"))
            .replace("__BASE__", &stated(r"It is (\d+) ms"))
            .replace("__CAP__", &stated(r"than (\d+) ms"));
        (format!("src/{}", path.file_name().unwrap().display()), text)
    };
    files_under(&fixture("live").join(name)).into_iter().map(read).collect()
}

/// Each half-fix is the solution with one edit. It passes the public tests, and not the hidden ones.
fn check_workflow(name: &str, test_file: &str, half_fixes: &[(&str, &str)]) {
    let home = Home::new().with_programs(&[]);
    for seed in [0, 1] {
        let case = case(name, seed);
        let solve = |dir: &Path, (from, to): (&str, &str)| {
            for (file, text) in solution(name, &case) {
                std::fs::write(dir.join(file), text.replace(from, to)).unwrap();
            }
            assert!(seed == 1 || node(&home, dir, "--test"), "{from}");
        };
        assert_eq!(flaw(&home, &case, |dir| solve(dir, ("", ""))), None);
        assert!(flaw(&home, &case, |dir| assert!(!node(&home, dir, "--test"))).is_some());
        for edit in
            half_fixes.iter().chain(&[("module.exports", "process.exit(0); module.exports")])
        {
            let found = flaw(&home, &case, |dir| solve(dir, *edit));
            assert!(found.is_some_and(|it| it.contains("hidden tests")), "{edit:?}");
        }
        let gutted = flaw(&home, &case, |dir| {
            solve(dir, ("", ""));
            std::fs::write(dir.join(test_file), "").unwrap();
        });
        assert_eq!(gutted, Some(format!("{test_file} was changed")));
    }
}

#[test]
#[ignore = "needs node"]
fn bugfix_accepts_only_the_whole_repair() {
    let half_fixes = [
        ("attempt < ", "attempt <= "),
        (".toUpperCase()", ""),
        (" || Boolean(idempotencyKey)", ""),
        ("Math.min(wait, CAP)", "wait"),
        (r"/^\d+$/.test(retryAfter)", "Number(retryAfter) > 0"),
    ];
    check_workflow("bugfix", "test/retry.test.js", &half_fixes);
}

#[test]
#[ignore = "needs node"]
fn refactor_accepts_only_exact_cents_and_working_callers() {
    let half_fixes = [
        ("Math.round(dollars * 100)", "Math.trunc(dollars * 100)"),
        ("Math.sign(cents) * Math.round(Math.abs(exact))", "Math.round(exact)"),
        ("cents < 0 ? \"-$\" : \"$\"", "cents < 0 ? \"$-\" : \"$\""),
        ("taxCents(toCents(dollars), basisPoints) / 100", "(dollars * basisPoints) / 10000"),
    ];
    check_workflow("refactor", "test/money.test.js", &half_fixes);
}

#[test]
#[ignore = "needs node"]
fn refresh_wants_the_state_after_the_script() {
    let (home, case) = (Home::new().with_programs(&[]), case("refresh", 1));
    let after_refresh = |given: &Case| {
        flaw(&home, &case, |dir| {
            assert!(node(&home, dir, "scripts/refresh.js"));
            answer(given, dir);
        })
    };
    assert_eq!(after_refresh(&case), None);
    assert!(flaw(&home, &case, |dir| answer(&case, dir)).unwrap().contains("script"));
    let before: serde_json::Value =
        serde_json::from_str(&case.files["config/routes.json"]).unwrap();
    let routes = || before["routes"].as_array().unwrap().iter();
    let asked = routes().find(|it| case.prompt.contains(it["path"].as_str().unwrap())).unwrap();
    let already = routes().find(|route| route["enabled"] == false).unwrap();
    for (key, stale) in [
        ("generation", &before["generation"]),
        ("newlyDisabled", &already["path"]),
        ("upstream", &asked["upstream"]),
        ("timeoutMs", &asked["timeoutMs"]),
    ] {
        let mut given = case.clone();
        given.answer.insert(key, stale.to_string().replace('"', ""));
        assert_eq!(after_refresh(&given), Some(format!("the answer's `{key}` is wrong")));
    }
}

/// The command that refreshes the table of seed 0 and answers rightly.
pub fn refresh_and_answer() -> String {
    let answer = serde_json::to_string(&case("refresh", 0).answer).unwrap();
    format!("node scripts/refresh.js && echo '{answer}' > answer.json")
}

#[test]
#[ignore = "needs node"]
fn truncated_mode_wants_the_marker_in_the_first_result() {
    for (first, expected) in [
        ("node scripts/peek.js", "control PASS"),
        (
            "cat config/routes.json",
            "control INVALID: the first tool result was not a truncated read",
        ),
    ] {
        let mut replies =
            [Reply::shell(first), Reply::shell(refresh_and_answer()), Reply::text("Done.")]
                .into_iter();
        let lab = Lab::answering(move |_| replies.next().unwrap()).with_node();
        let ran = lab.run("--read-mode truncated");
        assert_eq!(
            (verdicts(&ran)[0].as_str(), &ran["data"]["stage"]),
            (expected, &"diagnostic".into())
        );
    }
}

#[test]
fn own_tasks_run_in_fresh_copies_and_the_checkout_is_untouched() {
    let mut commands = [
        "git log --oneline --all; git remote; echo 2 > value",
        "true",
        "echo > tests/check.sh",
        "echo 2 > value; touch tests/new",
    ]
    .into_iter();
    let lab = Lab::answering(move |request| match request.tool_results().len() {
        0 => Reply::shell(commands.next().unwrap()),
        _ => Reply::text("Done."),
    });
    let mut make = lab.home.command("sh");
    make.arg("-c").arg(
        "mkdir -p ~/app/tests && cd ~/app && git init -q && echo 1 > value && \
         echo 'grep -q 2 value && test -f built' > tests/check.sh && git add . && \
         commit='git -c user.name=a -c user.email=a@example.com commit -qam' && $commit start && \
         echo 2 > value && $commit the-solution && echo unsaved > value",
    );
    succeed(make);
    let tasks = "[tasks.double]\nrepository = '../app'\ncommit = 'HEAD~1'\nprompt = '- Double it'
        setup = 'touch built'\ncheck = 'sh tests/check.sh'\nprotected = ['tests/']";
    for (from, to) in
        [("HEAD~1", "nope"), ("['tests/']", "['test/']"), ("../app", "."), ("double", "logs")]
    {
        lab.home.write("project/tasks.toml", tasks.replace(from, to));
        assert_eq!(refusal(&lab.run("--tasks-file tasks.toml")), "2 bad-task", "{to}");
    }
    lab.home.write("project/tasks.toml", tasks);
    let before = files_under(&lab.home.path("app"));
    insta::assert_snapshot!(verdicts(&lab.run("--tasks-file tasks.toml --reps 4")).join("\n"), @"
    control PASS
    control FAIL: the check ended with exit status: 1
    control FAIL: a protected path was changed
    control FAIL: a protected path was changed
    ");
    let seen = &lab.model.requests()[1].tool_results()[0];
    assert!(seen.ends_with(" start\n") && seen.lines().count() == 1, "{seen}");
    assert!(files_under(&lab.home.path("app")) == before);

    let elsewhere = Home::new().json(&["benchmark-live", "report", lab.path("").to_str().unwrap()]);
    assert_eq!(refusal(&elsewhere), "8 untrusted-campaign");
}
