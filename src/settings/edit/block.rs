//! A block of lines between two marker lines, in a text that is otherwise the user's.

use std::ops::Range;

use super::{Edited, Unfit, newline, splice};

struct Block {
    with_markers: Range<usize>,
    inside: Range<usize>,
}

fn find(text: &str, begin: &str, end: &str) -> Edited<Option<Block>> {
    let lines_of = |marker: &str| {
        let (mut found, mut offset) = (Vec::new(), 0);
        for line in text.split_inclusive('\n') {
            if line.trim() == marker {
                found.push(offset..offset + line.len());
            }
            offset += line.len();
        }
        found
    };
    match (&lines_of(begin)[..], &lines_of(end)[..]) {
        ([], []) => Ok(None),
        ([first], [last]) if first.end <= last.start => {
            Ok(Some(Block { with_markers: first.start..last.end, inside: first.end..last.start }))
        }
        _ => Err(Unfit(format!("needs exactly one `{begin}` line and then one `{end}` line"))),
    }
}

pub(super) fn get(text: &str, begin: &str, end: &str) -> Edited<Option<String>> {
    Ok(find(text, begin, end)?.map(|block| text[block.inside].to_owned()))
}

pub(super) fn set(text: &str, begin: &str, end: &str, value: &str) -> Edited<String> {
    let newline = newline(text);
    let body: String = value.lines().flat_map(|line| [line, newline]).collect();
    if let Some(block) = find(text, begin, end)? {
        return Ok(splice(text, block.inside, &body));
    }
    // The text keeps its way of ending, so that removing the block can restore it.
    let (gap, ending) = match text {
        "" => (String::new(), newline),
        _ if text.ends_with('\n') => (newline.to_owned(), newline),
        _ => (newline.repeat(2), ""),
    };
    Ok(format!("{text}{gap}{begin}{newline}{body}{end}{ending}"))
}

pub(super) fn remove(text: &str, begin: &str, end: &str) -> Edited<String> {
    let Some(Block { with_markers, .. }) = find(text, begin, end)? else {
        return Ok(text.to_owned());
    };
    let newline = newline(text);
    let (before, after) = (&text[..with_markers.start], &text[with_markers.end..]);
    let Some(before_gap) = before.strip_suffix(&newline.repeat(2)) else {
        return Ok([before, after].concat());
    };
    let ending = if text[with_markers].ends_with('\n') { newline } else { "" };
    Ok([before_gap, ending, after].concat())
}
