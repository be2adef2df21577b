//! One run: client, recorder, the arm's proxy, a second recorder, provider.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use projections::live::Slot;
use serde::{Deserialize, Serialize};

use super::arms::{Arm, Words};
use super::files::{copy_tree, strike};
use super::helper::taps::{HOOK_LOG, Tap, server_log};
use super::plan::Plan;
use super::processes::Family;
use super::recorder::Recorder;
use super::stage::{self, Stage};
use super::tasks::Shop;
use super::{helper, proxy};
use crate::agents::live::{EVENTS, Launch, LaunchHook};
use crate::error::Result;
use crate::sys::documents::write_json;
use crate::sys::files;
use crate::sys::shell::shell_word;

pub const WORKSPACE: &str = "workspace";
pub const DATA: &str = "data";
pub const WIRE: &str = "wire";
/// What left the arm's proxy.
pub const WIRE_BEHIND: &str = "wire-behind";
pub const ENDING: &str = "ending.json";
pub const STDERR: &str = "client.stderr";
/// Settings, which may hold an arm's keys.
pub const PRIVATE: &str = "private";

/// How the client's process ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "how", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Ending {
    Exited {
        succeeded: bool,
        millis: u64,
    },
    OutOfTime {
        millis: u64,
    },
    Interrupted,
    /// The run could not be set up or completed.
    Broken {
        cause: String,
    },
}

pub(super) struct Attempt<'a> {
    pub shop: &'a Shop<'a>,
    pub plan: &'a Plan,
    pub slot: &'a Slot,
    /// Where its artifacts are kept.
    pub dir: &'a Path,
    /// Told the tokens so far, while the client runs.
    pub tick: &'a dyn Fn(u64),
}

impl Attempt<'_> {
    /// The agent works in a temporary folder: far from other runs' answers and from any checkout of
    /// the user's, under a path of the same length in every arm.
    pub fn run(&self) -> Result<()> {
        let scratch = tempfile::Builder::new().prefix("th-live-").tempdir()?;
        for folder in
            [scratch.path().join(WORKSPACE), scratch.path().join(DATA), self.dir.join(PRIVATE)]
        {
            files::create_private_dir(&folder)?;
        }
        let mut credentials = Vec::new();
        let ending = self
            .run_in(scratch.path(), &mut credentials)
            .unwrap_or_else(|error| Ending::Broken { cause: error.to_string() });
        fs_err::remove_dir_all(self.dir.join(PRIVATE))?;
        // Without an ending no audit judges the workspace, so that comes once the copy is whole.
        let kept = copy_tree(scratch.path(), self.dir).map_err(Into::into);
        let kept = kept.and_then(|()| write_json(&self.dir.join(ENDING), &ending));
        strike(self.dir, &credentials)?;
        kept.map(drop)
    }

    fn run_in(&self, scratch: &Path, credentials: &mut Vec<String>) -> Result<Ending> {
        let Self { shop, plan, slot, dir, .. } = *self;
        let (arm, (expected, task)) = (&plan.arms[&slot.arm], plan.design.parts_of(slot)?);
        let workspace = scratch.join(WORKSPACE);
        let prompt = task.prepare(shop, slot.seed, plan.design.read_mode, &workspace)?;
        fs_err::write(dir.join("prompt.txt"), prompt)?;
        let stage = Stage::new(shop.host, plan.agent, arm, &scratch.join(DATA))?;
        for words in &arm.setup {
            let mut command = stage::command(&stage.host, &stage.blanks.words(words));
            command.current_dir(&workspace);
            let limit = Duration::from_secs(plan.design.timeout_seconds.into());
            if let Some(flaw) = shop.attempt(command, limit)? {
                return Ok(Ending::Broken { cause: format!("the arm's setup {flaw}") });
            }
        }

        let family = Family::new(shop.host)?;
        let record = |upstream, name| Recorder::start(shop.host, upstream, &dir.join(name));
        let behind = expected.proxied.then(|| record(&plan.upstream, WIRE_BEHIND)).transpose()?;
        let start_proxy = |proxy| {
            let upstream = behind.as_ref().map_or("", Recorder::url);
            proxy::start(&stage, &family, shop.interrupt, proxy, upstream, &dir.join("proxy.log"))
        };
        let proxy = arm.proxy.as_ref().map(start_proxy).transpose()?;
        let front = record(proxy.as_ref().map_or(&plan.upstream, |it| &it.address), WIRE)?;

        let since = SystemTime::now();
        let ending = self.run_client(&stage, &family, arm, scratch, &front);
        family.end();
        for recorder in [front].into_iter().chain(behind) {
            credentials.extend(recorder.finish()?);
        }
        plan.agent.keep_logs(&stage.host, dir, since)?;
        ending
    }

    fn run_client(
        &self,
        stage: &Stage,
        family: &Family,
        arm: &Arm,
        scratch: &Path,
        front: &Recorder,
    ) -> Result<Ending> {
        let Self { plan, dir, .. } = *self;
        let (data, private) = (scratch.join(DATA), dir.join(PRIVATE));
        let mut launch = Launch {
            url: front.url(),
            model: &plan.provenance.model,
            effort: plan.provenance.effort.as_deref(),
            guidance: arm.guidance.as_deref(),
            hooks: Vec::new(),
            servers: Vec::new(),
            data: &data,
            private: &private,
        };
        self.add_taps(stage, family, arm, &mut launch)?;
        let mut command = stage::command(&stage.host, &plan.client);
        plan.agent.configure(&mut command, &launch)?;
        // A git hook that started us would otherwise aim the agent's git at its own repository.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(name);
        }
        command.current_dir(scratch.join(WORKSPACE)).env("PWD", scratch.join(WORKSPACE));
        command.stdin(File::open(dir.join("prompt.txt"))?);
        command.stdout(files::open_private(&dir.join(EVENTS))?);
        command.stderr(files::open_private(&dir.join(STDERR))?);

        let (start, limit) = (Instant::now(), plan.design.timeout_seconds.into());
        let mut client = family.spawn(command)?;
        let tick = || (self.tick)(front.tokens());
        let status = self.shop.interrupt.wait(&mut client, Duration::from_secs(limit), tick)?;
        let millis = start.elapsed().as_millis() as u64;
        // While the client lives, its descendants can still be traced to it.
        family.end();
        Ok(match status {
            Some(status) => Ending::Exited { succeeded: status.success(), millis },
            None if self.shop.interrupt.is_set() => Ending::Interrupted,
            None => Ending::OutOfTime { millis },
        })
    }

    /// Hooks and servers run behind our taps, which is how their activation is observed.
    fn add_taps<'a>(
        &self,
        stage: &Stage,
        family: &Family,
        arm: &'a Arm,
        launch: &mut Launch<'a>,
    ) -> Result<()> {
        let tap = |command: &Words, log: &str| Tap {
            command: stage.blanks.words(command),
            variables: stage.variables.clone().into_iter().chain([family.variable()]).collect(),
            log: self.dir.join(log),
            place: 0,
            tools: None,
        };
        let install = |role: &str, name: String, tap: Tap| {
            let file = self.dir.join(PRIVATE).join(format!("{role}-{name}.json"));
            write_json(&file, &tap)
                .map(|_| helper::words(&stage.host, &[role, &file.to_string_lossy()]))
        };
        for (place, hook) in arm.hooks.iter().enumerate() {
            let words =
                install("hook", place.to_string(), Tap { place, ..tap(&hook.command, HOOK_LOG) })?;
            launch.hooks.push(LaunchHook {
                event: hook.event,
                matcher: hook.matcher.as_ref().map(|matcher| stage.blanks.fill(matcher)),
                command: Vec::from_iter(words.iter().map(|it| shell_word(it.as_ref()))).join(" "),
            });
        }
        for (name, server) in &arm.mcp {
            let mut tap =
                Tap { tools: server.tools.clone(), ..tap(&server.command, &server_log(name)) };
            tap.variables.extend(stage.blanks.variables(&server.env));
            let mut words = install("mcp", name.clone(), tap)?;
            launch.servers.push((name, words.remove(0), words));
        }
        Ok(())
    }
}
