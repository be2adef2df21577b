### The workflow's messages. A diagnostic's id is its code, and its `.hint` is the next step.

## card

row-amended = { $outcome }, amended
row-waiting = { $title } (after { $ids })
card-reason = Reason: { $reason }
card-claimed = Its file says done, but this machine has no proof of that.
card-amended = Amended: a required check or forbidden path was changed or removed after the start.
card-priority = Priority
card-phase = Phase
card-tags = Tags
card-after = After
card-risk = Risk
card-playbook = Playbook
card-superseded = Replaced by
card-done-when = Done when
card-forbidden = Forbidden
card-plan = Plan
card-steps = Steps
card-notes = Notes
card-step-check = check: { $name }
card-checks = Checks
obstacle-no-check = It has no required check, so nothing can prove it done.
card-evidence = Evidence
card-tokens = Tokens
card-unproven = Not proven
not-measured = Not measured
card-token-total = { $total } in { $count } { $count ->
        [one] request
       *[other] requests
    }, { $cached } of them read from cache
check-optional = { $name } (optional)
check-manual = { $name } (manual)
check-moved = changed while it ran: { $paths }. If the check writes these, have git ignore them.
check-stale = the code or the check has changed since it ran
check-timed-out = stopped at its time limit, after { $seconds }s
check-below = it reported no total at or above the threshold
check-untouched = no such file has changed since the task started
check-no-program = a program that it needs was not found
check-no-directory = its directory does not exist
check-other-platform = it is not for { $platform }
check-not-approved = its command needs the user's approval
check-guarded = the git guard denies its command
check-attested = by { $who }: { $observed }
check-exit = exit { $code } after { $seconds }s
check-log = Full output: { $log }
obstacle-steps = Open steps: { $steps }
obstacle-forbidden = Forbidden paths have changed, and must be restored: { $paths }
obstacle-checks = Required checks that have not passed on this code: { $checks }
costs-heading = Tokens per verified task
costs-none = None
costs-optimizers = Optimizers
costs-closed = Closed
costs-verified = Verified
costs-measured = Measured
costs-each = Per verified task
costs-caveat = Tokens of dropped and unverified tasks count too. Everyday tasks are unpaired: they can show a regression, but cannot prove a saving.
costs-own = Our own cost: briefs and warnings added { $bytes } bytes to prompts.

## checks

digest-more-failures = [{ $count } { $count ->
        [one] more line
       *[other] more lines
    } with failures omitted]
unknown-check = There is no check named `{ $name }`.
    .hint = Run `token-harness task show` for the names.
not-manual = `{ $name }` is not a manual check, so only running it counts.
    .hint = Run `token-harness task check { $id }`.
attester-unknown = the user

## contract

flag-named = expected a check's name, `=` and a value, such as unit="npm test"
flag-priority = expected a number, or urgent, high, normal or low

## digest

digest-gap = [{ $count } { $count ->
        [one] line
       *[other] lines
    } omitted]

## document

file-damaged = { $name }, line { $line }: { $cause }
    .hint = Fix that line. Until then the file is left alone.
flaw-conflict = it has a merge conflict marker
flaw-fence = the front matter must stand between two lines of +++
flaw-encoding = it is not UTF-8, so save it as that
flaw-key = `{ $key }` is set twice, in two spellings
file-unfit = { $name } is left out.
    .hint = A record is a plain file that ends in .md, with only letters, digits, spaces and - _ . in its name.

## git

git-failed = Git cannot read the working tree: { $cause }
    .hint = Check that `git status` works here.

## guard

guard-explanation = Git guard, rule `{ $rule }`: { $reason } { $alternative }
guard-unknown-branch = a branch that cannot be known from the command
guard-many-branches = protected branches among others
guard-branch = the protected branch `{ $name }`
guard-commit = This commits on { $branch }.
guard-commit-instead = Make a branch first: `git switch -c NAME && git commit`.
guard-merge = This merges into { $branch }.
guard-merge-instead = Open a pull request, or use `git merge --ff-only`.
guard-push = This pushes to { $branch }.
guard-push-instead = Push a branch of your own by name, and open a pull request.
guard-rewrite = This resets, rewrites or removes { $branch }.
guard-rewrite-instead = Do it on a new branch (`git switch -c NAME`), or set changes aside with `git stash`.
guard-backup = This deletes the backup `{ $name }`.
guard-backup-instead = Keep it, or ask the user to delete it.
guard-unreadable = This line mentions git, and could not be followed.
guard-unreadable-instead = Run the git command on a simple line of its own.

## handoff

handoff-saved = Saved as { $path }

## health

health-ran = { $name } has run the hooks here.
health-not-run = { $name } has not run the hooks here yet.
health-failed = The { $name } hook failed: { $message }
health-failed-fix = Run `token-harness log --kind hook.failed`.

## hook

unknown-hook-event = There is no hook for `{ $name }`.
    .hint = Run `token-harness hook --help`.
bad-hook-payload = The hook's input is not the JSON that an agent sends (line { $line }, column { $column }).
    .hint = Agents call this command; `token-harness guard` is for people.
hook-context = [token-harness] Context is { $percent }% full. At a good stopping point, run `token-harness handoff --save` and suggest a new session.
hook-hint = [token-harness] This is a large request and no task is active. Mention once that `{ $skill }` would give it a contract and checks.
hook-unproven = { $id } has no open steps, but is not proven: { $checks }. Run `token-harness task done` and fix what fails, or tell the user what is unproven.
hook-approval = `--yes` here gives an approval that is the user's to give.
hook-inherited = Later sessions inherit this file, so a change needs the user's approval.
hook-ask-to-run = Ask the user to run it in their own terminal: { $line }
hook-ask-to-edit = Ask the user to make this edit.
hook-forbidden = The contract of { $id } forbids changing { $path }. Leave it, or ask the user to amend the task.

## init

init-plugin = { $name } gets its hooks and skills from the plugin.
init-user-wide = { $name } has the hooks and skills for all your projects.
init-skills = In { $name }, `{ $work }` starts a task. Of the skills, only one description stays in the prompt: under 150 tokens.
init-no-hooks = Without hooks there is no git guard, and two lines of instructions stand in for the brief.
instructions-start = At the start of a session, run `token-harness up` for the active task.
instructions-finish = Finish a task with `token-harness task done`, which runs its checks.
init-hooks = Hooks brief each session in at most { $tokens } tokens, save a handoff at its end, and stop commits and pushes to { $branches }.
init-title = Set up the workflow
init-no-agent = Neither Claude Code nor Codex was found, so no hooks or skills are planned. Name one with --harness.
init-command = The project's { $name } command becomes `{ $run }` and may run without asking again.
init-script-kept = { $path } is your own, and stays as it is.
manifest-unreadable = package.json cannot be read: { $cause }
    .hint = Fix it, then run `token-harness init` again.

## journal

evidence-not-kept = The ledger can be neither read nor written here, so check results and approvals are not kept.
    .hint = Run `token-harness task check` again outside the sandbox.

## mod

linked-directory = A directory of the workflow is a symbolic link.
    .hint = Replace it with a real directory.

## note

note-stale = { $kind } (stale)
note-candidate = { $kind } (candidate)
note-task = Task
note-context = Context
note-details = Details
note-impact = Impact
note-paths = Files
list-no-notes = No notes to show.
note-by-kind = By kind
note-by-tag = By tag
note-removed = Removed { $count } { $count ->
        [one] note
       *[other] notes
    }.

## notes

map-without-paths = A map needs the files that it describes.
    .hint = Add --path FILE for each.
bad-note-path = --path must name a file in the project.
    .hint = Check the path.
unknown-note = There is no note `{ $query }`.
    .hint = Run `token-harness note list`.

## project

offer-apply = Apply this plan now?
offer-declined = Nothing was changed.
stack-unknown = No language or tool was recognised here.
stack-heading = Found
init-stock = Creates the skills in { $dir } (--verbose shows their text).
init-kept = Kept as you have it (--force replaces it): { $path }
settings-unset-value = (unset)

## secrets

looks-like-secret = The text looks like it holds a secret, so nothing was saved.
    .hint = Say where the secret is kept, in place of its value.

## session

session-used = { $used } tokens
session-used-of = { $used } of { $limit } tokens ({ $percent }%)
session-heading = { $agent } session { $id }
session-none = No agent's transcript was found for this project
session-context = Context
session-remaining = Remaining
session-compactions = Compactions
session-read = Files read
session-edited = Files edited
session-commands = Commands
session-model = Model
session-by-task = Tokens by task
session-file-stale = changed since it was read
session-file-edited = edited
session-file-read = read
session-open = open
session-closed = closed
session-interrupted = interrupted
list-no-sessions = No session is recorded here. The hooks that `init` installs record them.
session-saved = Session closed. Its handoff is { $path }
session-opened = Opened { $id }.
session-carried = Carried forward

## sessions

brief-active-advice = `token-harness task show` has the contract; `token-harness task done` runs the checks and closes it.
brief-next-task = No task is active. Next ready: { $id } { $title }
brief-start-advice = If the user wants it, begin with `token-harness task start`.
brief-blockers = Blockers: { $list }
brief-next-note = Noted as next: { $text }
brief-active = Active task { $id }: { $title }
brief-evidence = Evidence: { $list }
brief-forbidden = Forbidden: { $list }
brief-step = Next step ({ $number } of { $total }): { $text }
handoff-no-task = No task is active
handoff-run = Run `token-harness { $command }`.
handoff-blocker = Blocker: { $text }
handoff-doing = In progress: { $text }
handoff-did = Reported done: { $text }
handoff-blocked = { $id } is blocked: { $reason }
handoff-ready = Ready: { $id } { $title }
handoff-step = Step { $number }: { $text }
unknown-session = There is no session `{ $id }`.
    .hint = Run `token-harness session list`.
brief-handoff = Saved handoff: { $path }

## settings

unknown-setting = There is no setting `{ $key }`.
    .hint = Run `token-harness config get` to see them all.
settings-set = Set { $key }
settings-unset = Unset { $key }
settings-note = Later sessions in this project get { $key } = { $value }. It adds no tokens to a prompt.
settings-same = { $key } is like that already.
bad-setting = That value does not suit { $key }: { $cause }.
    .hint = Run `token-harness config get { $key }` to see its present value.

## spool

spool-damaged = A file of spooled events cannot be read.
    .hint = Delete it.

## step

step-proposed = Step { $number } looks finished: { $files } changed.

## task

list-no-tasks = No tasks to show.
list-more = { $more } more are not shown. --verbose lists them all.
card-maps = Maps
start-needs-approval = Not started: this contract needs the user's approval.
done-refused = { $id } is not done.

## tasks

strict-project = This project is strict, so a task cannot close unverified.
    .hint = Make its checks pass, or use `token-harness task block` or `task drop`.
bad-draft = Line { $line } of the task is wrong: { $cause }
    .hint = Give TOML or JSON with the keys that `token-harness task add --help` lists.
no-title = A task needs a title.
    .hint = Run `token-harness task add "TITLE"`.
circular-dependency = { $task } cannot come after { $other }: it would wait for itself.
    .hint = Remove one of the dependencies.
nothing-to-remove = The task has no `{ $item }` of its own.
    .hint = Run `token-harness task show { $id }` for the exact text.
cannot-add-and-start = { $active } is active here, so nothing was added.
    .hint = Add --switch, or leave out --start.
flaw-check = the check `{ $name }` is listed twice, or its command is empty
no-ready-task = No task is ready to start.
    .hint = Run `token-harness task list`, or add one with `token-harness task add`.
dependencies-open = It was meant to come after { $ids }.
task-blocked = { $id } is blocked: { $reason }
    .hint = Run `token-harness task unblock { $id }` first.
another-task-active = { $active } is active here.
    .hint = Finish it, or run `token-harness task start { $id } --switch`.
active-elsewhere = { $id } is active in { $worktree }.
    .hint = Run `token-harness task start { $id } --take` to move it here.
no-reason = The reason is empty.
    .hint = Say why in a few words.
not-blocked = { $id } is not blocked.
    .hint = Run `token-harness task list --state blocked`.
no-active-task = No task is active here.
    .hint = Name one, or run `token-harness task start`.
unknown-task = There is no task `{ $query }`.
    .hint = Run `token-harness task list`.
task-closed = { $id } is already { $state }.
    .hint = To work on it again, run `token-harness task edit { $id } --reopen`.
record-unwritable = The file could not be read back: { $cause }.
    .hint = Change that text. Nothing was saved.
unknown-step = `{ $query }` matches { $count } { $count ->
        [one] step
       *[other] steps
    } of { $id }.
    .hint = Give a number from `token-harness task show { $id }`.
empty-text = The text is empty.
    .hint = Say it in a few words.
steps-changed = The steps changed meanwhile.
    .hint = Run the command again.

## text

and-more = { $items } and { $more } more

## up

up-port-open = Port { $port } is open
up-port-closed = Nothing listens on port { $port }. Start the database.
bad-health-url = app.health_url must be an http:// address on localhost.
    .hint = Run `token-harness config set app.health_url http://localhost:PORT/PATH`.
up-answers = { $url } answers { $status }
up-silent = { $url } does not answer.
up-already = Already running
start-not-approved = The start command has not been approved on this machine: { $line }
    .hint = Read it, then run `token-harness up --start --yes`.
up-ended = It ended with an error. Its output is in { $log }
up-started = Started as process { $pid }. Its output is in { $log }
up-not-running = No app that `up --start` launched is running.
up-stopped = Stopped process { $pid }
up-unstoppable = Something that process { $pid } started is still running. End it by hand.
command-unset = The project has no { $name } command.
    .hint = Run `token-harness config set commands.{ $name } "COMMAND"`.
up-no-git = This is not a git repository.
up-protected = { $name } is protected. Run `git switch -c NAME` before you commit.
up-detached = No branch is checked out.
up-clean = None uncommitted
up-dirty = Uncommitted: { $paths }
up-no-tool = { $name } is not on PATH. Install it.
up-no-virtualenv = { $dir } is missing. Run `python3 -m venv { $dir }` and install the dependencies.

## workspace

no-project = The project's directory does not exist.
    .hint = Check --project.
ledger-out-of-reach = The ledger cannot be opened from here.
    .hint = Run this outside the agent's sandbox.
record-too-large = A task or note can hold at most 1 MB.
    .hint = Keep long text in a file of its own, and name that.
flaw-size = it is larger than 1 MB
ambiguous-id = `{ $query }` could mean { $ids }.
    .hint = Give more of the id.

## memory

card-memory = Memory
brief-memory = Remember ({ $id }): { $text }
note-unreviewed = { $kind } (unreviewed)
memory-withheld = Withheld until `note keep` or a commit approves its file.
not-a-candidate = { $id } is a { $kind } note. Only a lesson, mistake or preference can become memory.
    .hint = Run `token-harness note list --kind lesson,mistake,preference`.
already-memory = { $id } is in memory already.
    .hint = Run `token-harness note rm { $id }` to plan its removal.
memory-keep = Keep { $id } as memory
memory-forget = Remove memory
memory-cost = Sessions on matching tasks are told this, at about { $tokens } tokens each.
memory-same = { $id } is in memory already.
inherited-whole = This approves the whole file as it stands: { $text }
evidence-events = Evidence: events { $events } of the log.
evidence-none = No recorded event speaks for or against this.
archive-title = Archive closed tasks
archive-none = No task closed { $days } or more days ago, other than those that open ones refer to.
health-unreviewed-fix = Read each file, then commit it, or approve it with `playbook save` or `note keep`.
health-skills = { $name } has the skills { $skills }.

## playbooks

brief-playbook = Playbook: { $list } (`token-harness playbook show NAME`)
start-suggested = Playbooks that may suit it: { $names }
flaw-lines = a playbook can have at most { $limit } lines
unknown-playbook = There is no playbook `{ $name }`.
    .hint = Run `token-harness playbook list`.
playbook-unreviewed = Neither a plan nor a commit accounts for the playbook `{ $name }`, so it is withheld.
    .hint = Read its file, then commit it or run `token-harness playbook save .token-harness/playbooks/{ $name }.md`.
playbook-retired = The playbook `{ $name }` is retired.
    .hint = Run `token-harness playbook list` for the others.
empty-playbook = A playbook needs a name and some text.
    .hint = Write its steps into the file, or give --name.
playbook-withheld = Withheld until a plan or a commit approves it
playbook-save = Save the playbook { $name }
playbook-retire = Retire the playbook { $name }
playbook-cost = A task that uses { $name } reads about { $tokens } tokens at its start. Other tasks pay nothing.
playbook-same = { $name } is like that already.
playbook-overrides = In this project it takes the place of the built-in { $name }.
playbook-no-triggers = It has no triggers, so `playbook pick` will never suggest it.
playbook-retires = { $name } is no longer suggested or shown to agents. Its text stays in its file.
pick-none = No playbook is needed.
pick-depth = Suggested depth: { $depth }
pick-keyword = the words "{ $trigger }"
pick-path = a path in { $trigger }
pick-type = the type { $trigger }
pick-risk = the risk { $trigger }

## review

ground-check = The check `{ $check }` failed or was blocked in { $tasks } tasks that used it.
ground-draft = { $tasks } tasks had a draft of this name.
ground-memory = { $tasks } tasks noted "{ $text }"
ground-overlap = They share at least half of their triggers: { $triggers }.
ground-together = They were used together in { $tasks } tasks, and never apart.
ground-costly = { $tasks } of its tasks were dropped or closed unverified, and it costs many tokens.
ground-passed = It was suggested for { $tasks } tasks, and none used it.
review-unused = Not used yet, so only observed: { $names }
page-not-opened = No browser could be opened.
    .hint = Open the file yourself.
page-title = Playbook health
page-proposals = Proposals
page-no-proposals = None. Proposals come only from what recurs in recorded events.
page-events = Events
page-playbooks = Playbooks
page-unused = Not used yet
page-uses = Uses
page-outcomes = Outcomes
page-failed-checks = Failed checks
page-bad-endings = Dropped or unverified
page-passed-over = Passed over
page-length = Length
page-last-used = Last used
page-text-tokens = Tokens of text
page-per-task = Tokens a task
page-used-with = Used with
page-approvals = Approvals
page-attention = Attention
page-value = Value hint
page-verdict = Verdict
page-triggers = Triggers
page-timeline = Runs
page-no-runs = No task has been started yet.
page-map = Map
page-map-help = Select a point to see its links. Drag, or use the arrow keys, to move the map or to turn it in 3D.
page-unreviewed = Unreviewed, and kept from agents
page-archivable = Old closed tasks, for `token-harness task archive`
page-stale = Stale candidates, for `token-harness note rm ID`

## delegation

delegation-off = Delegation is off in this project.
    .hint = Run `token-harness config set delegate.enabled true`.
bad-rule = The delegation rule `{ $name }` has a pattern that is no regular expression, and is left out.
    .hint = Fix it in .token-harness/config.toml.
delegation-limit = The limit delegate.{ $key } = { $limit } is reached.
    .hint = Finish a running item, or do the step yourself.
delegation-same-path = { $other } is already working on { $path }.
    .hint = Finish that one first.
no-delegation = No such item is { $state }.
    .hint = Run `token-harness delegate` to see the queue, or `token-harness delegate plan` to fill it.
which-delegation = Several items are running: { $ids }.
    .hint = Name the one that finished.
hook-delegate = [token-harness] Context is filling, and steps are queued for subagents: { $steps }. `token-harness delegate start` prints a brief to hand on.
delegate-empty = Nothing is queued.
delegate-hand-over = Give all of this to a subagent of the type { $agent }, its first line included:
delegate-goal = Goal: { $step }. It is one step of "{ $title }".
delegate-done-when = The whole task is done when: { $list }
delegate-inputs = Start from: { $list }
delegate-limits = Limits: { $list }
delegate-reply = Reply in at most { $words } words, with { $evidence }. Say what you could not do.
delegate-read-only = Change no file.
delegate-tests-only = Change only tests. Do not commit.
delegate-docs-only = Change only documentation. Do not commit.
delegate-step-only = Change only what this step needs. Do not commit.
delegate-evidence-explore = a path and line for each finding
delegate-evidence-review = each problem's path, line and consequence, the worst first
delegate-evidence-change = the files that you changed, and each command that you ran with its result
delegate-tokens = { $kept } kept out of the main context, { $spent } spent by the subagent. Neither is a saving.

## reading

path-outside = There is no such file or folder in the project.
    .hint = Check the path.
files-now = Read now: about { $tokens } tokens, of a budget of { $budget }
files-nothing-now = Nothing stands out to read now. Name some files, or add --task.
files-maps = Read these maps in place of their files
files-later = Later: { $files }
files-skip = Skip: { $files }
files-more = --verbose lists them all.
files-also = Also skipped: what git ignores, and files that open with a NUL byte or say that they are generated.
no-output = There is no output to shrink.
    .hint = Pipe it in, as in `npm test 2>&1 | token-harness digest`, or name a file.
output-not-kept = The full output cannot be kept: { $cause }
    .hint = Send it to a file, and name that.
digest-omitted = { $by } left out { $omitted } of { $lines } lines.

## browser

init-browser = Agents get browser tools from { $package }, which npx downloads on first use. Their definitions cost thousands of tokens in every session.
e2e-install = Add Playwright { $version }
e2e-fetch = To fetch Playwright and its browser, run `{ $commands }`. To use a Chromium that you have, put its path in { $variable }.
e2e-unwritten = Replace this line with steps and an expect() that prove the statement.
e2e-written = Wrote { $file }. Each of its tests fails until it is filled in.
e2e-kept = { $file } exists, and stays as it is.
e2e-check = { $id } now requires it, as the check e2e:
no-done-when = { $id } has no done-when statement to test.
    .hint = Run `token-harness task edit { $id } --done-when "STATEMENT"`.
no-e2e-check = { $id } has no check named e2e.
    .hint = Run `token-harness e2e new { $id }`.
no-npx = The browser server needs npx, which is not on PATH.
    .hint = Install Node.js.

## import

import-heading = Import from { $source }
import-nothing = Nothing new.
import-omitted = Not imported: { $file }: { $reason }
import-claimed = Imported results count as claimed until `task check` reproduces them, and imported commands need --yes once. The old folder is not changed.
import-leftovers = What { $source } put into { $file } is removed, so that two tools do not steer the agent.
import-bad-setting = its value for { $key } cannot be used
import-no-outcome = it states no goal or no outcome
import-stock = it is a stock harness; see the built-in playbooks
