//! Splits a command's arguments into options and operands, the way git and most programs do.
//!
//! Options are named in lists separated by spaces, such as `"-m --message"`.

#[derive(Debug, Default)]
pub struct Options {
    given: Vec<(String, Option<String>)>,
    pub operands: Vec<String>,
    /// How many operands stand before `--`, if there is one.
    pub separator: Option<usize>,
}

impl Options {
    /// `valued` lists the options that take a value. A short one that ends in `?` takes it only
    /// when attached.
    pub fn parse(arguments: &[String], valued: &str) -> Self {
        Self::read(arguments, valued, false)
    }

    /// For programs whose options end at the first operand, as a wrapper's do.
    pub fn leading(arguments: &[String], valued: &str) -> Self {
        Self::read(arguments, valued, true)
    }

    fn read(arguments: &[String], valued: &str, stop_at_operand: bool) -> Self {
        let listed = |name: &str| valued.split(' ').any(|it| it == name);
        let mut options = Self::default();
        let mut words = arguments.iter().cloned();
        while let Some(word) = words.next() {
            if word == "--" || word == "--end-of-options" {
                options.separator = Some(options.operands.len());
                break;
            } else if word.starts_with("--") {
                options.given.push(match word.split_once('=') {
                    Some((name, value)) => (name.to_owned(), Some(value.to_owned())),
                    None if listed(&word) => (word, words.next()),
                    None => (word, None),
                });
            } else if word.starts_with('-') && word.len() > 1 {
                for (at, letter) in word.char_indices().skip(1) {
                    let (name, rest) = (format!("-{letter}"), &word[at + letter.len_utf8()..]);
                    let attached = Some(rest.to_owned()).filter(|rest| !rest.is_empty());
                    let required = listed(&name);
                    if required || listed(&format!("{name}?")) {
                        let value = attached.or_else(|| required.then(|| words.next()).flatten());
                        options.given.push((name, value));
                        break;
                    }
                    options.given.push((name, None));
                }
            } else {
                options.operands.push(word);
                if stop_at_operand {
                    break;
                }
            }
        }
        options.operands.extend(words);
        options
    }

    /// Git accepts the start of a long option for the whole of it.
    fn last(&self, names: &str) -> Option<usize> {
        let means = |given: &str, name: &str| {
            given == name || (given.len() > "--ff".len() && name.starts_with(given))
        };
        self.given.iter().rposition(|(given, _)| names.split(' ').any(|name| means(given, name)))
    }

    pub fn has(&self, names: &str) -> bool {
        self.last(names).is_some()
    }

    /// Whether one of `on` was given, and none of `off` after it.
    pub fn is_on(&self, on: &str, off: &str) -> bool {
        self.last(on) > self.last(off)
    }

    /// The values given to these options, in order.
    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self.given.iter().filter(|(given, _)| names.split(' ').any(|it| it == given));
        named.filter_map(|(_, value)| value.as_deref())
    }

    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a str> {
        self.values(names).last()
    }

    pub fn operand(&self, index: usize) -> Option<&str> {
        self.operands.get(index).map(String::as_str)
    }
}
