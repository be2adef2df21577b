### Simplified Chinese, written by a model. `en.ftl` is the original.

## card

row-amended = { $outcome }，已修改
row-waiting = { $title }（在 { $ids } 之后）
card-reason = 原因：{ $reason }
card-claimed = 文件标记为完成，但本机没有证据。
card-amended = 已修改：开始后，必需的检查或禁止路径被更改或删除。
card-priority = 优先级
card-phase = 阶段
card-tags = 标签
card-after = 前置任务
card-risk = 风险
card-playbook = 手册
card-superseded = 替代任务
card-done-when = 完成条件
card-forbidden = 禁止
card-plan = 计划
card-steps = 步骤
card-notes = 笔记
card-step-check = 检查：{ $name }
card-checks = 检查
obstacle-no-check = 没有必需的检查，因此无法证明它已完成。
card-evidence = 证据
card-tokens = Token
card-unproven = 未证明
not-measured = 未测量
card-token-total = { $count } 次请求共 { $total }，其中 { $cached } 读自缓存
check-optional = { $name }（可选）
check-manual = { $name }（人工）
check-moved = 运行期间有改动：{ $paths }。若是检查写入的，请让 git 忽略它们。
check-stale = 运行之后代码或检查已改变
check-timed-out = { $seconds } 秒后因超时而停止
check-below = 未报告达到阈值的总数
check-untouched = 任务开始后没有此类文件被改动
check-no-program = 找不到所需的程序
check-no-directory = 其目录不存在
check-other-platform = 不适用于 { $platform }
check-not-approved = 其命令需要用户批准
check-guarded = git 防护拒绝了其命令
check-attested = 由 { $who } 确认：{ $observed }
check-exit = { $seconds } 秒后退出，退出码 { $code }
check-log = 完整输出：{ $log }
obstacle-steps = 未完成的步骤：{ $steps }
obstacle-forbidden = 禁止路径已被改动，必须恢复：{ $paths }
obstacle-checks = 在当前代码上尚未通过的必需检查：{ $checks }
costs-heading = 每个已验证任务的 token
costs-none = 无
costs-optimizers = 优化器
costs-closed = 已关闭
costs-verified = 已验证
costs-measured = 已测量
costs-each = 每个已验证任务
costs-caveat = 已放弃和未验证任务的 token 也计入。日常任务没有配对：可以显示退步，但不能证明节省。
costs-own = 自身成本：简报和警告向提示词添加了 { $bytes } 字节。

## checks

digest-more-failures = [另有 { $count } 行失败信息已省略]
unknown-check = 没有名为 `{ $name }` 的检查。
    .hint = 运行 `token-harness task show` 查看名称。
not-manual = `{ $name }` 不是人工检查，只有运行才算数。
    .hint = 请运行 `token-harness task check { $id }`。
attester-unknown = 用户

## contract

flag-named = 应为检查名、`=` 和值，例如 unit="npm test"
flag-priority = 应为数字，或 urgent、high、normal、low

## digest

digest-gap = [省略 { $count } 行]

## document

file-damaged = { $name } 第 { $line } 行：{ $cause }
    .hint = 请修正该行。在此之前不会改动此文件。
flaw-conflict = 含有合并冲突标记
flaw-fence = 文件头必须位于两行 +++ 之间
flaw-encoding = 不是 UTF-8 编码，请另存为 UTF-8
flaw-key = `{ $key }` 以两种写法设置了两次
file-unfit = 已略过 { $name }。
    .hint = 记录必须是以 .md 结尾的普通文件，名称只能包含字母、数字、空格和 - _ . 。

## git

git-failed = Git 无法读取工作树：{ $cause }
    .hint = 请确认 `git status` 在此处可用。

## guard

guard-explanation = Git 防护，规则 `{ $rule }`：{ $reason } { $alternative }
guard-unknown-branch = 无法从命令得知的分支
guard-many-branches = 包括受保护分支在内的多个分支
guard-branch = 受保护分支 `{ $name }`
guard-commit = 这会在{ $branch }上提交。
guard-commit-instead = 请先建分支：`git switch -c NAME && git commit`。
guard-merge = 这会合并到{ $branch }。
guard-merge-instead = 请发起拉取请求，或使用 `git merge --ff-only`。
guard-push = 这会推送到{ $branch }。
guard-push-instead = 请按名称推送自己的分支，再发起拉取请求。
guard-rewrite = 这会重置、改写或删除{ $branch }。
guard-rewrite-instead = 请在新分支上操作（`git switch -c NAME`），或用 `git stash` 暂存改动。
guard-backup = 这会删除备份 `{ $name }`。
guard-backup-instead = 请保留它，或请用户删除。
guard-unreadable = 这一行提到了 git，但无法解析。
guard-unreadable-instead = 请把 git 命令单独写成简单的一行。

## handoff

handoff-saved = 已保存为 { $path }

## health

health-ran = { $name } 已在此处运行过钩子。
health-not-run = { $name } 尚未在此处运行钩子。
health-failed = { $name } 钩子失败：{ $message }
health-failed-fix = 请运行 `token-harness log --kind hook.failed`。

## hook

unknown-hook-event = 没有 `{ $name }` 的钩子。
    .hint = 请运行 `token-harness hook --help`。
bad-hook-payload = 钩子的输入不是智能体发送的 JSON（第 { $line } 行，第 { $column } 列）。
    .hint = 此命令由智能体调用；人工请用 `token-harness guard`。
hook-context = [token-harness] 上下文已用 { $percent }%。请在合适的时机运行 `token-harness handoff --save`，并建议开启新会话。
hook-hint = [token-harness] 这是一个大请求，且没有当前任务。请提一次：`{ $skill }` 可以为它建立契约和检查。
hook-unproven = { $id } 没有未完成的步骤，但尚未证明：{ $checks }。请运行 `token-harness task done` 并修复失败，或告诉用户哪些未被证明。
hook-approval = 此处的 `--yes` 是应由用户给出的批准。
hook-inherited = 以后的会话会继承此文件，因此改动需要用户批准。
hook-ask-to-run = 请用户在自己的终端中运行：{ $line }
hook-ask-to-edit = 请用户来做这项修改。
hook-forbidden = { $id } 的契约禁止改动 { $path }。请勿改动，或请用户修改任务。

## init

init-plugin = { $name } 的钩子和技能来自插件。
init-user-wide = { $name } 已有适用于所有项目的钩子和技能。
init-skills = 在 { $name } 中，用 `{ $work }` 开始任务。提示词中只保留一条技能描述：不到 150 个 token。
init-no-hooks = 没有钩子就没有 git 防护，简报由两行说明代替。
instructions-start = 会话开始时，运行 `token-harness up` 查看当前任务。
instructions-finish = 用 `token-harness task done` 结束任务，它会运行检查。
init-hooks = 钩子以最多 { $tokens } 个 token 向每个会话做简报，结束时保存交接记录，并阻止对 { $branches } 的提交和推送。
init-title = 设置工作流
init-no-agent = 未找到 Claude Code 或 Codex，因此没有规划钩子和技能。请用 --harness 指定。
init-command = 项目的 { $name } 命令将设为 `{ $run }`，运行时不再询问。
init-script-kept = { $path } 是你自己的文件，保持不变。
manifest-unreadable = 无法读取 package.json：{ $cause }
    .hint = 修正后再次运行 `token-harness init`。

## journal

evidence-not-kept = 此处无法读写账本，检查结果和批准不会保留。
    .hint = 请在沙箱外再次运行 `token-harness task check`。

## mod

linked-directory = 工作流的某个目录是符号链接。
    .hint = 请换成真实目录。

## note

note-stale = { $kind }（已过期）
note-candidate = { $kind }（候选）
note-task = 任务
note-context = 背景
note-details = 详情
note-impact = 影响
note-paths = 文件
list-no-notes = 没有可显示的笔记。
note-by-kind = 按类型
note-by-tag = 按标签
note-removed = 已删除 { $count } 条笔记。

## notes

map-without-paths = 地图需要指明它描述的文件。
    .hint = 为每个文件添加 --path FILE。
bad-note-path = --path 必须是项目中的文件。
    .hint = 请检查路径。
unknown-note = 没有笔记 `{ $query }`。
    .hint = 请运行 `token-harness note list`。

## project

offer-apply = 现在应用此计划吗？
offer-declined = 未做任何改动。
stack-unknown = 未识别出任何语言或工具。
stack-heading = 已发现
init-stock = 在 { $dir } 中创建技能（--verbose 显示其内容）。
init-kept = 保持原样（--force 会替换）：{ $path }
settings-unset-value = （未设置）

## secrets

looks-like-secret = 文本似乎含有密钥，因此未保存。
    .hint = 请写明密钥的存放位置，而不是它的值。

## session

session-used = { $used } 个 token
session-used-of = { $used } / { $limit } 个 token（{ $percent }%）
session-heading = { $agent } 会话 { $id }
session-none = 未找到此项目的智能体对话记录
session-context = 上下文
session-remaining = 剩余
session-compactions = 压缩次数
session-read = 已读文件
session-edited = 已改文件
session-commands = 命令
session-model = 模型
session-by-task = 各任务的 token
session-file-stale = 读取后已改变
session-file-edited = 已修改
session-file-read = 已读取
session-open = 进行中
session-closed = 已关闭
session-interrupted = 已中断
list-no-sessions = 此处没有会话记录。会话由 `init` 安装的钩子记录。
session-saved = 会话已关闭。交接记录在 { $path }
session-opened = 已开启 { $id }。
session-carried = 已结转

## sessions

brief-active-advice = 契约见 `token-harness task show`；`token-harness task done` 会运行检查并关闭任务。
brief-next-task = 没有当前任务。下一个就绪任务：{ $id } { $title }
brief-start-advice = 如果用户需要，用 `token-harness task start` 开始。
brief-blockers = 阻碍：{ $list }
brief-next-note = 记下的下一步：{ $text }
brief-active = 当前任务 { $id }：{ $title }
brief-evidence = 证据：{ $list }
brief-forbidden = 禁止：{ $list }
brief-step = 下一步（{ $number }/{ $total }）：{ $text }
handoff-no-task = 没有当前任务
handoff-run = 请运行 `token-harness { $command }`。
handoff-blocker = 阻碍：{ $text }
handoff-doing = 进行中：{ $text }
handoff-did = 报告已完成：{ $text }
handoff-blocked = { $id } 受阻：{ $reason }
handoff-ready = 就绪：{ $id } { $title }
handoff-step = 第 { $number } 步：{ $text }
unknown-session = 没有会话 `{ $id }`。
    .hint = 请运行 `token-harness session list`。
brief-handoff = 已保存的交接记录：{ $path }

## settings

unknown-setting = 没有设置项 `{ $key }`。
    .hint = 运行 `token-harness config get` 查看全部。
settings-set = 设置 { $key }
settings-unset = 取消设置 { $key }
settings-note = 此项目以后的会话将使用 { $key } = { $value }。不会增加提示词的 token。
settings-same = { $key } 已经是这样。
bad-setting = 该值不适用于 { $key }：{ $cause }。
    .hint = 运行 `token-harness config get { $key }` 查看当前值。

## spool

spool-damaged = 无法读取某个暂存事件文件。
    .hint = 请删除它。

## step

step-proposed = 第 { $number } 步看起来已完成：{ $files } 已改动。

## task

list-no-tasks = 没有可显示的任务。
list-more = 另有 { $more } 项未显示。--verbose 会全部列出。
card-maps = 地图
start-needs-approval = 未开始：此契约需要用户批准。
done-refused = { $id } 尚未完成。

## tasks

strict-project = 此项目为严格模式，任务不能未经验证就关闭。
    .hint = 请让检查通过，或使用 `token-harness task block` 或 `task drop`。
bad-draft = 任务的第 { $line } 行有误：{ $cause }
    .hint = 请提供 TOML 或 JSON，键见 `token-harness task add --help`。
no-title = 任务需要标题。
    .hint = 请运行 `token-harness task add "TITLE"`。
circular-dependency = { $task } 不能排在 { $other } 之后：它会等待自己。
    .hint = 请去掉其中一个依赖。
nothing-to-remove = 任务本身没有 `{ $item }`。
    .hint = 运行 `token-harness task show { $id }` 查看确切文本。
cannot-add-and-start = { $active } 正在此处进行，因此未添加任何内容。
    .hint = 请加上 --switch，或去掉 --start。
flaw-check = 检查 `{ $name }` 出现了两次，或其命令为空
no-ready-task = 没有可以开始的任务。
    .hint = 运行 `token-harness task list`，或用 `token-harness task add` 添加一个。
dependencies-open = 它本应排在 { $ids } 之后。
task-blocked = { $id } 受阻：{ $reason }
    .hint = 请先运行 `token-harness task unblock { $id }`。
another-task-active = { $active } 正在此处进行。
    .hint = 请先完成它，或运行 `token-harness task start { $id } --switch`。
active-elsewhere = { $id } 正在 { $worktree } 中进行。
    .hint = 运行 `token-harness task start { $id } --take` 把它移到此处。
no-reason = 原因为空。
    .hint = 请简要说明原因。
not-blocked = { $id } 并未受阻。
    .hint = 请运行 `token-harness task list --state blocked`。
no-active-task = 此处没有当前任务。
    .hint = 请指定一个，或运行 `token-harness task start`。
unknown-task = 没有任务 `{ $query }`。
    .hint = 请运行 `token-harness task list`。
task-closed = { $id } 已是 { $state } 状态。
    .hint = 要继续处理，请运行 `token-harness task edit { $id } --reopen`。
record-unwritable = 文件无法读回：{ $cause }。
    .hint = 请修改该文本。未保存任何内容。
unknown-step = `{ $query }` 匹配 { $id } 的 { $count } 个步骤。
    .hint = 请给出 `token-harness task show { $id }` 中的编号。
empty-text = 文本为空。
    .hint = 请简要写几句。
steps-changed = 步骤在此期间已改变。
    .hint = 请再次运行该命令。

## text

and-more = { $items } 及另外 { $more } 个

## up

up-port-open = 端口 { $port } 已开放
up-port-closed = 端口 { $port } 上没有服务。请启动数据库。
bad-health-url = app.health_url 必须是 localhost 上的 http:// 地址。
    .hint = 请运行 `token-harness config set app.health_url http://localhost:PORT/PATH`。
up-answers = { $url } 返回 { $status }
up-silent = { $url } 没有响应。
up-already = 已在运行
start-not-approved = 启动命令尚未在本机获得批准：{ $line }
    .hint = 请先阅读，再运行 `token-harness up --start --yes`。
up-ended = 它因错误而结束。输出在 { $log }
up-started = 已作为进程 { $pid } 启动。输出在 { $log }
up-not-running = 没有由 `up --start` 启动的应用在运行。
up-stopped = 已停止进程 { $pid }
up-unstoppable = 进程 { $pid } 启动的某个程序仍在运行。请手动结束。
command-unset = 项目没有 { $name } 命令。
    .hint = 请运行 `token-harness config set commands.{ $name } "COMMAND"`。
up-no-git = 这不是 git 仓库。
up-protected = { $name } 受保护。提交前请运行 `git switch -c NAME`。
up-detached = 没有检出任何分支。
up-clean = 没有未提交的改动
up-dirty = 未提交：{ $paths }
up-no-tool = { $name } 不在 PATH 中。请安装。
up-no-virtualenv = 缺少 { $dir }。请运行 `python3 -m venv { $dir }` 并安装依赖。

## workspace

no-project = 项目目录不存在。
    .hint = 请检查 --project。
ledger-out-of-reach = 无法从此处打开账本。
    .hint = 请在智能体的沙箱外运行。
record-too-large = 任务或笔记最多 1 MB。
    .hint = 请把长文本放入单独的文件并注明。
flaw-size = 大于 1 MB
ambiguous-id = `{ $query }` 可能指 { $ids }。
    .hint = 请给出更完整的 ID。

## memory

card-memory = 记忆
brief-memory = 记住（{ $id }）：{ $text }
note-unreviewed = { $kind }（未审阅）
memory-withheld = 在 `note keep` 或提交批准其文件之前不予显示。
not-a-candidate = { $id } 是 { $kind } 笔记。只有 lesson、mistake 或 preference 能成为记忆。
    .hint = 请运行 `token-harness note list --kind lesson,mistake,preference`。
already-memory = { $id } 已在记忆中。
    .hint = 运行 `token-harness note rm { $id }` 规划删除。
memory-keep = 把 { $id } 保留为记忆
memory-forget = 删除记忆
memory-cost = 相关任务的会话会得知此内容，每次约 { $tokens } 个 token。
memory-same = { $id } 已在记忆中。
inherited-whole = 这将批准整个文件的现有内容：{ $text }
evidence-events = 证据：日志中的事件 { $events }。
evidence-none = 没有已记录的事件支持或反对此改动。
archive-title = 归档已关闭的任务
archive-none = 除仍被未关闭任务引用的以外，没有在 { $days } 天或更早之前关闭的任务。
health-unreviewed-fix = 请阅读每个文件后提交，或用 `playbook save`、`note keep` 批准。
health-skills = { $name } 拥有技能 { $skills }。

## playbooks

brief-playbook = 手册：{ $list }（`token-harness playbook show NAME`）
start-suggested = 可能适用的手册：{ $names }
flaw-lines = 手册最多 { $limit } 行
unknown-playbook = 没有手册 `{ $name }`。
    .hint = 请运行 `token-harness playbook list`。
playbook-unreviewed = 手册 `{ $name }` 既无计划也无提交作为依据，因此不予显示。
    .hint = 请阅读其文件后提交，或运行 `token-harness playbook save .token-harness/playbooks/{ $name }.md`。
playbook-retired = 手册 `{ $name }` 已停用。
    .hint = 运行 `token-harness playbook list` 查看其他手册。
empty-playbook = 手册需要名称和正文。
    .hint = 请把步骤写入文件，或给出 --name。
playbook-withheld = 经计划或提交批准前不予显示
playbook-save = 保存手册 { $name }
playbook-retire = 停用手册 { $name }
playbook-cost = 使用 { $name } 的任务在开始时读取约 { $tokens } 个 token。其他任务没有成本。
playbook-same = { $name } 已经是这样。
playbook-overrides = 在此项目中它将取代内置的 { $name }。
playbook-no-triggers = 它没有触发条件，`playbook pick` 不会推荐它。
playbook-retires = 不再推荐 { $name }，也不再向智能体显示。正文保留在其文件中。
pick-none = 不需要手册。
pick-depth = 建议深度：{ $depth }
pick-keyword = 词语“{ $trigger }”
pick-path = { $trigger } 中的路径
pick-type = 类型 { $trigger }
pick-risk = 风险 { $trigger }

## review

ground-check = 在使用它的 { $tasks } 个任务中，检查 `{ $check }` 失败或受阻。
ground-draft = { $tasks } 个任务有同名草稿。
ground-memory = { $tasks } 个任务记下了“{ $text }”
ground-overlap = 它们至少一半的触发条件相同：{ $triggers }。
ground-together = 它们在 { $tasks } 个任务中一起使用，从未单独使用。
ground-costly = 它的 { $tasks } 个任务被放弃或未经验证就关闭，且 token 成本高。
ground-passed = 曾向 { $tasks } 个任务推荐，但都没有使用。
review-unused = 尚未使用，仅作观察：{ $names }
page-not-opened = 无法打开浏览器。
    .hint = 请自行打开该文件。
page-title = 手册健康状况
page-proposals = 建议
page-no-proposals = 无。建议只来自已记录事件中反复出现的情况。
page-events = 事件
page-playbooks = 手册
page-unused = 尚未使用
page-uses = 使用次数
page-outcomes = 结果
page-failed-checks = 失败的检查
page-bad-endings = 已放弃或未验证
page-passed-over = 未被采用
page-length = 长度
page-last-used = 最近使用
page-text-tokens = 正文 token
page-per-task = 每任务 token
page-used-with = 一同使用
page-approvals = 批准
page-attention = 关注分
page-value = 价值提示
page-verdict = 结论
page-triggers = 触发条件
page-timeline = 运行记录
page-no-runs = 尚未开始任何任务。
page-map = 关系图
page-map-help = 选择一个点可查看其连接。拖动或用方向键可移动图，在 3D 下可旋转。
page-unreviewed = 未审阅，不会提供给智能体
page-archivable = 可用 `token-harness task archive` 归档的旧任务
page-stale = 可用 `token-harness note rm ID` 删除的过期候选

## delegation

delegation-off = 此项目未开启委派。
    .hint = 请运行 `token-harness config set delegate.enabled true`。
bad-rule = 委派规则 `{ $name }` 含有无效的正则表达式，已略过。
    .hint = 请在 .token-harness/config.toml 中修正。
delegation-limit = 已达到上限 delegate.{ $key } = { $limit }。
    .hint = 请结束一个运行中的条目，或自己完成该步骤。
delegation-same-path = { $other } 已在处理 { $path }。
    .hint = 请先结束那一个。
no-delegation = 没有处于 { $state } 状态的此类条目。
    .hint = 运行 `token-harness delegate` 查看队列，或运行 `token-harness delegate plan` 填充队列。
which-delegation = 有多个条目在运行：{ $ids }。
    .hint = 请指明已结束的那个。
hook-delegate = [token-harness] 上下文渐满，有 { $steps } 个步骤在等待子智能体。`token-harness delegate start` 会打印可转交的简报。
delegate-empty = 队列为空。
delegate-hand-over = 把以下全部内容（包括第一行）交给 { $agent } 类型的子智能体：
delegate-goal = 目标：{ $step }。这是“{ $title }”的一个步骤。
delegate-done-when = 整个任务的完成条件：{ $list }
delegate-inputs = 从这里开始：{ $list }
delegate-limits = 限制：{ $list }
delegate-reply = 回复不超过 { $words } 个词，并给出{ $evidence }。说明哪些没能做到。
delegate-read-only = 不要改动任何文件。
delegate-tests-only = 只改测试。不要提交。
delegate-docs-only = 只改文档。不要提交。
delegate-step-only = 只改此步骤需要的内容。不要提交。
delegate-evidence-explore = 每项发现的路径和行号
delegate-evidence-review = 每个问题的路径、行号和后果，最严重的在前
delegate-evidence-change = 改动的文件，以及运行的每条命令及其结果
delegate-tokens = { $kept } 未进入主上下文，子智能体花费 { $spent }。两者都不算节省。

## reading

path-outside = 项目中没有此文件或文件夹。
    .hint = 请检查路径。
files-now = 现在阅读：约 { $tokens } 个 token，预算 { $budget }
files-nothing-now = 没有需要立即阅读的文件。请指定文件，或加上 --task。
files-maps = 用这些地图代替其文件
files-later = 稍后：{ $files }
files-skip = 跳过：{ $files }
files-more = --verbose 会全部列出。
files-also = 同样跳过：git 忽略的内容，以及开头含 NUL 字节或声明为自动生成的文件。
no-output = 没有可缩减的输出。
    .hint = 请像 `npm test 2>&1 | token-harness digest` 那样用管道传入，或指定文件。
output-not-kept = 无法保留完整输出：{ $cause }
    .hint = 请把它写入文件，再指定该文件。
digest-omitted = { $by } 省略了 { $lines } 行中的 { $omitted } 行。

## browser

init-browser = 智能体将获得 { $package } 的浏览器工具，npx 会在首次使用时下载。其定义在每个会话中要花费数千个 token。
e2e-install = 添加 Playwright { $version }
e2e-fetch = 要获取 Playwright 及其浏览器，请运行 `{ $commands }`。要使用已有的 Chromium，请把路径写入 { $variable }。
e2e-unwritten = 请把这一行换成能证明该条件的操作和 expect()。
e2e-written = 已写入 { $file }。每个测试在补全之前都会失败。
e2e-kept = { $file } 已存在，保持不变。
e2e-check = { $id } 现在要求它通过，检查名为 e2e：
no-done-when = { $id } 没有可测试的完成条件。
    .hint = 请运行 `token-harness task edit { $id } --done-when "STATEMENT"`。
no-e2e-check = { $id } 没有名为 e2e 的检查。
    .hint = 请运行 `token-harness e2e new { $id }`。
no-npx = 浏览器服务器需要 npx，但它不在 PATH 中。
    .hint = 请安装 Node.js。

## import

import-heading = 从 { $source } 导入
import-nothing = 没有新内容。
import-omitted = 未导入：{ $file }：{ $reason }
import-claimed = 导入的结果在 `task check` 复现之前算作 claimed，导入的命令需要一次 --yes。旧文件夹不会被改动。
import-leftovers = 将移除 { $source } 写入 { $file } 的内容，以免两个工具同时指挥智能体。
import-bad-setting = 它为 { $key } 给出的值无法使用
import-no-outcome = 没有写明目标或结果
import-stock = 这是自带的 harness；请参见内置手册
