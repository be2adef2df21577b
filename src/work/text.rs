//! The workflow's messages, from Fluent catalogues. One is parsed on first use, so a hook that has
//! nothing to say never pays for it.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};
use serde::{Deserialize, Serialize};

use super::config::Config;
use crate::error::{Diagnostic, Severity};
use crate::host::Host;
use crate::sys::files;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[derive(Serialize, strum::Display, strum::EnumString, strum::IntoStaticStr)]
#[derive(strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Language {
    #[default]
    En,
    Ko,
    Zh,
}

projections::any_case!(Language);

const CATALOGUES: [&str; 3] = [
    include_str!("messages/en.ftl"),
    include_str!("messages/ko.ftl"),
    include_str!("messages/zh.ftl"),
];
static BUNDLES: [OnceLock<FluentBundle<FluentResource>>; 3] = [const { OnceLock::new() }; 3];

enum Choice {
    Made(Language),
    /// Worked out for this host at the first message.
    Pending(Box<Host>),
}

/// A process speaks one language.
static CHOICE: Mutex<Choice> = Mutex::new(Choice::Made(Language::En));

fn choice() -> MutexGuard<'static, Choice> {
    CHOICE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Language {
    /// The project's setting, else the locale, else English.
    fn of(host: &Host) -> Self {
        #[derive(Deserialize)]
        struct Setting {
            #[serde(alias = "Lang", alias = "LANG")]
            lang: Language,
        }
        let path = Config::path(&super::root_of(host, host.project_dir()));
        // A flaw cannot be reported from here, since that needs a message.
        let setting =
            || Some(toml::from_str::<Setting>(&files::read_text(&path).ok()??).ok()?.lang);
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(|name| host.var(name));
        let of_locale = || locale?.to_str()?.split(['_', '-', '.']).next()?.parse().ok();
        setting().or_else(of_locale).unwrap_or_default()
    }

    /// Makes later messages speak the language of the host's project.
    pub fn follow(host: &Host) {
        *choice() = Choice::Pending(Box::new(host.clone()));
    }

    pub fn speak(self) {
        *choice() = Choice::Made(self);
    }

    pub fn current() -> Self {
        let mut choice = choice();
        let language = match &*choice {
            Choice::Made(language) => *language,
            Choice::Pending(host) => Self::of(host),
        };
        *choice = Choice::Made(language);
        language
    }

    fn bundle(self) -> &'static FluentBundle<FluentResource> {
        BUNDLES[self as usize].get_or_init(|| bundle(self.into(), CATALOGUES[self as usize]))
    }
}

fn bundle(language: &str, source: &str) -> FluentBundle<FluentResource> {
    let mut bundle = FluentBundle::new_concurrent(vec![language.parse().expect("a language tag")]);
    // Isolation marks would end up in commands that people copy.
    bundle.set_use_isolating(false);
    let resource = FluentResource::try_new(source.to_owned()).expect("the catalogue parses");
    bundle.add_resource(resource).expect("message ids are unique");
    bundle
}

/// The values of a message's variables. The one named `count` selects plural forms.
pub type Arguments<'a> = &'a [(&'static str, String)];

fn format(id: &str, attribute: Option<&str>, arguments: Arguments<'_>) -> Option<String> {
    let bundle = Language::current().bundle();
    let message = bundle.get_message(id)?;
    let pattern = match attribute {
        Some(name) => message.get_attribute(name)?.value(),
        None => message.value()?,
    };
    let values = arguments.iter().map(|(name, value)| match *name {
        "count" => (*name, FluentValue::try_number(value)),
        _ => (*name, FluentValue::from(value.as_str())),
    });
    let (values, mut errors) = (FluentArgs::from_iter(values), Vec::new());
    let text = bundle.format_pattern(pattern, Some(&values), &mut errors).into_owned();
    debug_assert!(errors.is_empty(), "{id}: {errors:?}");
    Some(text)
}

pub fn message(id: &str, arguments: Arguments<'_>) -> String {
    format(id, None, arguments).unwrap_or_else(|| id.to_owned())
}

/// The diagnostic whose code is also the id of its message.
pub fn diagnostic(severity: Severity, code: &'static str, arguments: Arguments<'_>) -> Diagnostic {
    let remediation = format(code, Some("hint"), arguments);
    Diagnostic { remediation, ..Diagnostic::new(severity, code, message(code, arguments)) }
}

/// A message by its id, with `name = value` for each variable.
macro_rules! t {
    ($id:literal $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::work::text::message($id, &[$((stringify!($name), $value.to_string())),*])
    };
}

/// An [`Error`](crate::error::Error), from an exit status and a message.
macro_rules! refuse {
    ($exit:ident, $id:literal $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::error::Error {
            exit: $crate::error::Exit::$exit,
            diagnostic: Box::new($crate::work::text::diagnostic(
                $crate::error::Severity::Error,
                $id,
                &[$((stringify!($name), $value.to_string())),*],
            )),
        }
    };
}

/// A warning for `Host::report`.
macro_rules! warning {
    ($id:literal $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::work::text::diagnostic(
            $crate::error::Severity::Warning,
            $id,
            &[$((stringify!($name), $value.to_string())),*],
        )
    };
}

pub(crate) use {refuse, t, warning};

/// The first few of a list, and how many more there are.
pub fn some_of<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 5;
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    let shown = items[..items.len().min(SHOWN)].join(", ");
    match items.len().saturating_sub(SHOWN) {
        0 => shown,
        more => t!("and-more", items = shown, more = more),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use regex::Regex;

    #[test]
    fn the_catalogue_has_exactly_the_messages_that_the_code_uses() {
        let ids = |pattern: &str, text: &str| -> BTreeSet<String> {
            let pattern = Regex::new(pattern).unwrap();
            pattern.captures_iter(text).map(|found| found[1].to_owned()).collect()
        };
        let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src"));
        let source: String = files
            .into_iter()
            .filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok())
            .collect();
        let used =
            ids(r#"(?-u:\b)(?:t|refuse|warning)!\([ \n]*(?:[A-Za-z]+,[ \n]*)?"([^"]+)""#, &source);
        assert_eq!(used, ids(r"(?m)^([a-z][a-z0-9-]*) =", include_str!("messages/en.ftl")));
        assert!(used.iter().all(|id| super::Language::En.bundle().has_message(id)));
    }

    /// Each message and hint of a catalogue, with its variables and the commands that it quotes.
    fn outline(catalogue: &str) -> BTreeSet<String> {
        let entry = Regex::new(r"^(?:([a-z][a-z0-9-]*)| +(\.hint)) =").unwrap();
        let part = Regex::new(r"\{ \$\w+ \}|`token-harness [^`]*`").unwrap();
        let (mut outline, mut id) = (BTreeSet::new(), String::new());
        for line in catalogue.lines() {
            if let Some(found) = entry.captures(line) {
                id = found.get(1).map_or_else(|| format!("{id}.hint"), |it| it.as_str().into());
                outline.insert(id.clone());
            }
            outline.extend(part.find_iter(line).map(|found| format!("{id} {}", found.as_str())));
        }
        outline
    }

    #[test]
    fn each_translation_has_every_message_with_its_variables_and_commands() {
        let english = outline(super::CATALOGUES[0]);
        for language in [super::Language::Ko, super::Language::Zh] {
            let translated = outline(super::CATALOGUES[language as usize]);
            let differences: Vec<_> = english.symmetric_difference(&translated).collect();
            assert!(differences.is_empty(), "{language}: {differences:#?}");
            assert!(language.bundle().has_message("not-measured"));
        }
    }
}
