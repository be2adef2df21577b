//! Help, and the answers to what people mistype.

use token_harness::cli::commands::COMMANDS;
use token_harness::cli::parser::{Line, root};

use crate::support::Home;

#[test]
fn every_example_parses_as_its_own_command() {
    for command in COMMANDS {
        let words = shlex::split(command.example).unwrap();
        let line = Line::new(words.into_iter().take_while(|word| word != "<" && word != ">"));
        let (parsed, _) = line.parse().unwrap_or_else(|error| panic!("{}: {error}", command.name));
        assert!(command.is_under(parsed.name), "{}", command.example);
    }
}

#[test]
fn every_commands_help_shows_its_example() {
    let root = root(None);
    for command in COMMANDS {
        let node = command.name.split(' ').fold(&root, |at, it| at.find_subcommand(it).unwrap());
        let ending = node.get_after_help().unwrap().to_string();
        assert!(ending.ends_with(command.example), "{}: {ending}", command.name);
    }
}

#[test]
fn every_command_and_flag_is_described() {
    fn undescribed(command: &clap::Command) -> Vec<String> {
        let name = command.get_name();
        let flags = command.get_arguments().filter(|flag| flag.get_help().is_none());
        let flags = flags.map(|flag| format!("{name} {}", flag.get_id()));
        let own = command.get_about().is_none().then(|| name.to_owned());
        flags.chain(own).chain(command.get_subcommands().flat_map(undescribed)).collect()
    }
    root(None).debug_assert();
    assert_eq!(undescribed(&root(None)), [""; 0]);
}

#[test]
fn the_help_fits_a_screen() {
    let help = Home::new().run(&["--help"]).stdout;
    assert!(help.lines().count() <= 32, "{help}");
    let words: Vec<_> = help.split([' ', ',', '\n']).collect();
    for command in COMMANDS {
        assert!(words.iter().any(|word| command.is_under(word)), "{}", command.name);
    }
}

#[test]
fn mistakes_say_what_to_type() {
    let home = Home::new();
    let answers = [
        "histroy",
        "install",
        "bundle",
        "bundle exprot",
        "bundle export evidence.json",
        "bundle export --out missing/evidence.json",
        "apply",
        "benchmark-finish --benchmark-id fix",
        "apply --demo",
        "log --project .",
        "--project . rollback",
        "doctor --project missing",
        "history --project missing",
        "uninstall --feature statusbar",
    ]
    .map(|line| format!("$ {line}\n{}\n", home.run(&line.split(' ').collect::<Vec<_>>())));
    insta::assert_snapshot!(answers.join("\n"), @r"
    $ histroy
    --- stderr
    error: Unrecognized subcommand 'histroy'; a similar subcommand exists: 'history'.
      hint: Run `token-harness --help`.
    --- exit 2

    $ install
    --- stderr
    error: There is no command `install`.
      hint: Try `token-harness plan`.
    --- exit 2

    $ bundle
    --- stderr
    Signed evidence that someone else can recompute

    Usage: token-harness bundle <COMMAND>

    Commands:
      export  Write this machine's reports, with the events that they follow from
      verify  Check a bundle and recompute its reports, with no ledger or network
      show    Verify a bundle and print its reports
      import  Verify another machine's bundle and add its events to your reports
      forget  Leave an imported machine out of your reports again
      help    Print this message or the help of the given subcommand(s)

    Options:
      -h, --help  Print help

    Example:
      token-harness bundle export --since 30d --out evidence.json
    --- exit 2

    $ bundle exprot
    --- stderr
    error: Unrecognized subcommand 'exprot'; a similar subcommand exists: 'export'.
      hint: Run `token-harness bundle --help`.
    --- exit 2

    $ bundle export evidence.json
    --- stderr
    error: Unexpected argument 'evidence.json' found.
      hint: An example is `token-harness bundle export --since 30d --out evidence.json`. --help lists all flags.
    --- exit 2

    $ bundle export --out missing/evidence.json
    --- stderr
    error: Invalid value 'missing/evidence.json' for '--out <FILE>': its directory does not exist.
      hint: An example is `token-harness bundle export --since 30d --out evidence.json`. --help lists all flags.
    --- exit 2

    $ apply
    --- stderr
    error: `apply` needs --plan <ID>.
      hint: An example is `token-harness apply --plan 3f9c2a71b0de`. --help lists all flags.
    --- exit 2

    $ benchmark-finish --benchmark-id fix
    --- stderr
    error: `benchmark-finish` needs --variant <VARIANT> and one of --quality <QUALITY>, --check-command <COMMAND>, --from-task <ID>, --discard.
      hint: An example is `token-harness benchmark-finish --benchmark-id fix --variant baseline --quality passed`. --help lists all flags.
    --- exit 2

    $ apply --demo
    --- stderr
    error: `apply` cannot run on the sample.
      hint: Without --demo, it uses your own data.
    --- exit 2

    $ log --project .
    --- stderr
    error: `log` is not about one project.
      hint: Leave out --project.
    --- exit 2

    $ --project . rollback
    --- stderr
    error: `rollback` is not about one project.
      hint: Leave out --project.
    --- exit 2

    $ doctor --project missing
    --- stderr
    error: --project names no directory.
      file: ~/project/missing
      hint: Give the project's directory.
    --- exit 2

    $ history --project missing
    No usage matches (all time, in ~/project/missing).

    Next: token-harness history
    --- exit 0

    $ uninstall --feature statusbar
    Nothing to change

    Next: token-harness status
    --- stderr
    warning: token-harness added nothing for `statusbar` here.
      hint: `token-harness status` names what it added.
    --- exit 0
    ");
    assert_eq!(home.json(&["task", "step"])["exitCode"], 2);
}

#[test]
fn common_flags_may_stand_anywhere() {
    for (typed, name) in [
        ("--demo savings", "savings"),
        ("log --json verify", "log verify"),
        ("--project history session -v list", "session list"),
        ("--demo --no-open", "ui"),
        ("history --agent codex", "history"),
        ("schedule --current claude --candidate codex --task hard", "schedule"),
    ] {
        assert_eq!(Line::new(typed.split(' ')).parse().unwrap().0.name, name);
    }
}

#[test]
fn the_samples_rows_say_that_they_are_a_sample() {
    let home = Home::new();
    for line in ["history --csv --demo", "export reductions --csv --demo"] {
        let ran = home.run(&line.split(' ').collect::<Vec<_>>());
        let (heading, rows) = ran.stdout.split_once('\n').unwrap();
        assert!(heading.ends_with(",sample") && !rows.is_empty(), "{ran}");
        assert!(rows.lines().all(|row| row.ends_with(",true")), "{ran}");
        assert!(ran.stderr.starts_with("Sample data"), "{ran}");
    }
    assert!(home.run(&["export", "usage", "--demo"]).stdout.ends_with(",\"sample\":true}\n"));
    assert_eq!(home.json(&["task", "list", "--demo", "--project", "."])["exitCode"], 2);
    assert!(!home.run(&["history", "--csv"]).stdout.contains("sample"));
}

#[test]
fn a_suggested_path_is_quoted() {
    let ran = Home::new().run(&["bundle", "export", "--out", "my evidence.json"]);
    assert!(ran.stdout.ends_with("bundle verify 'my evidence.json'\n"), "{ran}");
}
