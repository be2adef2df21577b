//! `plan --native-policy`: a lasting effort and verbosity, in the agent's own settings.

use projections::advice::Profile;
use projections::advice::effort::{self, Question};
use projections::context::Setting;
use projections::demand::TaskClass;

use crate::agents::Agent;
use crate::agents::context::{Preference, Preferences, Reader};
use crate::context::origin;
use crate::error::{Diagnostic, Result};
use crate::schedule::Records;
use crate::setup::{Draft, Owner, Proposal};

pub struct NativePolicy {
    pub task: TaskClass,
    pub profile: Profile,
}

impl Proposal for NativePolicy {
    fn title(&self) -> String {
        format!("Set effort for {} tasks ({} profile)", self.task, self.profile)
    }

    fn propose(&self, draft: &mut Draft<'_>, agent: &dyn Agent) -> Result<()> {
        let now = agent.inspect(&Reader::new(draft.host())).preferences;
        // The allowance is left out: a passing state must not outlive its window.
        let choice = effort::choose(Question {
            task: self.task,
            profile: self.profile,
            supported: &now.lasting_efforts,
            has_verbosity: now.verbosity.is_some(),
            failing: &Records::read(draft.host())?.of(agent).failing_efforts(self.task),
            passing: None,
        });
        match choice.effort {
            Some(effort) => set(draft, agent, &now, &now.effort, Preference::Effort(effort))?,
            None => draft.unchanged(format!(
                "{} can keep no effort from {} up.",
                agent.harness().title(),
                choice.floor
            )),
        }
        if let Some((level, setting)) = choice.verbosity.zip(now.verbosity.as_ref()) {
            set(draft, agent, &now, setting, Preference::Verbosity(level))?;
        }
        Ok(())
    }
}

fn set(
    draft: &mut Draft<'_>,
    agent: &dyn Agent,
    now: &Preferences,
    setting: &Setting,
    wanted: Preference,
) -> Result<()> {
    let (host, name, key) = (draft.host(), agent.harness().title(), <&str>::from(wanted));
    if setting.overrides_user() {
        let origin = origin(host, setting);
        draft.unchanged(format!("{name}'s {key} is left alone: {origin} overrides your settings."));
        let message = format!("{origin} overrides {name}'s {key}, so none was planned.");
        let warning = Diagnostic::warning("setting-overridden", message).subject(agent.harness());
        host.report(warning.hint("Change or remove it there."));
        return Ok(());
    }
    let value = match wanted {
        Preference::Effort(effort) => effort.into(),
        Preference::Verbosity(level) => level,
    };
    let owner = Owner::new("native-policy", agent.harness());
    if draft.add_all(&owner, &agent.persist(now, host, wanted))? {
        draft.note(format!("From its next session, {name}'s {key} is {value}. The model stays."));
    } else {
        draft.unchanged(format!("{name}'s {key} is already {value}."));
    }
    Ok(())
}
