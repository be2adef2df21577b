use token_harness::cli::commands::COMMANDS;

use crate::support::Home;

#[test]
fn every_command_has_a_manual_page_and_completes() {
    let home = Home::new();
    home.data(&["man", "--out", "man"]);
    let completions = home.run(&["completions", "fish"]).stdout;
    for command in COMMANDS {
        let page = format!("project/man/token-harness-{}.1", command.name.replace(' ', "-"));
        assert!(home.path(&page).exists(), "{page}");
        assert!(command.name.split(' ').all(|word| completions.contains(word)), "{}", command.name);
    }
}

#[test]
fn th_is_the_same_program() {
    let home = Home::new();
    let output =
        home.command(env!("CARGO_BIN_EXE_th")).args(["log", "show", "1"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(String::from_utf8(output.stderr).unwrap(), home.run(&["log", "show", "1"]).stderr);
}
