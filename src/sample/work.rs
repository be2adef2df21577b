//! Sample projects: a few days of work for `--demo`, and a long backlog for timing.

use chrono::TimeDelta;
use projections::ids::{Digest, Harness, SessionId, Timestamp};
use projections::work::check::{Check, CommandsApproved, Evidence, Platform, Standing, TreeId};
use projections::work::closing::{Outcome, TaskClosed, TaskTokens};
use projections::work::files::{Change, FileObserved, FileWritten};
use projections::work::focus::{TaskFocused, TaskStarted, required_fingerprints};
use projections::work::note::{About, Note, NoteChanged, NoteKind};
use projections::work::playbook::PlaybooksChosen;
use projections::work::session::{Ending, Mark, SessionMarked, SessionUsage};
use projections::work::task::{Task, TaskId};
use projections::work::{Fact, WorkEvent};

use crate::error::Result;
use crate::host::Host;
use crate::work::notes::{self, NewNote};
use crate::work::tasks::contract::{self, CheckOptions, Draft};
use crate::work::tasks::lifecycle::{self, StartOptions};
use crate::work::tasks::{TaskFile, close, steps};
use crate::work::{DIR, Workspace, sessions};

/// The sample has no `PATH`, so its one check is a command of the shell itself.
const CHECK: &str = "echo 42 passed";

const LESSON: &str = "Round once, after tax";

pub(super) fn write(host: &Host) -> Result<()> {
    let days_ago = |days| Workspace::open(&host.at(host.now() - TimeDelta::days(days)));
    let add = |workspace: &Workspace, title: &str, steps: &[&str], done_when: &str| {
        let checks = vec![Check::command("unit", CHECK)];
        let draft = Draft {
            title: Some(title.into()),
            steps: steps.iter().map(|step| (*step).into()).collect(),
            done_when: vec![done_when.into()],
            forbid: vec!["migrations/".into()],
            playbook: Some("checkpoints".into()),
            typed: checks.clone(),
            checks,
            ..Draft::default()
        };
        contract::add(workspace, draft, &CheckOptions::default(), None).map(drop)
    };
    let note =
        |workspace: &Workspace, kind, text: &str| notes::add(workspace, NewNote::new(kind, text));

    let earlier = days_ago(12)?;
    add(&earlier, "Round cart totals once", &[], "Totals match the invoice to the cent")?;
    lifecycle::start(&earlier, None, StartOptions::default())?;
    note(&earlier, NoteKind::Decision, "Prices are whole cents everywhere")?;

    note(&earlier, NoteKind::Lesson, LESSON)?;
    let lately = days_ago(6)?;
    close::done(&lately, None, None, false)?;
    fs_err::write(lately.root.join("coupons.js"), "export const coupons = [];\n")?;
    let plan = ["Parse coupon codes", "Apply them before tax", "Show the discount"];
    add(&lately, "Accept coupons at checkout", &plan, "An expired coupon is refused")?;
    lifecycle::start(&lately, None, StartOptions::default())?;
    steps::mark(&lately, None, &["1".into()], true, false)?;
    add(&lately, "Email the receipt", &[], "A paid order sends one email")?;
    note(&lately, NoteKind::Lesson, LESSON)?;
    note(&lately, NoteKind::Next, "Ask whether coupons can be combined")?;
    sessions::close(&lately, false).map(drop)
}

const PLAYBOOKS: [&str; 4] = ["checkpoints", "diagnose", "review", "ship"];

/// Fills the host's project with `tasks` tasks, an hour apart. Of each hundred, 3 are open, 1 is
/// blocked, 10 arrived done as files and the rest were verified here. Each task brings about 11
/// events, and ten bring 2 sessions, 3 notes in files and 5 in the ledger.
///
/// The events are those that the commands would record, appended in one transaction.
pub fn backlog(host: &Host, tasks: usize) -> Result<()> {
    let workspace = Workspace::open(host)?;
    for folder in ["tasks", "notes"] {
        fs_err::create_dir_all(workspace.root.join(DIR).join(folder))?;
    }
    workspace.ledger()?.write(|| {
        (0..tasks).try_for_each(|number| {
            let at = host.now() - TimeDelta::hours((tasks - number) as i64);
            Hour { workspace: &workspace, number, at }.write()
        })
    })
}

struct Hour<'a> {
    workspace: &'a Workspace,
    number: usize,
    at: Timestamp,
}

impl Hour<'_> {
    fn write(&self) -> Result<()> {
        if self.number.is_multiple_of(5) {
            self.mark(Mark::Opened { harness: Some(Harness::Claude), transcript: None })?;
            self.mark(Mark::Added(400))?;
        }
        match self.number % 100 {
            0..3 => self.save(Some(Change::Added), "open", ' ').map(drop),
            3 => self.save(Some(Change::Blocked), "blocked", ' ').map(drop),
            4..14 => self.save(None, "done", 'x').map(drop),
            _ => self.verify(),
        }?;
        self.note()?;
        if self.number % 5 == 4 {
            let usage = SessionUsage { context_used: Some(90_000), ..SessionUsage::default() };
            self.mark(Mark::Saved { usage: Some(usage), handoff: None })?;
            self.mark(Mark::Ended(Ending::Closed))?;
        }
        Ok(())
    }

    fn id(&self) -> TaskId {
        TaskId::new(format!("T-{:05}", self.number))
    }

    fn session(&self) -> SessionId {
        SessionId::new(format!("{:08}-0000-4000-8000-000000000000", self.number / 5))
    }

    fn playbook(&self) -> &'static str {
        PLAYBOOKS[self.number % PLAYBOOKS.len()]
    }

    fn record<F: Fact>(&self, fact: F) -> Result<()> {
        let facts = self.workspace.facts();
        let (project, worktree) = (facts.project.clone(), facts.worktree.to_owned());
        self.workspace.ledger()?.append(&WorkEvent { project, worktree, at: self.at, fact })?;
        Ok(())
    }

    fn mark(&self, mark: Mark) -> Result<()> {
        self.record(SessionMarked { session: self.session(), mark })
    }

    /// With no `change`, the file came from elsewhere.
    fn file(&self, file: String, change: Option<Change>, text: &str) -> Result<()> {
        fs_err::write(self.workspace.root.join(DIR).join(&file), text)?;
        let text = Some(text.to_owned());
        match change {
            Some(change) => self.record(FileWritten { file, change, text }),
            None => self.record(FileObserved { file, text }),
        }
    }

    fn save(&self, change: Option<Change>, state: &str, tick: char) -> Result<String> {
        let Self { number, at, .. } = self;
        let text = format!(
            "+++\ntitle = \"Handle case {number} at checkout\"\nstate = \"{state}\"\npriority = {}\n\
             created = \"{}\"\ntags = [\"cart\"]\ndone_when = [\"The totals match\"]\n\
             playbook = \"{}\"\n\n[[checks]]\nname = \"unit\"\nrun = \"echo {number}\"\n+++\n\n\
             ## Steps\n\n- [{tick}] Reproduce it\n- [{tick}] Fix it\n- [{tick}] Add a test\n",
            number % 5 + 1,
            projections::ids::time_text(*at),
            self.playbook(),
        );
        self.file(format!("tasks/{}.md", self.id()), change, &text).map(|()| text)
    }

    fn verify(&self) -> Result<()> {
        self.save(Some(Change::Added), "open", ' ')?;
        self.save(Some(Change::Stepped), "open", 'x')?;
        let text = self.save(Some(Change::Closed), "done", 'x')?;
        let task = TaskFile::parse(self.id().as_str(), &text).expect("the sample parses").task;
        let (checks, playbook) = (&task.front.checks, self.playbook().to_owned());
        let commands = checks[0].approval().into_iter().collect();
        self.record(CommandsApproved { commands, plan: None })?;
        self.record(TaskStarted {
            task: self.id(),
            checks: required_fingerprints(&task, checks),
            forbid: Vec::new(),
            files: Default::default(),
            commit: None,
        })?;
        let used = vec![playbook.clone()];
        self.record(PlaybooksChosen { task: self.id(), used, suggested: Vec::new() })?;
        self.record(TaskFocused { task: Some(self.id()) })?;
        let fails = self.number.is_multiple_of(7);
        if fails {
            self.check(&task, Standing::Fail)?;
        }
        let tree = self.check(&task, Standing::Pass)?;
        self.record(TaskFocused { task: None })?;
        self.record(TaskClosed {
            task: self.id(),
            seal: task.seal(),
            outcome: Some(Outcome::Verified),
            amended: false,
            reproduced: false,
            started_at: Some(self.at),
            closed_at: self.at,
            tree: Some(tree),
            attempts: 1 + u32::from(fails),
            failed_attempts: fails.into(),
            tokens: Some(TaskTokens { requests: 20, input: 400_000, ..TaskTokens::default() }),
            tokens_pending: false,
            optimizers: Vec::new(),
            playbook: Some(playbook),
        })
    }

    fn check(&self, task: &Task, result: Standing) -> Result<TreeId> {
        let (check, attempt) = (&task.front.checks[0], format!("{} {result}", task.id));
        let tree = TreeId::new(Digest::of(&attempt).to_string());
        self.record(Evidence {
            result,
            exit_code: Some((result == Standing::Fail).into()),
            duration_ms: Some(1_200),
            output_hash: Some(Digest::of(&attempt)),
            digest: Some("42 tests ran".into()),
            ..Evidence::new(&task.id, check, &attempt, &tree, self.at, Platform::Linux)
        })?;
        Ok(tree)
    }

    fn note(&self) -> Result<()> {
        let (id, text) = (format!("N-{:05}", self.number), format!("Case {} rounds", self.number));
        let kind = match self.number % 10 {
            0..3 => {
                let created = projections::ids::time_text(self.at);
                let front = format!(
                    "kind = \"finding\"\ncreated = \"{created}\"\ntask = \"{}\"",
                    self.id()
                );
                let file = format!("notes/{id}.md");
                return self.file(
                    file,
                    Some(Change::Added),
                    &format!("+++\n{front}\n+++\n\n{text}\n"),
                );
            }
            3 if self.number % 100 == 23 => NoteKind::Lesson,
            3..7 => NoteKind::Did,
            7 => NoteKind::Next,
            _ => return Ok(()),
        };
        let about = About { task: Some(self.id()), ..About::new(kind, Some(self.at)) };
        let note = Note::new(id.as_str().into(), &text, about);
        self.record(NoteChanged::Added(Box::new(Note { session: Some(self.session()), ..note })))
    }
}
