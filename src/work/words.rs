//! Reading and trimming what users and agents wrote.

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The words of a text that could tell it from another, in lower case and without a plural `s`.
pub fn keywords(text: &str) -> std::collections::BTreeSet<String> {
    const COMMON: [&str; 10] =
        ["add", "and", "for", "fix", "from", "new", "src", "that", "the", "with"];
    let text = text.to_lowercase();
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    let words = words.filter(|word| word.len() > 2 && !COMMON.contains(word));
    words.map(|word| word.strip_suffix('s').unwrap_or(word).to_owned()).collect()
}

/// The words of a text that look like paths.
pub fn paths_in(text: &str) -> Vec<String> {
    let words = text.split(|it: char| it.is_whitespace() || "`'\"(),;".contains(it));
    let words = words.map(|word| word.trim_end_matches(['.', ':']).trim_start_matches("./"));
    let has_extension = |word: &str| {
        word.rsplit_once('.')
            .is_some_and(|(stem, end)| stem.len() > 1 && end.starts_with(char::is_alphabetic))
    };
    let is_path = |word: &&str| {
        word.len() > 1 && !word.contains("://") && (word.contains('/') || has_extension(word))
    };
    words.filter(is_path).map(str::to_owned).collect()
}

/// An estimate, at four bytes a token.
pub fn tokens_in(bytes: u64) -> u64 {
    bytes.div_ceil(4)
}

/// Text on one line of at most `bytes` bytes.
pub fn clip(text: &str, bytes: usize) -> String {
    let line = one_line(text);
    if line.len() <= bytes {
        return line;
    }
    format!("{}…", &line[..line.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()))])
}

/// An id or a name as one word of a command that we suggest.
pub fn quoted(name: impl ToString) -> String {
    let name = name.to_string();
    shlex::try_quote(&name).unwrap_or_default().into_owned()
}
