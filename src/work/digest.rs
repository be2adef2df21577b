//! Shrinks a command's output to its failures, its head and its tail, in one pass and flat memory.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufRead, Read};
use std::sync::LazyLock;

use regex::bytes::Regex;
use schemars::JsonSchema;
use serde::Serialize;

use super::text::t;
use super::words::clip;

/// How much of a line is looked at, and how much of it is kept.
const LINE_READ: u64 = 4096;
const LINE_KEPT: usize = 240;

static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    let signs = [
        r"\b(FAIL|FAILED|FAILURE|ERROR|FATAL)\b",
        r"^\s*(error|fatal|panic)(\[\w+\])?:|: (fatal )?error\b|\berror TS\d",
        r"(Error|Exception)(:|$)|panicked at|^Traceback|[Aa]ssertion.*failed|Segmentation fault",
        r"^E {3}|^_{3,} .* _{3,}$|^---- .* ----$|^\s*not ok |^npm ERR!",
        // ● ✕ ✖ ✗ ×
        r"^\s*(\xE2\x97\x8F|\xE2\x9C[\x95-\x97]|\xC3\x97) ",
        r"\b[1-9]\d* (failed|failing)\b",
    ];
    Regex::new(&format!("(?-u){}", signs.join("|"))).expect("the signs are valid")
});

/// Every line that [`FAILURE`] matches has one of these, or a colour that may split one.
static HINT: LazyLock<Regex> = LazyLock::new(|| {
    let hints = r"FAIL|ERR|FATAL|rror|fatal|panic|Exception|Traceback|fail|Segmentation|E {3}|___|----|not ok";
    Regex::new(&format!(r"(?-u){hints}|\x1B\[|\xE2[\x97\x9C]|\xC3\x97")).expect("it is valid")
});

/// How many lines of each sort are kept.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub head: usize,
    pub tail: usize,
    /// Lines that name a failure.
    pub failures: usize,
    /// Lines after each of those, which usually explain it, and the most of them in all.
    pub after: usize,
    pub explanations: usize,
}

impl Limits {
    /// For `digest`: room for every failure of any real run, and still bounded.
    pub const WHOLE: Self =
        Self { head: 5, tail: 15, failures: 20_000, after: 4, explanations: 1000 };
    pub const CHECK: Self = Self { head: 3, tail: 8, failures: 40, after: 5, explanations: 40 };
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Digested {
    /// The kept lines, with a marker for each gap.
    pub text: String,
    pub lines: u64,
    pub omitted_lines: u64,
    /// Lines that name a failure.
    pub failures: u64,
    /// Lines that name a failure and did not fit.
    pub omitted_failures: u64,
}

pub fn digest(mut output: impl BufRead, limits: Limits) -> io::Result<Digested> {
    let (mut kept, mut tail) = (BTreeMap::new(), VecDeque::<(u64, Vec<u8>)>::new());
    let (mut failures, mut explanations, mut wanted_after) = (0, 0, 0);
    let (mut line, mut lines, mut unkept_failures) = (Vec::new(), 0, 0);
    let (mut all_failures, mut next_skip) = (0, limits.head as u64);
    loop {
        if lines >= next_skip && (wanted_after == 0 || explanations == limits.explanations) {
            lines += skip_quiet(&mut output, limits.tail)?;
            next_skip = lines + limits.tail as u64 + 1;
        }
        if !read_line(&mut output, &mut line)? {
            break;
        }
        lines += 1;
        let is_failure = FAILURE.is_match(&line);
        all_failures += u64::from(is_failure);
        let keep = if is_failure && failures < limits.failures {
            (failures, wanted_after) = (failures + 1, limits.after);
            true
        } else if !is_failure && wanted_after > 0 && explanations < limits.explanations {
            wanted_after -= usize::from(!line.is_empty());
            explanations += 1;
            true
        } else {
            lines <= limits.head as u64
        };
        if keep {
            kept.insert(lines, shown(&line));
            continue;
        }
        unkept_failures += u64::from(is_failure);
        tail.push_back((lines, std::mem::take(&mut line)));
        if tail.len() > limits.tail {
            line = tail.pop_front().unwrap_or_default().1;
        }
    }
    for (number, line) in tail.into_iter().filter(|(number, _)| lines - number < limits.tail as u64)
    {
        unkept_failures -= u64::from(FAILURE.is_match(&line));
        kept.insert(number, shown(&line));
    }
    let omitted_lines = lines - kept.len() as u64;
    Ok(Digested {
        text: with_gaps(kept),
        lines,
        omitted_lines,
        failures: all_failures,
        omitted_failures: unkept_failures,
    })
}

/// Passes over the buffered lines before the next hint of a failure, but for the last `spare`, which
/// may be the tail. Says how many.
fn skip_quiet(output: &mut impl BufRead, spare: usize) -> io::Result<u64> {
    let buffer = output.fill_buf()?;
    let quiet = &buffer[..HINT.find(buffer).map_or(buffer.len(), |hint| hint.start())];
    let bytes = memchr::memrchr_iter(b'\n', quiet).nth(spare).map_or(0, |end| end + 1);
    let lines = memchr::memchr_iter(b'\n', &quiet[..bytes]).count();
    output.consume(bytes);
    Ok(lines as u64)
}

/// Reads the start of the next line, without colours, and skips the rest of it.
fn read_line(output: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    if output.by_ref().take(LINE_READ).read_until(b'\n', line)? == 0 {
        return Ok(false);
    }
    if line.last() != Some(&b'\n') {
        output.skip_until(b'\n')?;
    }
    if line.contains(&0x1b) {
        *line = anstream::adapter::strip_bytes(line).into_vec();
    }
    line.truncate(line.trim_ascii_end().len());
    Ok(true)
}

fn shown(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    // A progress bar redraws itself after each carriage return.
    let line = line.rsplit('\r').next().unwrap_or_default();
    if line.len() > LINE_KEPT { clip(line, LINE_KEPT) } else { line.to_owned() }
}

fn with_gaps(kept: BTreeMap<u64, String>) -> String {
    let (mut text, mut expected) = (Vec::new(), 1);
    for (number, line) in kept {
        if number > expected {
            text.push(t!("digest-gap", count = number - expected));
        }
        text.push(line);
        expected = number + 1;
    }
    text.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_in_the_middle_survives_with_its_explanation() {
        let noise =
            |from, to| (from..to).map(|n| format!("test error_{n} ... ok\r\n")).collect::<String>();
        let failure = "\x1b[31mFAILED\x1b[0m test_total\n  left: 3\n";
        let output = format!("{}{failure}{}{}\n", noise(0, 500), noise(500, 900), "x".repeat(9000));
        let limits = Limits { head: 1, tail: 2, after: 1, ..Limits::CHECK };
        let digested = digest(output.as_bytes(), limits).unwrap();
        let expected = "test error_0 ... ok\n[499 lines omitted]\nFAILED test_total\n  left: 3\n\
                        [399 lines omitted]\ntest error_899 ... ok\nxxx";
        assert!(digested.text.starts_with(expected), "{}", digested.text);
        assert_eq!((digested.lines, digested.omitted_lines), (903, 898));
    }

    #[test]
    fn skipping_quiet_lines_changes_nothing() {
        let failures = "FAIL a|x FAILURE|ERROR|FATAL|error[E1]: a|fatal: a|panic: a|a: error|error TS1|KeyError|\
            IOException: a|panicked at|Traceback|Assertion x failed|Segmentation fault|E   a|___ a ___|\
            ---- a ----|not ok 1|npm ERR!|● a|✕ a|✗ a|× a|2 failing|FA\x1b[1mIL";
        let failures: Vec<_> = failures.split('|').collect();
        let quiet = "test passes\n".repeat(30);
        let output: String =
            failures.iter().map(|line| format!("{quiet}{line}\n")).collect::<String>() + &quiet;
        // A buffer of one byte never holds a line to skip.
        let [slow, fast] = [1, 1 << 16].map(|bytes| {
            let reader = io::BufReader::with_capacity(bytes, output.as_bytes());
            digest(reader, Limits::CHECK).unwrap()
        });
        assert_eq!(fast.failures, failures.len() as u64);
        assert_eq!((fast.text, fast.lines), (slow.text, slow.lines));
    }

    #[test]
    fn failures_that_do_not_fit_are_counted() {
        let limits = Limits { head: 0, tail: 2, failures: 3, ..Limits::CHECK };
        let digested = digest("FAILED\n".repeat(10).as_bytes(), limits).unwrap();
        assert_eq!((digested.omitted_lines, digested.omitted_failures), (5, 5));
    }
}
