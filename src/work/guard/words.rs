//! Shell words, as the pieces that expansion treats differently.

use tree_sitter::Node;

use super::syntax::{self, Script, Source, children};

/// Stands for a quote that must not end the text around it.
const QUOTE: &str = "\u{e005}";

pub type Word = Vec<Piece>;

#[derive(Debug)]
pub enum Piece {
    /// Unquoted text, in which braces and a tilde mean something.
    Bare(String),
    Quoted(String),
    Variable {
        name: String,
        quoted: bool,
    },
    /// `$(...)`
    Output {
        script: Script,
        quoted: bool,
    },
    /// Anything whose value we do not work out, with the substitutions inside it.
    Opaque(Vec<Script>),
}

impl Source<'_> {
    pub(super) fn word(self, node: Node<'_>) -> Word {
        self.pieces(node, false)
    }

    fn pieces(self, node: Node<'_>, quoted: bool) -> Word {
        let text = self.text(node);
        let inner = |open: usize| text.get(open..text.len().saturating_sub(1)).unwrap_or_default();
        let piece = match node.kind() {
            "command_name" | "concatenation" | "translated_string" => {
                let parts = children(node).into_iter().filter(|part| part.kind() != "$");
                return parts.flat_map(|part| self.word(part)).collect();
            }
            "string" => return self.string(node),
            "word" | "number" if text.contains('\\') => Piece::Quoted(unescape(text, |_| true)),
            "word" | "number" => Piece::Bare(text.replace(QUOTE, "")),
            "raw_string" => Piece::Quoted(inner(1).to_owned()),
            "ansi_c_string" => Piece::Quoted(with_escapes(inner(2))),
            "simple_expansion" | "expansion" if variable(text).is_some() => {
                Piece::Variable { name: variable(text).unwrap_or_default().to_owned(), quoted }
            }
            "command_substitution" if text.trim_start().starts_with('`') => {
                let mut scripts = self.backquoted(text);
                match scripts.len() {
                    1 => Piece::Output { script: scripts.remove(0), quoted },
                    _ => Piece::Opaque(scripts),
                }
            }
            "command_substitution" => Piece::Output { script: self.script(children(node)), quoted },
            _ if !node.is_named() => Piece::Bare(text.to_owned()),
            _ => self.opaque(node),
        };
        vec![piece]
    }

    pub(super) fn opaque(self, node: Node<'_>) -> Piece {
        let (mut scripts, mut pending) = (Vec::new(), vec![node]);
        while let Some(node) = pending.pop() {
            match node.kind() {
                "command_substitution" | "process_substitution" => {
                    scripts.push(self.script(children(node)));
                }
                // Backquotes inside `${...}` stay unparsed.
                "word" | "regex" => scripts.extend(self.backquoted(self.text(node))),
                _ => pending.extend(children(node).into_iter().rev()),
            }
        }
        Piece::Opaque(scripts)
    }

    /// Read from the text, since tree-sitter joins neighbouring backquotes and skips nested ones.
    fn backquoted(self, text: &str) -> Vec<Script> {
        const ESCAPED: &str = "\u{e006}";
        let text = text.replace("\\`", ESCAPED);
        let inside = text.split('`').skip(1).step_by(2);
        inside
            .filter_map(|it| syntax::parse_within(&it.replace(ESCAPED, "`"), self.outer + 1))
            .collect()
    }

    fn string(self, node: Node<'_>) -> Word {
        let literal = |from, to| {
            let text = self.all.get(from..to).unwrap_or_default();
            Piece::Quoted(unescape(text, |escaped| "$`\"\\\n".contains(escaped)))
        };
        let (mut word, mut at) = (Word::new(), node.start_byte() + 1);
        let expands = |child: &Node<'_>| child.is_named() && !child.kind().ends_with("_content");
        for child in children(node).into_iter().filter(expands) {
            // tree-sitter may count the spaces before an expansion as part of it.
            let text = self.text(child);
            word.push(literal(at, child.end_byte() - text.trim_start().len()));
            word.extend(self.pieces(child, true));
            at = child.end_byte();
        }
        word.push(literal(at, node.end_byte().saturating_sub(1)));
        word
    }

    /// A here-document's body. It is `literal` if its marker was quoted.
    pub(super) fn document(self, body: Node<'_>, literal: bool) -> Word {
        let text = self.text(body);
        if literal {
            return vec![Piece::Quoted(text.to_owned())];
        }
        // tree-sitter misses some substitutions in a here-document, and none in a string.
        let string = format!("\"{}\n\"", text.replace('"', QUOTE));
        let script = syntax::parse_within(&string, self.outer + 1);
        let word = script.and_then(|mut script| script.pop()?.pop()?.words.pop());
        let with_quotes = |piece| match piece {
            Piece::Quoted(text) => Piece::Quoted(text.replace(QUOTE, "\"")),
            other => other,
        };
        word.map_or_else(|| vec![self.opaque(body)], |it| it.into_iter().map(with_quotes).collect())
    }
}

/// The name in `$NAME` or `${NAME}`.
fn variable(text: &str) -> Option<&str> {
    let name = text.trim_start().strip_prefix('$')?;
    let name = name.strip_prefix('{').and_then(|name| name.strip_suffix('}')).unwrap_or(name);
    let plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    (plain || name == "@" || name == "*").then_some(name)
}

fn unescape(text: &str, is_special: impl Fn(char) -> bool) -> String {
    let (mut plain, mut letters) = (String::new(), text.chars().peekable());
    while let Some(letter) = letters.next() {
        match letters.next_if(|next| letter == '\\' && is_special(*next)) {
            Some('\n') => {}
            escaped => plain.push(escaped.unwrap_or(letter)),
        }
    }
    plain
}

/// The escapes of `$'...'` and `printf` that change how a line splits.
pub(super) fn with_escapes(text: &str) -> String {
    text.replace("\\n", "\n").replace("\\t", "\t").replace("\\'", "'")
}
