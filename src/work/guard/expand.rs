//! The values of words, as far as they can be known without running anything.

use projections::work::guard::{Head, UNKNOWN};

use super::syntax::{Command, Compound, Script};
use super::walk::{Walker, World};
use super::words::{Piece, Word, with_escapes};

/// Private-use characters that keep what quoting would otherwise lose.
const FIELD_BREAK: char = '\u{e001}';
const OPEN: char = '\u{e002}';
const COMMA: char = '\u{e003}';
const CLOSE: char = '\u{e004}';
/// A longer value counts as unknown, so that no line can make one grow without end.
const MAX_VALUE: usize = 16 << 10;
const MAX_BRACE_PAIRS: usize = 4;
/// Braces stay as they are in a word of more bytes than this, or after this many arguments.
const MAX_EXPANDED: usize = 1024;

impl Command {
    /// The scripts that run while the command's words are expanded.
    pub fn substitutions(&self) -> Vec<&Script> {
        let values = match &self.compound {
            Some(Compound::For { values, .. }) => values.as_slice(),
            _ => &[],
        };
        let assigned = self.assignments.iter().map(|(_, value)| value);
        let words = [&self.words[..], &self.outputs, &self.expanded, values].into_iter().flatten();
        let pieces = assigned.chain(words).chain(&self.input).flatten();
        let scripts = pieces.flat_map(|piece| match piece {
            Piece::Output { script, .. } => std::slice::from_ref(script),
            Piece::Opaque(scripts) => scripts,
            _ => &[],
        });
        scripts.collect()
    }
}

impl Walker<'_> {
    /// The arguments that words become.
    pub fn fields(&self, words: &[Word], world: &World) -> Vec<String> {
        let mut fields = Vec::new();
        for word in words {
            let quoted = word.iter().any(|piece| matches!(piece, Piece::Quoted(_)));
            let marked = self.marked(word, world);
            let parts = marked.split(FIELD_BREAK).filter(|part| quoted || !part.is_empty());
            for part in parts {
                let expands = part.len().max(fields.len()) <= MAX_EXPANDED;
                fields.extend(if expands { alternatives(part) } else { vec![unmarked(part)] });
            }
        }
        fields
    }

    /// A word's value where the shell does not split it.
    pub fn joined(&self, word: &Word, world: &World) -> String {
        unmarked(&self.marked(word, world))
    }

    fn marked(&self, word: &Word, world: &World) -> String {
        let known = |value: Option<String>, quoted: bool| match value {
            Some(value) if value.len() > MAX_VALUE => UNKNOWN.into(),
            Some(value) if quoted => value,
            Some(value) => value.replace(char::is_whitespace, &FIELD_BREAK.to_string()),
            None => UNKNOWN.into(),
        };
        let value = |(index, piece): (usize, &Piece)| match piece {
            Piece::Bare(text) if index == 0 && (text == "~" || text.starts_with("~/")) => {
                format!("{}{}", self.host.home().display(), &text[1..])
            }
            Piece::Bare(text) => text.chars().map(mark).collect(),
            Piece::Quoted(text) => text.clone(),
            Piece::Variable { name, quoted } => known(self.variable(name, world), *quoted),
            Piece::Output { script, quoted } => known(self.output(script, world), *quoted),
            Piece::Opaque(_) => UNKNOWN.into(),
        };
        word.iter().enumerate().map(value).collect()
    }

    /// The agent's shell may have other variables than ours, so few are taken from the environment.
    fn variable(&self, name: &str, world: &World) -> Option<String> {
        match (name, name.parse::<usize>()) {
            ("@" | "*", _) => Some(world.parameters.as_ref()?.join(&FIELD_BREAK.to_string())),
            (_, Ok(position)) => world.parameters.as_ref()?.get(position.checked_sub(1)?).cloned(),
            _ if world.variables.contains_key(name) => world.variables.get(name).cloned(),
            ("PWD", _) => Some(world.dir.as_ref()?.display().to_string()),
            ("HOME", _) => Some(self.host.home().display().to_string()),
            ("CLAUDE_PROJECT_DIR", _) => Some(self.host.var(name)?.to_str()?.to_owned()),
            _ => None,
        }
    }

    fn output(&self, script: &Script, world: &World) -> Option<String> {
        let [chain] = script.as_slice() else { return None };
        let [command] = chain.as_slice() else { return None };
        Some(self.printed(command, world, None)?.trim_end_matches('\n').to_owned())
    }

    /// What a command prints, for the few where that is plain.
    pub fn printed(
        &self,
        command: &Command,
        world: &World,
        piped: Option<String>,
    ) -> Option<String> {
        let words = self.fields(&command.words, world);
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        match words.strip_prefix(&["rtk"]).unwrap_or(&words) {
            ["echo", "-e", rest @ ..] => Some(with_escapes(&rest.join(" "))),
            ["echo", "-n", rest @ ..] | ["echo", rest @ ..] => Some(rest.join(" ")),
            ["printf", format] => Some(with_escapes(format)),
            ["printf", format, values @ ..] if format.len() * values.len() <= MAX_VALUE => {
                Some(values.iter().map(|it| with_escapes(format).replacen("%s", it, 1)).collect())
            }
            ["cat"] => command.input.as_ref().map(|text| self.joined(text, world)).or(piped),
            ["pwd"] => self.variable("PWD", world),
            ["which", program] | ["command", "-v", program] => Some((*program).to_owned()),
            ["mktemp", "-d", ..] => {
                Some(self.host.state_dir().join("mktemp").display().to_string())
            }
            ["git", "rev-parse", "--show-toplevel"] => {
                Some(self.checkouts.root(world.dir.as_ref()?, world).display().to_string())
            }
            ["git", "branch", "--show-current"]
            | ["git", "rev-parse", "--abbrev-ref", "HEAD"]
            | ["git", "symbolic-ref", "--short", "HEAD"] => {
                match self.checkouts.head(&self.checkouts.root(world.dir.as_ref()?, world), world) {
                    Head::Branch(branch) => Some(branch),
                    Head::Elsewhere => None,
                }
            }
            _ => None,
        }
    }
}

fn mark(letter: char) -> char {
    match letter {
        '{' => OPEN,
        ',' => COMMA,
        '}' => CLOSE,
        other => other,
    }
}

fn unmarked(text: &str) -> String {
    text.replace(OPEN, "{").replace(COMMA, ",").replace(CLOSE, "}").replace(FIELD_BREAK, " ")
}

/// Expands `a{b,c}` to `ab` and `ac`.
fn alternatives(field: &str) -> Vec<String> {
    let expanded = || {
        let (start, after) = field.split_once(CLOSE)?;
        let (before, choices) = start.rsplit_once(OPEN).filter(|(_, it)| it.contains(COMMA))?;
        let each = choices.split(COMMA).map(|choice| format!("{before}{choice}{after}"));
        Some(each.flat_map(|field| alternatives(&field)).collect())
    };
    let is_small =
        field.matches(OPEN).count() <= MAX_BRACE_PAIRS && field.matches(COMMA).count() < 40;
    is_small.then(expanded).flatten().unwrap_or_else(|| vec![unmarked(field)])
}
