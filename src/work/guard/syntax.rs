//! A shell line as a small tree, lowered from tree-sitter's.
//!
//! tree-sitter hangs a redirection on a whole list, and hangs what follows `<<EOF` on the
//! here-document. Flattening each statement into a chain puts both back where the shell has them.

use std::rc::Rc;

use tree_sitter::{Node, Parser};

use super::repair;
use super::words::{Piece, Word};

pub const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 250;
const MAX_REPAIRS: usize = 8;

pub type Script = Vec<Chain>;
/// Commands joined by `&&`, `||` and `|`.
pub type Chain = Vec<Command>;

/// How a command is joined to the one before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Joint {
    #[default]
    And,
    Or,
    Pipe,
}

#[derive(Debug, Default)]
pub struct Command {
    pub joint: Joint,
    pub negated: bool,
    pub assignments: Vec<(String, Word)>,
    pub words: Vec<Word>,
    pub compound: Option<Compound>,
    /// A here-document or here-string.
    pub input: Option<Word>,
    /// The files that output is redirected to.
    pub outputs: Vec<Word>,
    /// Other words that the shell expands, and so runs the substitutions of.
    pub expanded: Vec<Word>,
}

#[derive(Debug)]
pub enum Compound {
    Group(Script),
    Subshell(Script),
    /// Conditions with their bodies. That of an `else` is empty.
    If(Vec<(Script, Script)>),
    While {
        until: bool,
        condition: Script,
        body: Script,
    },
    For {
        variable: String,
        values: Vec<Word>,
        body: Script,
    },
    Case(Vec<Script>),
    Function {
        name: String,
        body: Rc<Script>,
    },
}

/// `None` if the text is not valid shell, or is past the limits.
pub fn parse(text: &str) -> Option<Script> {
    parse_within(text, 0)
}

/// `outer` counts the texts that this one was cut out of.
pub(super) fn parse_within(text: &str, outer: usize) -> Option<Script> {
    if text.len() > MAX_BYTES || outer > MAX_REPAIRS {
        return None;
    }
    let mut text = text.replace("\r\n", "\n") + "\n";
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    for _ in 0..MAX_REPAIRS {
        let tree = parser.parse(&text, None)?;
        let root = Some(tree.root_node()).filter(|root| is_shallow(*root))?;
        text = match repair::with_line_ends(&text, root) {
            repaired if root.has_error() || repair::ends_a_document_early(&text, root) => {
                repair::with_here_strings(&text).or(repaired)?
            }
            Some(repaired) => repaired,
            None => return Some(Source { all: &text, outer }.script(children(root))),
        };
    }
    None
}

fn is_shallow(root: Node<'_>) -> bool {
    let mut level = vec![root];
    for _ in 0..MAX_DEPTH {
        level = level.into_iter().flat_map(children).collect();
    }
    level.is_empty()
}

pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn field<'tree>(node: Node<'tree>, name: &str) -> Vec<Node<'tree>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

/// The text that nodes point into.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub all: &'a str,
    pub outer: usize,
}

impl<'a> Source<'a> {
    pub(super) fn text(self, node: Node<'_>) -> &'a str {
        self.all.get(node.byte_range()).unwrap_or_default()
    }

    pub(super) fn script<'tree>(self, nodes: impl IntoIterator<Item = Node<'tree>>) -> Script {
        let statements = nodes.into_iter().filter(|it| it.is_named() && it.kind() != "comment");
        let chain = |node| {
            let mut chain = Chain::new();
            self.flatten(node, Joint::And, &mut chain);
            chain
        };
        statements.map(chain).collect()
    }

    fn flatten(self, node: Node<'_>, joint: Joint, chain: &mut Chain) {
        match node.kind() {
            "list" | "pipeline" | "negated_command" => self.join(children(node), joint, chain),
            "redirected_statement" => {
                let body = node.child_by_field_name("body");
                match body {
                    Some(body) => self.flatten(body, joint, chain),
                    None => chain.push(Command { joint, ..Command::default() }),
                }
                let redirects = children(node).into_iter().filter(|child| Some(*child) != body);
                redirects.for_each(|redirect| self.redirect(redirect, chain));
            }
            "command" => {
                chain.push(Command { joint, ..Command::default() });
                self.simple(children(node), chain);
            }
            _ => chain.push(Command { joint, ..self.other(node) }),
        }
    }

    fn join(self, nodes: Vec<Node<'_>>, mut joint: Joint, chain: &mut Chain) {
        let mut negated = None;
        for node in nodes {
            match node.kind() {
                "&&" => joint = Joint::And,
                "||" => joint = Joint::Or,
                "|" | "|&" => joint = Joint::Pipe,
                "!" => negated = Some(chain.len()),
                "comment" => {}
                _ => self.flatten(node, joint, chain),
            }
        }
        if let Some(command) = negated.and_then(|index| chain.get_mut(index)) {
            command.negated = true;
        }
    }

    /// Adds assignments, words and redirections to the chain's last command.
    fn simple(self, nodes: Vec<Node<'_>>, chain: &mut Chain) {
        let mut end_of_word = None;
        for node in nodes {
            let Some(command) = chain.last_mut() else { return };
            let gap = end_of_word.take().and_then(|end| self.all.get(end..node.start_byte()));
            match node.kind() {
                "comment" => {}
                "variable_assignment" => command.assignments.push(self.assignment(node)),
                "file_redirect" | "herestring_redirect" => self.redirect(node, chain),
                // `time (...)`
                "subshell" => command.compound = self.compound(node),
                _ => {
                    match command.words.last_mut().filter(|_| gap == Some("\\\n")) {
                        Some(continued) => continued.extend(self.word(node)),
                        None => command.words.push(self.word(node)),
                    }
                    end_of_word = Some(node.end_byte());
                }
            }
        }
    }

    fn assignment(self, node: Node<'_>) -> (String, Word) {
        let name = node.child_by_field_name("name").map_or("", |name| self.text(name));
        let mut value =
            node.child_by_field_name("value").map_or_else(Word::new, |it| self.word(it));
        if children(node).iter().any(|child| child.kind() == "+=") {
            value.insert(0, Piece::Variable { name: name.to_owned(), quoted: true });
        }
        (name.to_owned(), value)
    }

    fn redirect(self, node: Node<'_>, chain: &mut Chain) {
        let Some(command) = chain.last_mut() else { return };
        let parts = children(node);
        let has = |kinds: &[&str]| parts.iter().any(|part| kinds.contains(&part.kind()));
        match node.kind() {
            "herestring_redirect" => command.input = parts.last().map(|text| self.word(*text)),
            "file_redirect" => {
                // Words after the file's name belong to the command.
                let mut words = field(node, "destination").into_iter().map(|it| self.word(it));
                let writes = has(&[">", ">>", "&>", "&>>", ">|"]);
                let files = if writes { &mut command.outputs } else { &mut command.expanded };
                files.extend(words.next());
                command.words.extend(words);
            }
            "heredoc_redirect" => {
                let part = |kind| parts.iter().copied().find(|part| part.kind() == kind);
                let marker = part("heredoc_start").map_or("", |start| self.text(start));
                let literal = marker.contains(['\'', '"', '\\']);
                command.input = part("heredoc_body").map(|body| self.document(body, literal));
                self.simple([field(node, "argument"), field(node, "redirect")].concat(), chain);
                let mut rest = [field(node, "operator"), field(node, "right")].concat();
                if rest.is_empty() {
                    rest.extend(part("pipeline"));
                }
                self.join(rest, Joint::Pipe, chain);
            }
            _ => {}
        }
    }

    fn other(self, node: Node<'_>) -> Command {
        let mut command = Command { compound: self.compound(node), ..Command::default() };
        match node.kind() {
            "variable_assignment" => command.assignments.push(self.assignment(node)),
            "variable_assignments" | "declaration_command" => {
                for child in children(node) {
                    match child.kind() {
                        "variable_assignment" => command.assignments.push(self.assignment(child)),
                        _ => command.expanded.push(self.word(child)),
                    }
                }
            }
            "case_statement" => {
                command.expanded.extend(field(node, "value").into_iter().map(|it| self.word(it)));
            }
            // Tests and the like: they may succeed or fail, and run their substitutions.
            _ if command.compound.is_none() => command.words.push(vec![self.opaque(node)]),
            _ => {}
        }
        command
    }

    fn compound(self, node: Node<'_>) -> Option<Compound> {
        let body = || self.script(field(node, "body"));
        let named = |name| node.child_by_field_name(name).map_or("", |it| self.text(it)).to_owned();
        let opens_with = |kind| node.child(0).is_some_and(|first| first.kind() == kind);
        Some(match node.kind() {
            "compound_statement" | "do_group" if !opens_with("((") => {
                Compound::Group(self.script(children(node)))
            }
            "subshell" => Compound::Subshell(self.script(children(node))),
            "if_statement" => Compound::If(self.arms(node)),
            "while_statement" => Compound::While {
                until: opens_with("until"),
                condition: self.script(field(node, "condition")),
                body: body(),
            },
            "for_statement" | "c_style_for_statement" => Compound::For {
                variable: named("variable"),
                values: field(node, "value").into_iter().map(|it| self.word(it)).collect(),
                body: body(),
            },
            "case_statement" => {
                let items = children(node).into_iter().filter(|it| it.kind() == "case_item");
                let arm = |item| children(item).into_iter().skip_while(|it| it.kind() != ")");
                Compound::Case(items.map(|item| self.script(arm(item))).collect())
            }
            "function_definition" => {
                Compound::Function { name: named("name"), body: body().into() }
            }
            _ => return None,
        })
    }

    fn arms(self, node: Node<'_>) -> Vec<(Script, Script)> {
        let is_clause = |node: &Node<'_>| matches!(node.kind(), "elif_clause" | "else_clause");
        let (clauses, own): (Vec<_>, Vec<_>) = children(node).into_iter().partition(is_clause);
        let (condition, body) =
            own.split_at(own.iter().position(|it| it.kind() == "then").unwrap_or(0));
        let mut arms = vec![(self.script(condition.to_vec()), self.script(body.to_vec()))];
        arms.extend(clauses.into_iter().flat_map(|clause| self.arms(clause)));
        arms
    }
}
