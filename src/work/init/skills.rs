//! The skills, embedded from `skills/`, which is also the Claude Code plugin, and their translations.

use crate::setup::proposals::agent_skill::SKILL;
use crate::work::text::Language;

/// The one that the model can see.
pub const VISIBLE: &str = "token-harness";

/// Each skill's name, and its texts in the order of [`Language`].
macro_rules! translated {
    ($($name:literal),+) => {
        [$(($name, [
            include_str!(concat!("../../../skills/", $name, "/SKILL.md")),
            include_str!(concat!("../messages/skills/", $name, ".ko.md")),
            include_str!(concat!("../messages/skills/", $name, ".zh.md")),
        ])),+]
    };
}

const USER_ONLY: [(&str, [&str; 3]); 7] =
    translated!("work", "interview", "check", "improve", "prune", "setup", "th");

/// Each skill's name and text, in the language that is being spoken.
pub fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    let language = Language::current() as usize;
    USER_ONLY
        .into_iter()
        .map(move |(name, texts)| (name, texts[language]))
        .chain([(VISIBLE, SKILL)])
}
