//! Files as people save and type them, odd names, and a clock that goes back.

use serde_json::json;

use super::{each, task_file, text};
use crate::support::Home;

const CLEAN: &str = "+++\ntitle = \"Café\"\nstate = \"open\"\ndone_when = [\"It works\"]\nforbid = [\"db/\"]\n\n\
    [[checks]]\nname = \"unit\"\nrun = \"true\"\nplatforms = [\"linux\"]\n+++\n\n## Steps\n\n- [x] One\n- [ ] Two (check: unit)\n";

#[test]
fn a_task_reads_the_same_however_it_is_saved_or_typed() {
    let home = Home::new();
    let shown = |bytes: &[u8]| {
        home.write(task_file("T-1"), bytes);
        home.ok("task show T-1")
    };
    let clean = shown(CLEAN.as_bytes());
    let utf16 =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_eq!(shown(&utf16), clean);
    for (from, to) in [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " \t\n\n"),
        ("+++\ntitle", "\u{feff}\n+++\nTitle"),
        ("forbid", "FORBID"),
        ("done_when", "doneWhen"),
        ("done_when", "Done-When"),
        ("[[checks]]\nname", "[[Checks]]\nName"),
        ("\"open\"", "\" Open\""),
        ("linux", "Linux"),
        ("## Steps", "## STEPS"),
        ("- [x] ", "  *  [X]  "),
        ("(check: unit)", "(Check:unit)"),
    ] {
        assert_eq!(shown(CLEAN.replace(from, to).as_bytes()), clean, "{to:?}");
    }
}

#[test]
fn a_time_may_be_spelled_in_any_way_that_is_not_ambiguous() {
    use projections::work::parse_time;
    for text in
        ["2027-01-02 12:00", "2027-01-02T12:00:00", "2027-01-02T14:00:00+0200", "2027-01-02-1200"]
    {
        assert_eq!(parse_time(text), "2027-01-02T12:00:00Z".parse().ok(), "{text}");
    }
    assert_eq!(parse_time("02/01/2027"), None);
}

#[test]
fn an_edit_keeps_the_spelling_of_keys() {
    let home = Home::new();
    home.write(task_file("T-1"), CLEAN.replace("state", "State").replace("run =", "command ="));
    home.ok("task edit T-1 --check unit=false");
    home.ok("task block T-1 -r Later");
    let written = home.text_of(task_file("T-1"));
    assert!(
        written.contains("State = \"blocked\"") && written.contains("command = \"false\""),
        "{written}"
    );

    home.write("project/.token-harness/config.toml", "Mode = \"Quick\"\n[Guard]\nPush = \"ASK\"\n");
    assert_eq!(home.ok("config get mode")["value"], "quick");
    home.approve("config set guard.push off");
    home.approve("config unset mode");
    assert_eq!(home.text_of("project/.token-harness/config.toml"), "[Guard]\nPush = \"off\"\n");
}

#[test]
fn what_cannot_be_read_is_named_and_left_alone() {
    let home = Home::new();
    let latin1: Vec<_> = CLEAN.chars().map(|letter| letter as u8).collect();
    let path = home.write(task_file("T-1"), &latin1);
    home.write(task_file("T-2"), CLEAN.replace("state", "Title"));
    home.write("project/.token-harness/tasks/T-3.MD", CLEAN);
    home.write(task_file("T-4; reboot"), CLEAN);
    home.write(task_file("my task"), CLEAN.replace("[x]", "[ ]"));
    let list = home.th("task list");
    let mut messages = each(&list["diagnostics"], "message");
    messages.sort();
    assert_eq!(
        messages,
        [
            "T-1.md, line 2: it is not UTF-8, so save it as that",
            "T-2.md, line 2: `title` is set twice, in two spellings",
            "T-3.MD is left out.",
            "T-4; reboot.md is left out.",
        ]
    );
    assert_eq!(home.refused("task edit T-1 --priority 1"), "file-damaged");
    assert_eq!(std::fs::read(path).unwrap(), latin1);
    assert_eq!(home.ok("task show 'my task'")["next"], "task start 'my task'");
}

#[cfg(target_os = "linux")]
#[test]
fn a_project_works_in_a_path_with_spaces_and_bytes_that_are_not_utf8() {
    use std::os::unix::ffi::OsStrExt;
    let home = super::repository();
    let dir = home.path(std::ffi::OsStr::from_bytes(b"my caf\xe9"));
    std::fs::rename(home.path("project"), &dir).unwrap();
    std::os::unix::fs::symlink(&dir, home.path("project")).unwrap();
    home.add("Fix --check 'a=grep good app.txt' --start");
    home.write(dir.join(std::ffi::OsStr::from_bytes(b".token-harness/tasks/\xff.md")), CLEAN);
    assert_eq!(home.th("task list")["diagnostics"][0]["code"], "file-unfit");
    home.ok("note add map Totals --path app.txt");
    home.ok("session close");
    assert_eq!(home.ok("task done")["outcome"], "verified");
}

#[test]
fn a_code_block_that_is_never_closed_hides_no_step() {
    let home = Home::new();
    home.add("Fix --plan '```sh' -s One --check a=true --start");
    assert_eq!(home.exits(3, "task done")["obstacles"][0]["steps"], json!([1]));
}

#[test]
fn a_clock_that_goes_back_loses_no_progress() {
    let home = Home::new();
    let id = home.add("Fix --check a=true --start");
    home.ok("note add did Before");
    home.ok("session close");
    let home = home.var("TOKEN_HARNESS_NOW", "2026-06-01T00:00:00Z");
    home.ok("note add did After");
    assert_eq!(
        home.text_of("project/.token-harness/local/progress.md"),
        "# Progress\n\n- did: After\n"
    );
    assert_eq!(home.ok("task done")["outcome"], "verified");
    assert_eq!(text(&home.ok(&format!("task show {id}"))["outcome"]), "verified");
}

#[test]
fn a_dependency_is_met_through_any_chain_of_successors() {
    let home = Home::new();
    for (id, rest) in [
        ("T-a", "after = ['t-B']"),
        ("T-b", "state = 'dropped'\nsuperseded_by = 'T-c'"),
        ("T-c", "state = 'dropped'\nsuperseded_by = 'T-d'"),
        ("T-d", "state = 'done'"),
    ] {
        home.write(task_file(id), format!("+++\ntitle = 'x'\n{rest}\n+++\n"));
    }
    assert_eq!(each(&home.ok("task list --ready")["tasks"], "id"), ["T-a"]);
}
