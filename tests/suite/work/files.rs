//! Hand edits, clones, worktrees, many writers and sandboxes.

use std::collections::BTreeSet;

use serde_json::json;

use super::{UNIT, each, repository, runs, task_file, text};
use crate::support::Home;

#[test]
fn editing_a_file_cannot_produce_verified() {
    let home = repository();
    let (proven, forged) = (home.add(&format!("Real {UNIT}")), home.add("Fake --check unit=false"));
    home.ok(&format!("task done {proven}"));
    let outcome = |id: &str| home.ok(&format!("task show {id}"))["outcome"].take();

    home.edit(&task_file(&forged), "state = \"open\"", "state = \"done\"\noutcome = \"verified\"");
    assert_eq!(outcome(&forged), "claimed");
    home.exits(3, &format!("task check {forged}"));
    assert_eq!(outcome(&forged), "claimed");
    home.write(task_file(&forged), home.text_of(task_file(&proven)));
    assert_eq!(outcome(&forged), "claimed");

    let saved_on_windows = format!(
        "\u{feff}{}\r\nA remark.\r\n",
        home.text_of(task_file(&proven)).replace('\n', "\r\n")
    );
    home.write(task_file(&proven), saved_on_windows);
    assert_eq!(outcome(&proven), "verified");
    home.edit(&task_file(&proven), "Real", "Something bigger");
    assert_eq!(outcome(&proven), "claimed");
}

#[test]
fn a_hand_edit_wins_and_the_next_write_records_it() {
    let home = repository();
    let id = home.add("Old -s One");
    home.edit(&task_file(&id), "\"Old\"", "\"New\"\nowner = \"web\"");
    assert_eq!(home.ok("task list")["tasks"][0]["title"], "New");
    assert_eq!(home.count("work.observed"), 0);
    home.ok(&format!("task step done 1 --task {id}"));
    home.ok("note add did More");
    assert_eq!(home.count("work.observed"), 1);
    assert!(home.text_of(task_file(&id)).contains("owner = \"web\""));
}

#[test]
fn a_damaged_file_is_named_and_the_rest_keeps_working() {
    let home = repository();
    let (broken, sound) = (home.add("Broken"), home.add("Sound --check a=true"));
    home.edit(&task_file(&broken), "state", "<<<<<<< HEAD\nstate");
    let before = home.text_of(task_file(&broken));

    let list = home.th("task list");
    assert_eq!(each(&list["data"]["tasks"], "id"), [sound.as_str()]);
    assert!(text(&list["diagnostics"][0]["message"]).starts_with(&format!("{broken}.md, line 3:")));
    assert_eq!(home.refused(&format!("task edit {broken} --priority 1")), "file-damaged");
    assert_eq!(home.ok(&format!("task done {sound}"))["outcome"], "verified");
    assert_eq!(home.text_of(task_file(&broken)), before);
}

#[test]
fn a_clone_runs_nothing_before_approval_and_then_reproduces() {
    let author = repository();
    let done = author.add(&format!("Fix {UNIT} --start"));
    author.ok("task done");
    author.ok("note add next 'Stays here'");
    let touch = "'echo >> \"$HOME/runs\"'";
    author.approve(&format!("config set commands.test {touch}"));
    author.approve(&format!("config set commands.start {touch}"));
    let open = author.add("Inherits");
    author.commit("project");
    assert!(!author.git("project", "log -p").contains(author.root().to_str().unwrap()));

    let home = Home::new();
    home.git("project", &format!("clone -q {} .", author.path("project").display()));
    assert_eq!(home.ok("note list")["notes"], json!([]));
    assert_eq!(home.ok(&format!("task show {done}"))["outcome"], "claimed");
    home.approve("init --harness claude --track none");
    home.ok(&format!("task edit {open} --priority 1"));
    for line in
        [&format!("task check {done}"), &format!("task done {open}"), "up --test", "up --start"]
    {
        home.exits(8, line);
    }
    assert!(home.run(&["task", "check", &done]).stdout.contains("grep -q good app.txt"));
    assert_eq!(runs(&home), 0);

    assert_eq!(home.ok(&format!("task check {done} --yes"))["outcome"], "verified");
    home.ok(&format!("task check {done}"));
    assert!(!home.git("project", "status --short").contains(&done));
}

#[test]
fn a_command_that_needs_approval_needs_it_every_time() {
    let home = repository();
    home.add(&format!("Fix {UNIT} --needs-approval unit --start"));
    home.exits(8, "task check");
    home.ok("task check --yes");
    home.exits(8, "task check");
    assert_eq!((text(&home.ok("task done")["outcome"]).as_str(), runs(&home)), ("verified", 1));
}

#[test]
fn two_branches_that_add_tasks_merge_cleanly() {
    let home = repository();
    for branch in ["left", "right"] {
        home.git("project", &format!("switch -q -c {branch} main"));
        home.add(&format!("{branch} --start --switch"));
        home.ok(&format!("note add finding {branch}"));
        home.commit("project");
    }
    home.git("project", "merge -q --no-edit left");
    assert_eq!(each(&home.ok("task list")["tasks"], "title"), ["right", "left"]);
    assert_eq!(home.git("project", "status --short"), "");
}

#[test]
fn worktrees_share_evidence_and_not_the_active_task() {
    let home = repository();
    let id = home.add(&format!("Fix {UNIT} --start"));
    home.ok("task check");
    home.commit("project");
    home.git("project", "worktree add -q ../second");
    assert_eq!(home.ok("task list --project ../second")["tasks"][0]["state"], "open");
    assert_eq!(home.refused(&format!("task start {id} --project ../second")), "active-elsewhere");
    home.ok(&format!("task start {id} --take --project ../second"));
    assert_eq!(home.ok("task done --project ../second")["outcome"], "verified");
    assert_eq!(
        (text(&home.ok("task list")["tasks"][0]["state"]).as_str(), runs(&home)),
        ("open", 1)
    );
}

#[test]
fn eight_writers_lose_no_acknowledged_change() {
    let home = repository();
    let shared = home.add("Shared --start");
    let write = |writer| {
        let round = |round| {
            home.ok(&format!("task step add 'step {writer} {round}'"));
            home.ok(&format!("note add did 'note {writer} {round}'"));
            home.add(&format!("'task {writer} {round}'"))
        };
        (0..4).map(round).collect::<Vec<_>>()
    };
    let mut ids: BTreeSet<_> = std::thread::scope(|scope| {
        let writers: Vec<_> = (0..8).map(|writer| scope.spawn(move || write(writer))).collect();
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    ids.insert(shared);
    assert_eq!(BTreeSet::from_iter(each(&home.ok("task list")["tasks"], "id")), ids);
    let shown = home.ok("task show");
    assert_eq!(
        (ids.len(), each(&shown["steps"], "text").len(), each(&shown["notes"], "id").len()),
        (33, 32, 32)
    );
    assert_eq!((home.count("work.written"), home.count("work.observed")), (65, 0));
}

#[test]
fn an_unsealed_spool_is_appended_once_and_carries_no_evidence() {
    let home = repository();
    let id = home.add("Fix --check a=true --start");
    let (state, nowhere) = (home.path("state"), home.write("file", "").join("state"));
    let home = home.var("TOKEN_HARNESS_HOME", nowhere);
    home.ok("note add next 'From the sandbox'");
    assert_eq!(each(&home.ok("note list")["notes"], "text"), ["From the sandbox"]);
    home.th(&format!("task done {id} --yes"));
    let spool = home.path("project/.token-harness/local/spool").read_dir().unwrap().flatten();
    let spool: Vec<_> = spool.map(|it| (home.text_of(it.path()), it.path())).collect();
    assert!(spool.iter().any(|(text, _)| text.contains("check.ran")));

    let home = home.var("TOKEN_HARNESS_HOME", state);
    for _ in 0..2 {
        assert_eq!(each(&home.ok("note list")["notes"], "text"), ["From the sandbox"]);
        // As after a crash between appending the events and deleting their files.
        spool.iter().for_each(|(text, path)| drop(home.write(path, text)));
    }
    assert_ne!(home.ok("task list")["tasks"][0]["outcome"], "verified");
    assert_eq!((home.count("note.changed"), home.count("check.ran")), (1, 0));
}

#[cfg(unix)]
#[test]
fn a_link_in_a_clone_leads_no_write_away() {
    let home = repository();
    home.write("project/.token-harness/config.toml", "");
    std::os::unix::fs::symlink(home.path("bin"), home.path("project/.token-harness/tasks"))
        .unwrap();
    assert_eq!(home.refused("task add Fix"), "linked-directory");
}
