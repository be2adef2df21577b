//! What each program does with its arguments: run another, change directory, or write files.

use projections::work::guard::UNKNOWN;
use projections::work::guard::options::Options;

use super::walk::{Flow, Walker, World};

/// Programs that run the rest of their arguments: the name, the options that take a value, and how
/// many operands come before the command.
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("builtin", "", 0),
    ("caffeinate", "-t -w", 0),
    ("chronic", "", 0),
    ("command", "", 0),
    ("coproc", "", 0),
    ("doas", "-u -C", 0),
    ("env", "-u -C -S --unset --chdir --split-string", 0),
    ("exec", "-a", 0),
    ("flock", "-w -E --timeout", 1),
    ("gtimeout", "-s -k --signal --kill-after", 1),
    ("ionice", "-c -n --class --classdata", 0),
    ("nice", "-n --adjustment", 0),
    ("noglob", "", 0),
    ("nohup", "", 0),
    ("setsid", "", 0),
    ("stdbuf", "-i -o -e --input --output --error", 0),
    ("sudo", "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir", 0),
    ("taskset", "", 1),
    ("time", "-f -o --format --output", 0),
    ("timeout", "-s -k --signal --kill-after", 1),
    ("unbuffer", "", 0),
    ("winpty", "", 0),
];
const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su"];
/// Subcommands of `rtk` that run the command after them.
const RTK_RUNNERS: &[&str] = &["proxy", "run", "err", "test", "summary"];

/// `/usr/bin/git` and `Git.exe` are both `git`.
fn name_of(program: &str) -> String {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program).to_lowercase();
    name.trim_end_matches(".exe").to_owned()
}

impl Walker<'_> {
    pub fn program(&mut self, words: &[String], world: &World, input: Option<&str>) -> Flow {
        let unchanged = Flow::either([world.clone()].into());
        let Some((program, arguments)) = words.split_first() else { return unchanged };
        if let Some(body) = self.functions.get(program).cloned() {
            // A function that wraps the program of its own name calls that program.
            self.functions.remove(program);
            let flow =
                self.call(&body, &World { parameters: Some(arguments.into()), ..world.clone() });
            self.functions.insert(program.clone(), body);
            return flow.map(|after| World { parameters: world.parameters.clone(), ..after });
        }
        let name = name_of(program);
        if let Some((_, valued, skipped)) = WRAPPERS.iter().find(|(known, ..)| *known == name) {
            return self.wrapped(
                &name,
                &Options::leading(arguments, valued),
                *skipped,
                world,
                input,
            );
        }
        match name.as_str() {
            "git" => return self.git(arguments, world),
            "cd" | "pushd" | "popd" => return self.change_dir(&name, arguments, world),
            "eval" => return self.text(&arguments.join(" "), world),
            "rtk" => return self.rtk(arguments, world, input),
            "xargs" => return self.xargs(arguments, world, input),
            // tree-sitter takes the brace of `time { ...; }` and a second `!` for programs.
            "{" | "!" => return Flow::either(self.inner(arguments, world, input).all()),
            _ if SHELLS.contains(&name.as_str()) => return self.shell(arguments, world, input),
            "exit" | "return" => {
                self.exited.insert(world.clone());
                return Flow::default();
            }
            "read" => {
                let unknown = |world: World, name: &String| world.with(name, &UNKNOWN.to_string());
                return Flow::either([arguments.iter().fold(world.clone(), unknown)].into());
            }
            "trap" => drop(self.text(arguments.first().map_or("", String::as_str), world)),
            "watch" => {
                self.text(&Options::leading(arguments, "-n --interval").operands.join(" "), world);
            }
            "find" => self.find(arguments, world),
            "token-harness" | "th" => self.findings.own.push(arguments.to_vec()),
            _ => self.writes(&written_by(&name, arguments), world),
        }
        unchanged
    }

    fn inner(&mut self, words: &[String], world: &World, input: Option<&str>) -> Flow {
        self.nested(|walker| walker.program(words, world, input))
    }

    pub fn writes(&mut self, paths: &[String], world: &World) {
        self.findings.written.extend(paths.iter().filter_map(|path| world.resolve(path)));
    }

    fn wrapped(
        &mut self,
        name: &str,
        options: &Options,
        skipped: usize,
        world: &World,
        input: Option<&str>,
    ) -> Flow {
        if name == "command" && options.has("-v -V") {
            return Flow::either([world.clone()].into());
        }
        let mut inside = world.clone();
        if let Some(dir) = options.value(if name == "env" { "-C --chdir" } else { "-D --chdir" }) {
            inside.dir = world.resolve(dir);
        }
        let mut words =
            options.value("-S --split-string").and_then(shlex::split).unwrap_or_default();
        words.extend(options.operands.iter().skip(skipped).skip_while(|it| *it == "-").cloned());
        while let Some((variable, value)) = words.first().and_then(|word| word.split_once('=')) {
            inside = inside.with(variable, value);
            words.remove(0);
        }
        let flow = match words.as_slice() {
            [flag, ..] if flag == "-c" => self.shell(&words, &inside, input),
            _ => self.inner(&words, &inside, input),
        };
        let same_shell = matches!(name, "builtin" | "command" | "time");
        if same_shell { flow } else { flow.map(|child| world.after_child(child)) }
    }

    fn shell(&mut self, arguments: &[String], world: &World, input: Option<&str>) -> Flow {
        let options = Options::parse(arguments, "-o -O --rcfile --init-file");
        let script = match options.operand(0) {
            _ if options.has("-n") => None,
            _ if options.has("-c") => {
                let flag = |word: &String| word.starts_with('-') && word.contains('c');
                let after = arguments.iter().skip_while(|word| !flag(word));
                after.map(String::as_str).find(|word| options.operands.iter().any(|it| it == word))
            }
            Some(file) if file != "-" && !options.has("-s") => None,
            _ => input,
        };
        let parameters = options.operands.get(2..).map(<[String]>::to_vec);
        let flow = self.text(script.unwrap_or(":"), &World { parameters, ..world.clone() });
        flow.map(|child| world.after_child(child))
    }

    fn rtk(&mut self, arguments: &[String], world: &World, input: Option<&str>) -> Flow {
        let words = Options::leading(arguments, "").operands;
        match words.split_first() {
            Some((runner, rest)) if RTK_RUNNERS.contains(&runner.as_str()) => {
                match Options::leading(rest, "").operands.as_slice() {
                    [line] => self.text(line, world).map(|child| world.after_child(child)),
                    words => self.inner(words, world, input),
                }
            }
            _ => self.inner(&words, world, input),
        }
    }

    fn xargs(&mut self, arguments: &[String], world: &World, input: Option<&str>) -> Flow {
        let valued = "-I -n -P -L -d -a -E -s --max-args --max-procs --delimiter --arg-file -i?";
        let options = Options::leading(arguments, valued);
        let (unknown, mut worlds) = (UNKNOWN.to_string(), super::walk::Worlds::new());
        let input = input.unwrap_or(&unknown);
        let marker =
            options.value("-I -i --replace").or(options.has("-i --replace").then_some("{}"));
        let mut run = |words: Vec<String>| worlds.extend(self.inner(&words, world, None).all());
        match marker {
            Some(marker) => input.lines().for_each(|line| {
                run(options.operands.iter().map(|word| word.replace(marker, line)).collect());
            }),
            None if options.operands.is_empty() => {}
            None => {
                let added = input.split_whitespace().map(str::to_owned);
                run(options.operands.iter().cloned().chain(added).collect());
            }
        }
        worlds.insert(world.clone());
        Flow::either(worlds)
    }

    fn find(&mut self, arguments: &[String], world: &World) {
        let starts =
            |word: &String| ["-exec", "-execdir", "-ok", "-okdir"].contains(&word.as_str());
        for action in arguments.split(starts).skip(1) {
            let words = action.iter().take_while(|word| *word != ";" && *word != "+");
            let words: Vec<_> =
                words.map(|word| word.replace("{}", &UNKNOWN.to_string())).collect();
            self.inner(&words, world, None);
        }
    }

    fn change_dir(&self, name: &str, arguments: &[String], world: &World) -> Flow {
        let mut after = world.clone();
        after.dir = match Options::leading(arguments, "").operand(0) {
            _ if name == "popd" => after.earlier_dirs.pop().flatten(),
            Some("-") => after.earlier_dirs.pop().flatten(),
            Some(path) => world.resolve(path),
            None => Some(self.host.home().to_owned()),
        };
        if name != "popd" {
            after.earlier_dirs.push(world.dir.clone());
        }
        if after.dir.as_ref().is_some_and(|dir| dir.is_dir()) {
            Flow::passing([after].into())
        } else {
            Flow::attempt(world, after)
        }
    }
}

/// The files that the common file tools change.
fn written_by(name: &str, arguments: &[String]) -> Vec<String> {
    let options = Options::parse(arguments, "-i?");
    match name {
        "tee" | "rm" | "mv" | "touch" | "truncate" => options.operands,
        "sed" | "perl" if options.has("-i --in-place") => options.operands,
        "cp" | "ln" | "install" => options.operands.last().cloned().into_iter().collect(),
        _ => Vec::new(),
    }
}
