use crate::support::Home;

#[test]
fn a_note_is_tidy_markdown_of_its_arguments() {
    let ran = Home::new().run(&[
        "handoff",
        "--objective=Fix  the\n\tparser\x1b",
        "--decision=Keep the grammar",
        "--decision=Keep  the grammar ",
        "--changed-file=src/parse.rs",
        "--unresolved= ",
        "--next-action=Run the tests",
    ]);
    insta::assert_snapshot!(ran, @r"
    # Handoff

    Objective: Fix the parser

    Decisions:
    - Keep the grammar

    Changed files:
    - src/parse.rs

    Next action: Run the tests
    --- exit 0
    ");
}

#[test]
fn a_ceiling_under_the_minimum_is_a_usage_error() {
    let arguments = ["handoff", "--objective=a", "--next-action=b", "--max-bytes=255"];
    assert_eq!(Home::new().json(&arguments)["exitCode"], 2);
}
