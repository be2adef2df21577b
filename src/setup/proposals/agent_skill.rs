//! `plan --agent-skill`: teaches an agent to ask us for advice.

use crate::agents::Agent;
use crate::error::Result;
use crate::setup::draft::in_the_way;
use crate::setup::{Draft, Effect, Owner, Proposal, Scope};

pub const SKILL: &str = include_str!("../../../skills/token-harness/SKILL.md");

pub struct AgentSkill;

impl Proposal for AgentSkill {
    fn title(&self) -> String {
        "Install the token-harness skill".to_owned()
    }

    fn propose(&self, draft: &mut Draft<'_>, agent: &dyn Agent) -> Result<()> {
        let name = agent.harness().title();
        let dir = agent.skills_dir(draft.host(), Scope::User).join("token-harness");
        let path = dir.join("SKILL.md");
        let ours = draft.owned().iter().any(|item| item.path == path);
        if dir.exists() && !path.exists() && !ours {
            return Err(in_the_way(&dir));
        }
        if draft.add(&Owner::new("agent-skill", agent.harness()), Effect::file(path, SKILL))? {
            draft.note(format!("From its next session, {name} can ask token-harness for advice."));
        } else {
            draft.unchanged(format!("The skill is already present for {name}."));
        }
        Ok(())
    }
}
