//! When a playbook applies, and which ones a task was given.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Fact;
use super::task::{RISKS, TaskId};

/// How the name starts of a playbook that belongs to one task.
pub const DRAFT: &str = "draft:";
const MOST_PICKED: usize = 3;
/// A request is small up to the first number of words, and large from the second.
const SMALL_REQUEST: usize = 12;
const LARGE_REQUEST: usize = 80;
/// Words that put a request under one of [`RISKS`], in the same order.
const RISK_WORDS: [&[&str]; 4] = [
    &["publish", "release", "릴리스", "发布"],
    &["deploy", "production", "배포", "部署"],
    &["destructive", "wipe", "purge", "truncate", "drop table", "delete all", "force push"],
    &["secret", "credential", "password", "api key", "비밀번호", "密码", "密钥"],
];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Triggers {
    /// Whole words or phrases.
    pub keywords: Vec<String>,
    /// In gitignore syntax.
    pub paths: Vec<String>,
    /// Tags of a task, such as `bug`.
    pub types: Vec<String>,
    pub risks: Vec<String>,
}

impl Triggers {
    pub fn all(&self) -> BTreeSet<String> {
        let lists = [&self.keywords, &self.paths, &self.types, &self.risks];
        lists.into_iter().flatten().map(|trigger| trigger.trim().to_lowercase()).collect()
    }
}

/// How much ceremony a request gets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[derive(Serialize, JsonSchema, strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Depth {
    Quick,
    #[default]
    Standard,
    Deep,
}

crate::any_case!(Depth);

#[derive(Debug, Default)]
pub struct Request {
    pub text: String,
    pub paths: Vec<String>,
    pub types: Vec<String>,
    pub risks: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "kind", content = "trigger", rename_all = "lowercase")]
pub enum Reason {
    Keyword(String),
    Path(String),
    Type(String),
    Risk(String),
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Match {
    pub name: String,
    pub score: u32,
    pub reasons: Vec<Reason>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Picked {
    /// At most three, the best first.
    pub playbooks: Vec<Match>,
    pub depth: Depth,
    pub risks: Vec<String>,
}

fn words(text: &str) -> Vec<String> {
    let parts = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    parts.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Whether the text has a phrase as whole words, or their plurals. Chinese has no spaces and Korean
/// attaches its particles, so there a phrase may stand anywhere.
pub fn mentions(text: &str, phrase: &str) -> bool {
    let is_east_asian = |letter: char| letter >= '\u{2e80}';
    if phrase.chars().any(is_east_asian) {
        return text.to_lowercase().contains(&phrase.trim().to_lowercase());
    }
    let (text, phrase) = (words(&text.replace(is_east_asian, " ")), words(phrase));
    let same = |(word, wanted): (&String, &String)| {
        word == wanted || word.strip_suffix('s') == Some(wanted)
    };
    !phrase.is_empty() && text.windows(phrase.len()).any(|run| run.iter().zip(&phrase).all(same))
}

impl Request {
    fn all_risks(&self) -> Vec<String> {
        let spoken = RISKS.into_iter().zip(RISK_WORDS);
        let spoken =
            spoken.filter(|(_, signs)| signs.iter().any(|sign| mentions(&self.text, sign)));
        let given = self.risks.iter().map(|risk| risk.to_lowercase());
        let risks: BTreeSet<_> = spoken.map(|(risk, _)| risk.to_owned()).chain(given).collect();
        risks.into_iter().collect()
    }
}

/// Ranks playbooks for a request. `covers` says whether a path pattern matches a path.
pub fn pick<'a>(
    playbooks: impl IntoIterator<Item = (&'a str, &'a Triggers)>,
    request: &Request,
    covers: impl Fn(&str, &str) -> bool,
) -> Picked {
    let risks = request.all_risks();
    let among =
        |list: &[String], wanted: &str| list.iter().any(|it| it.eq_ignore_ascii_case(wanted));
    let judge = |(name, triggers): (&str, &Triggers)| {
        let keywords = triggers.keywords.iter().filter(|it| mentions(&request.text, it));
        let paths =
            triggers.paths.iter().filter(|it| request.paths.iter().any(|path| covers(it, path)));
        let mut reasons: Vec<_> = keywords.cloned().map(Reason::Keyword).collect();
        reasons.extend(paths.cloned().map(Reason::Path));
        reasons.extend(
            triggers.types.iter().filter(|it| among(&request.types, it)).cloned().map(Reason::Type),
        );
        reasons.extend(
            triggers.risks.iter().filter(|it| among(&risks, it)).cloned().map(Reason::Risk),
        );
        let weight = |reason: &Reason| {
            if matches!(reason, Reason::Path(_) | Reason::Risk(_)) { 3 } else { 2 }
        };
        Match { name: name.to_owned(), score: reasons.iter().map(weight).sum(), reasons }
    };
    let mut playbooks: Vec<_> =
        playbooks.into_iter().map(judge).filter(|it| it.score > 0).collect();
    playbooks.sort_by(|a, b| b.score.cmp(&a.score).then(a.name.cmp(&b.name)));
    playbooks.truncate(MOST_PICKED);
    // Where words are not spaced, a word is about two characters, or six bytes.
    let length = words(&request.text).len().max(request.text.len() / 8);
    let depth = match length {
        LARGE_REQUEST.. => Depth::Deep,
        _ if !risks.is_empty() => Depth::Deep,
        ..=SMALL_REQUEST if playbooks.is_empty() => Depth::Quick,
        _ => Depth::Standard,
    };
    Picked { playbooks, depth, risks }
}

/// The names in a task's `playbook`, which has commas between them.
pub fn names(listed: Option<&str>) -> Vec<String> {
    let names = listed.unwrap_or_default().split(',').map(|name| name.trim().to_lowercase());
    names.filter(|name| !name.is_empty()).collect()
}

/// What a task started with, and what its contract matched.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PlaybooksChosen {
    pub task: TaskId,
    pub used: Vec<String>,
    pub suggested: Vec<String>,
}

impl Fact for PlaybooksChosen {
    const KIND: &'static str = "playbooks.chosen";

    fn summary(&self) -> String {
        format!(
            "{} uses [{}]; suggested [{}]",
            self.task,
            self.used.join(", "),
            self.suggested.join(", ")
        )
    }
}
