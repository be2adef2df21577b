//! The skills, embedded from `skills/`, which is also the Claude Code plugin.

use crate::setup::proposals::agent_skill::SKILL;

/// The one that the model can see.
pub const VISIBLE: &str = "token-harness";

const USER_ONLY: [(&str, &str); 5] = [
    ("work", include_str!("../../../skills/work/SKILL.md")),
    ("interview", include_str!("../../../skills/interview/SKILL.md")),
    ("check", include_str!("../../../skills/check/SKILL.md")),
    ("setup", include_str!("../../../skills/setup/SKILL.md")),
    ("th", include_str!("../../../skills/th/SKILL.md")),
];

/// Each skill's name and text.
pub fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    USER_ONLY.into_iter().chain([(VISIBLE, SKILL)])
}
