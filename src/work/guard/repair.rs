//! Rewrites the few things that tree-sitter misreads into forms that mean the same to a shell.

use regex::{Captures, Regex};
use tree_sitter::Node;

use super::syntax::children;

/// After a long pipeline, or before a backslash, tree-sitter may take the next line for more
/// arguments. Returns the text with a `;` at each such line end, or `None` if there is none.
pub(super) fn with_line_ends(text: &str, root: Node<'_>) -> Option<String> {
    let (mut ends, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        let mut parts = children(node);
        pending.extend(&parts);
        let kinds = [
            "command",
            "file_redirect",
            "redirected_statement",
            "declaration_command",
            "unset_command",
        ];
        parts.retain(|part| kinds.contains(&node.kind()) && part.kind() != "comment");
        for pair in parts.windows(2) {
            let next = &text[pair[1].byte_range()];
            let gap = text.get(pair[0].end_byte()..pair[1].end_byte() - next.trim_start().len())?;
            ends.extend(gap.replace("\\\n", "").contains('\n').then_some(pair[0].end_byte()));
        }
        if node.kind() == "word" && node.parent().is_some_and(|it| it.kind() == "concatenation") {
            ends.extend(text[node.byte_range()].starts_with('\n').then_some(node.start_byte()));
        }
    }
    ends.sort_unstable();
    ends.dedup();
    let bounds = [&[0][..], &ends, &[text.len()]].concat();
    let pieces: Vec<_> = bounds.windows(2).map(|it| &text[it[0]..it[1]]).collect();
    (!ends.is_empty()).then(|| pieces.join(";"))
}

/// Whether tree-sitter ended a here-document at a line that only resembles its marker.
pub(super) fn ends_a_document_early(text: &str, node: Node<'_>) -> bool {
    let stands_alone = || {
        text[..node.start_byte()].trim_end_matches('\t').ends_with('\n')
            && text[node.end_byte()..].starts_with(['\n', ')'])
    };
    (node.kind() == "heredoc_end" && !stands_alone())
        || children(node).into_iter().any(|it| ends_a_document_early(text, it))
}

/// tree-sitter cannot parse two here-documents on a line, or a `;` or `&` after one. Returns the
/// text with here-strings in their place, or `None` if it has none that ends.
pub(super) fn with_here_strings(text: &str) -> Option<String> {
    let operator =
        Regex::new(r#"<<<|<<-?[ \t]*(['"\\]?)([A-Za-z0-9_.-]+)['"]?"#).expect("it is valid");
    let (mut lines, mut rewritten, mut all_end) = (text.lines(), String::new(), true);
    while let Some(line) = lines.next() {
        rewritten += &operator.replace_all(line, |found: &Captures<'_>| {
            let Some(marker) = found.get(2).map(|it| it.as_str()) else {
                return found[0].to_owned();
            };
            let is_end = |line: &&str| line.trim_start_matches('\t') == marker;
            all_end = all_end && lines.clone().any(|line| is_end(&line));
            let body: Vec<_> = lines.by_ref().take_while(|line| !is_end(line)).collect();
            match &found[1] {
                "" => format!("<<< \"{}\"", body.join("\n").replace('"', "\\\"")),
                _ => format!("<<< '{}'", body.join("\n").replace('\'', r"'\''")),
            }
        });
        rewritten.push('\n');
    }
    (all_end && rewritten != text).then_some(rewritten)
}
