### Korean, written by a model. `en.ftl` is the original.

## card

row-amended = { $outcome }, 수정됨
row-waiting = { $title } ({ $ids } 이후)
card-reason = 이유: { $reason }
card-claimed = 파일에는 완료로 되어 있지만 이 컴퓨터에는 증거가 없습니다.
card-amended = 수정됨: 시작 후에 필수 검사나 금지 경로가 바뀌거나 삭제되었습니다.
card-priority = 우선순위
card-phase = 단계 구분
card-tags = 태그
card-after = 선행 작업
card-risk = 위험
card-playbook = 플레이북
card-superseded = 대체 작업
card-done-when = 완료 조건
card-forbidden = 금지
card-plan = 계획
card-steps = 단계
card-notes = 노트
card-step-check = 검사: { $name }
card-checks = 검사
obstacle-no-check = 필수 검사가 없어 완료를 증명할 수 없습니다.
card-evidence = 증거
card-tokens = 토큰
card-unproven = 증명되지 않음
not-measured = 측정 안 됨
card-token-total = 요청 { $count }건에 { $total }, 그중 캐시에서 읽은 것 { $cached }
check-optional = { $name } (선택)
check-manual = { $name } (수동)
check-moved = 실행 중에 바뀜: { $paths }. 검사가 쓰는 파일이면 git이 무시하게 하세요.
check-stale = 실행한 뒤로 코드나 검사가 바뀌었습니다
check-timed-out = { $seconds }초 뒤 시간 제한으로 중단됨
check-below = 기준 이상의 합계를 보고하지 않았습니다
check-untouched = 작업 시작 후 해당 파일이 바뀌지 않았습니다
check-no-program = 필요한 프로그램을 찾지 못했습니다
check-no-directory = 디렉터리가 없습니다
check-other-platform = { $platform }용이 아닙니다
check-not-approved = 명령에 사용자의 승인이 필요합니다
check-guarded = git 가드가 명령을 거부합니다
check-attested = { $who } 확인: { $observed }
check-exit = { $seconds }초 뒤 종료 코드 { $code }
check-log = 전체 출력: { $log }
obstacle-steps = 남은 단계: { $steps }
obstacle-forbidden = 금지 경로가 바뀌었으니 되돌려야 합니다: { $paths }
obstacle-checks = 이 코드에서 통과하지 않은 필수 검사: { $checks }
costs-heading = 검증된 작업당 토큰
costs-none = 없음
costs-optimizers = 최적화 도구
costs-closed = 닫힘
costs-verified = 검증됨
costs-measured = 측정됨
costs-each = 검증된 작업당
costs-caveat = 중단되거나 검증되지 않은 작업의 토큰도 포함됩니다. 일상 작업은 짝지은 비교가 아니므로 악화는 보여 줄 수 있어도 절감은 증명하지 못합니다.
costs-own = 자체 비용: 브리핑과 경고가 프롬프트에 { $bytes }바이트를 더했습니다.

## checks

digest-more-failures = [실패가 있는 { $count }줄 추가 생략]
unknown-check = `{ $name }` 검사가 없습니다.
    .hint = 이름은 `token-harness task show`에서 확인하세요.
not-manual = `{ $name }`은(는) 수동 검사가 아니므로 실행해야만 인정됩니다.
    .hint = `token-harness task check { $id }` 명령을 실행하세요.
attester-unknown = 사용자

## contract

flag-named = unit="npm test"처럼 검사 이름, `=`, 값이 필요합니다
flag-priority = 숫자 또는 urgent, high, normal, low가 필요합니다

## digest

digest-gap = [{ $count }줄 생략]

## document

file-damaged = { $name }, { $line }번째 줄: { $cause }
    .hint = 그 줄을 고치세요. 그때까지 파일은 건드리지 않습니다.
flaw-conflict = 병합 충돌 표시가 있습니다
flaw-fence = 머리말은 +++ 두 줄 사이에 있어야 합니다
flaw-encoding = UTF-8이 아닙니다. UTF-8로 저장하세요
flaw-key = `{ $key }` 키가 두 가지 표기로 두 번 나옵니다
file-unfit = { $name } 파일은 제외했습니다.
    .hint = 기록은 .md로 끝나는 일반 파일이며, 이름에는 글자, 숫자, 공백과 - _ . 만 쓸 수 있습니다.

## git

git-failed = Git이 작업 트리를 읽지 못합니다: { $cause }
    .hint = 여기서 `git status`가 되는지 확인하세요.

## guard

guard-explanation = Git 가드, `{ $rule }` 규칙: { $reason } { $alternative }
guard-unknown-branch = 명령만으로는 알 수 없는 브랜치
guard-many-branches = 보호 브랜치를 포함한 여러 브랜치
guard-branch = 보호 브랜치 `{ $name }`
guard-commit = { $branch }에 커밋하게 됩니다.
guard-commit-instead = 먼저 브랜치를 만드세요: `git switch -c NAME && git commit`.
guard-merge = { $branch }에 병합하게 됩니다.
guard-merge-instead = 풀 리퀘스트를 열거나 `git merge --ff-only`를 쓰세요.
guard-push = { $branch }에 푸시하게 됩니다.
guard-push-instead = 자신의 브랜치를 이름으로 푸시하고 풀 리퀘스트를 여세요.
guard-rewrite = { $branch }을(를) 리셋하거나 다시 쓰거나 삭제하게 됩니다.
guard-rewrite-instead = 새 브랜치(`git switch -c NAME`)에서 하거나 `git stash`로 변경을 치워 두세요.
guard-backup = 백업 `{ $name }`을(를) 삭제하게 됩니다.
guard-backup-instead = 그대로 두거나 사용자에게 삭제를 부탁하세요.
guard-unreadable = 이 줄에 git이 나오지만 해석할 수 없습니다.
guard-unreadable-instead = git 명령만 단순한 한 줄로 실행하세요.

## handoff

handoff-saved = { $path }에 저장했습니다

## health

health-ran = { $name }이(가) 여기서 훅을 실행했습니다.
health-not-run = { $name }이(가) 아직 여기서 훅을 실행하지 않았습니다.
health-failed = { $name } 훅이 실패했습니다: { $message }
health-failed-fix = `token-harness log --kind hook.failed` 명령을 실행하세요.

## hook

unknown-hook-event = `{ $name }`에 대한 훅이 없습니다.
    .hint = `token-harness hook --help` 명령을 실행하세요.
bad-hook-payload = 훅 입력이 에이전트가 보내는 JSON이 아닙니다({ $line }줄 { $column }열).
    .hint = 이 명령은 에이전트가 호출합니다. 사람은 `token-harness guard`를 쓰세요.
hook-context = [token-harness] 컨텍스트가 { $percent }% 찼습니다. 적당한 시점에 `token-harness handoff --save`를 실행하고 새 세션을 제안하세요.
hook-hint = [token-harness] 큰 요청인데 진행 중인 작업이 없습니다. `{ $skill }`로 계약과 검사를 만들 수 있다고 한 번 알려 주세요.
hook-unproven = { $id }에 남은 단계는 없지만 증명되지 않았습니다: { $checks }. `token-harness task done`을 실행해 실패를 고치거나, 증명되지 않은 것을 사용자에게 알리세요.
hook-approval = 여기의 `--yes`는 사용자만 할 수 있는 승인입니다.
hook-inherited = 이후 세션이 이 파일을 물려받으므로 변경에는 사용자의 승인이 필요합니다.
hook-ask-to-run = 사용자에게 직접 터미널에서 실행해 달라고 하세요: { $line }
hook-ask-to-edit = 사용자에게 직접 수정해 달라고 하세요.
hook-forbidden = { $id }의 계약이 { $path } 변경을 금지합니다. 그대로 두거나 사용자에게 작업 수정을 요청하세요.

## init

init-plugin = { $name }은(는) 플러그인에서 훅과 스킬을 받습니다.
init-user-wide = { $name }에는 모든 프로젝트용 훅과 스킬이 있습니다.
init-skills = { $name }에서는 `{ $work }`로 작업을 시작합니다. 프롬프트에는 스킬 설명 하나(150토큰 미만)만 남습니다.
init-no-hooks = 훅이 없으면 git 가드가 없고, 지침 두 줄이 브리핑을 대신합니다.
instructions-start = 세션을 시작할 때 `token-harness up`으로 진행 중인 작업을 확인하세요.
instructions-finish = 작업은 검사를 실행하는 `token-harness task done`으로 마치세요.
init-hooks = 훅은 세션마다 최대 { $tokens }토큰으로 브리핑하고, 끝날 때 인계 문서를 저장하며, { $branches }에 대한 커밋과 푸시를 막습니다.
init-title = 워크플로 설정
init-no-agent = Claude Code와 Codex를 찾지 못해 훅과 스킬은 계획하지 않았습니다. --harness로 지정하세요.
init-command = 프로젝트의 { $name } 명령이 `{ $run }`이(가) 되며 다시 묻지 않고 실행될 수 있습니다.
init-script-kept = { $path }은(는) 사용자의 파일이므로 그대로 둡니다.
manifest-unreadable = package.json을 읽을 수 없습니다: { $cause }
    .hint = 고친 뒤 `token-harness init`을 다시 실행하세요.

## journal

evidence-not-kept = 여기서는 원장을 읽거나 쓸 수 없어 검사 결과와 승인이 보존되지 않습니다.
    .hint = 샌드박스 밖에서 `token-harness task check`를 다시 실행하세요.

## mod

linked-directory = 워크플로의 디렉터리가 심볼릭 링크입니다.
    .hint = 실제 디렉터리로 바꾸세요.

## note

note-stale = { $kind } (오래됨)
note-candidate = { $kind } (후보)
note-task = 작업
note-context = 맥락
note-details = 세부 사항
note-impact = 영향
note-paths = 파일
list-no-notes = 표시할 노트가 없습니다.
note-by-kind = 종류별
note-by-tag = 태그별
note-removed = 노트 { $count }개를 삭제했습니다.

## notes

map-without-paths = 맵에는 설명하는 파일이 필요합니다.
    .hint = 파일마다 --path FILE을 더하세요.
bad-note-path = --path는 프로젝트 안의 파일이어야 합니다.
    .hint = 경로를 확인하세요.
unknown-note = `{ $query }` 노트가 없습니다.
    .hint = `token-harness note list` 명령을 실행하세요.

## project

offer-apply = 이 계획을 지금 적용할까요?
offer-declined = 아무것도 바꾸지 않았습니다.
stack-unknown = 인식한 언어나 도구가 없습니다.
stack-heading = 찾은 것
init-stock = { $dir }에 스킬을 만듭니다(내용은 --verbose로 표시).
init-kept = 그대로 둠(--force로 교체): { $path }
settings-unset-value = (설정 안 됨)

## secrets

looks-like-secret = 비밀 값이 들어 있는 것 같아 저장하지 않았습니다.
    .hint = 값 대신 보관 위치를 적으세요.

## session

session-used = { $used }토큰
session-used-of = { $limit }토큰 중 { $used } ({ $percent }%)
session-heading = { $agent } 세션 { $id }
session-none = 이 프로젝트의 에이전트 대화 기록을 찾지 못했습니다
session-context = 컨텍스트
session-remaining = 남음
session-compactions = 압축 횟수
session-read = 읽은 파일
session-edited = 수정한 파일
session-commands = 명령
session-model = 모델
session-by-task = 작업별 토큰
session-file-stale = 읽은 뒤 바뀜
session-file-edited = 수정함
session-file-read = 읽음
session-open = 열림
session-closed = 닫힘
session-interrupted = 중단됨
list-no-sessions = 기록된 세션이 없습니다. `init`이 설치하는 훅이 세션을 기록합니다.
session-saved = 세션을 닫았습니다. 인계 문서: { $path }
session-opened = { $id } 세션을 열었습니다.
session-carried = 이월됨

## sessions

brief-active-advice = 계약은 `token-harness task show`에 있습니다. `token-harness task done`이 검사를 실행하고 작업을 닫습니다.
brief-next-task = 진행 중인 작업이 없습니다. 다음 작업: { $id } { $title }
brief-start-advice = 사용자가 원하면 `token-harness task start`로 시작하세요.
brief-blockers = 막힌 점: { $list }
brief-next-note = 다음 할 일: { $text }
brief-active = 진행 중인 작업 { $id }: { $title }
brief-evidence = 증거: { $list }
brief-forbidden = 금지: { $list }
brief-step = 다음 단계({ $number }/{ $total }): { $text }
handoff-no-task = 진행 중인 작업 없음
handoff-run = `token-harness { $command }` 명령을 실행하세요.
handoff-blocker = 막힌 점: { $text }
handoff-doing = 진행 중: { $text }
handoff-did = 완료 보고: { $text }
handoff-blocked = { $id } 막힘: { $reason }
handoff-ready = 준비됨: { $id } { $title }
handoff-step = { $number }단계: { $text }
unknown-session = `{ $id }` 세션이 없습니다.
    .hint = `token-harness session list` 명령을 실행하세요.
brief-handoff = 저장된 인계 문서: { $path }

## settings

unknown-setting = `{ $key }` 설정이 없습니다.
    .hint = 전체 목록은 `token-harness config get`에서 확인하세요.
settings-set = { $key } 설정
settings-unset = { $key } 해제
settings-note = 이 프로젝트의 이후 세션에 { $key } = { $value }이(가) 적용됩니다. 프롬프트 토큰은 늘지 않습니다.
settings-same = { $key }은(는) 이미 그렇게 되어 있습니다.
bad-setting = { $key }에 맞지 않는 값입니다: { $cause }.
    .hint = 현재 값은 `token-harness config get { $key }`에서 확인하세요.

## spool

spool-damaged = 대기 중인 이벤트 파일을 읽을 수 없습니다.
    .hint = 삭제하세요.

## step

step-proposed = { $number }단계가 끝난 것 같습니다: { $files } 변경됨.

## task

list-no-tasks = 표시할 작업이 없습니다.
list-more = { $more }개는 표시하지 않았습니다. --verbose로 전체를 볼 수 있습니다.
card-maps = 맵
start-needs-approval = 시작하지 않음: 이 계약에는 사용자의 승인이 필요합니다.
done-refused = { $id }은(는) 완료되지 않았습니다.

## tasks

strict-project = strict 프로젝트에서는 검증 없이 작업을 닫을 수 없습니다.
    .hint = 검사를 통과시키거나 `token-harness task block` 또는 `task drop`을 쓰세요.
bad-draft = 작업의 { $line }번째 줄이 잘못되었습니다: { $cause }
    .hint = `token-harness task add --help`에 나오는 키로 TOML이나 JSON을 주세요.
no-title = 작업에는 제목이 필요합니다.
    .hint = `token-harness task add "TITLE"` 명령을 실행하세요.
circular-dependency = { $task }을(를) { $other } 뒤에 둘 수 없습니다. 자기 자신을 기다리게 됩니다.
    .hint = 의존 관계 하나를 없애세요.
nothing-to-remove = 작업 자체에 `{ $item }`이(가) 없습니다.
    .hint = 정확한 문구는 `token-harness task show { $id }`에서 확인하세요.
cannot-add-and-start = { $active }이(가) 진행 중이어서 추가하지 않았습니다.
    .hint = --switch를 더하거나 --start를 빼세요.
flaw-check = `{ $name }` 검사가 두 번 나오거나 명령이 비어 있습니다
no-ready-task = 시작할 수 있는 작업이 없습니다.
    .hint = `token-harness task list`를 실행하거나 `token-harness task add`로 추가하세요.
dependencies-open = 원래 { $ids } 뒤에 할 작업입니다.
task-blocked = { $id } 막힘: { $reason }
    .hint = 먼저 `token-harness task unblock { $id }`를 실행하세요.
another-task-active = { $active }이(가) 여기서 진행 중입니다.
    .hint = 그 작업을 마치거나 `token-harness task start { $id } --switch`를 실행하세요.
active-elsewhere = { $id }은(는) { $worktree }에서 진행 중입니다.
    .hint = 여기로 가져오려면 `token-harness task start { $id } --take`를 실행하세요.
no-reason = 이유가 비어 있습니다.
    .hint = 이유를 짧게 적으세요.
not-blocked = { $id }은(는) 막혀 있지 않습니다.
    .hint = `token-harness task list --state blocked` 명령을 실행하세요.
no-active-task = 여기에 진행 중인 작업이 없습니다.
    .hint = 작업을 지정하거나 `token-harness task start`를 실행하세요.
unknown-task = `{ $query }` 작업이 없습니다.
    .hint = `token-harness task list` 명령을 실행하세요.
task-closed = { $id }은(는) 이미 { $state } 상태입니다.
    .hint = 다시 하려면 `token-harness task edit { $id } --reopen`을 실행하세요.
record-unwritable = 파일을 다시 읽을 수 없었습니다: { $cause }.
    .hint = 그 문구를 바꾸세요. 아무것도 저장하지 않았습니다.
unknown-step = `{ $query }`에 맞는 { $id }의 단계가 { $count }개입니다.
    .hint = `token-harness task show { $id }`에 나오는 번호를 주세요.
empty-text = 내용이 비어 있습니다.
    .hint = 짧게라도 적으세요.
steps-changed = 그 사이에 단계가 바뀌었습니다.
    .hint = 명령을 다시 실행하세요.

## text

and-more = { $items } 외 { $more }개

## up

up-port-open = { $port } 포트가 열려 있습니다
up-port-closed = { $port } 포트에 응답이 없습니다. 데이터베이스를 시작하세요.
bad-health-url = app.health_url은 localhost의 http:// 주소여야 합니다.
    .hint = `token-harness config set app.health_url http://localhost:PORT/PATH` 명령을 실행하세요.
up-answers = { $url } 응답: { $status }
up-silent = { $url }이(가) 응답하지 않습니다.
up-already = 이미 실행 중
start-not-approved = 시작 명령이 이 컴퓨터에서 승인되지 않았습니다: { $line }
    .hint = 읽어 본 뒤 `token-harness up --start --yes`를 실행하세요.
up-ended = 오류로 끝났습니다. 출력: { $log }
up-started = 프로세스 { $pid }(으)로 시작했습니다. 출력: { $log }
up-not-running = `up --start`로 띄운 앱이 실행 중이 아닙니다.
up-stopped = 프로세스 { $pid } 중지함
up-unstoppable = 프로세스 { $pid }이(가) 시작한 것이 아직 실행 중입니다. 직접 종료하세요.
command-unset = 프로젝트에 { $name } 명령이 없습니다.
    .hint = `token-harness config set commands.{ $name } "COMMAND"` 명령을 실행하세요.
up-no-git = git 저장소가 아닙니다.
up-protected = { $name }은(는) 보호 브랜치입니다. 커밋하기 전에 `git switch -c NAME`을 실행하세요.
up-detached = 체크아웃된 브랜치가 없습니다.
up-clean = 커밋 안 된 변경 없음
up-dirty = 커밋 안 됨: { $paths }
up-no-tool = { $name }이(가) PATH에 없습니다. 설치하세요.
up-no-virtualenv = { $dir }이(가) 없습니다. `python3 -m venv { $dir }`를 실행하고 의존성을 설치하세요.

## workspace

no-project = 프로젝트 디렉터리가 없습니다.
    .hint = --project를 확인하세요.
ledger-out-of-reach = 여기서는 원장을 열 수 없습니다.
    .hint = 에이전트의 샌드박스 밖에서 실행하세요.
record-too-large = 작업이나 노트는 최대 1 MB입니다.
    .hint = 긴 내용은 별도 파일에 두고 그 이름을 적으세요.
flaw-size = 1 MB보다 큽니다
ambiguous-id = `{ $query }`에 해당하는 것이 여럿입니다: { $ids }.
    .hint = ID를 더 길게 주세요.

## memory

card-memory = 메모리
brief-memory = 기억할 것({ $id }): { $text }
note-unreviewed = { $kind } (미검토)
memory-withheld = `note keep`이나 커밋으로 파일이 승인될 때까지 표시하지 않습니다.
not-a-candidate = { $id }은(는) { $kind } 노트입니다. lesson, mistake, preference만 메모리가 될 수 있습니다.
    .hint = `token-harness note list --kind lesson,mistake,preference` 명령을 실행하세요.
already-memory = { $id }은(는) 이미 메모리에 있습니다.
    .hint = 삭제를 계획하려면 `token-harness note rm { $id }`를 실행하세요.
memory-keep = { $id }을(를) 메모리로 보관
memory-forget = 메모리 삭제
memory-cost = 관련 작업의 세션에 전달되며, 매번 약 { $tokens }토큰이 듭니다.
memory-same = { $id }은(는) 이미 메모리에 있습니다.
inherited-whole = 현재 파일 전체를 승인합니다: { $text }
evidence-events = 근거: 로그의 이벤트 { $events }.
evidence-none = 이를 뒷받침하거나 반박하는 이벤트 기록은 없습니다.
archive-title = 닫힌 작업 보관
archive-none = 열린 작업이 참조하는 것 외에는 { $days }일 이상 전에 닫힌 작업이 없습니다.
health-unreviewed-fix = 각 파일을 읽은 뒤 커밋하거나 `playbook save` 또는 `note keep`으로 승인하세요.
health-skills = { $name }의 스킬: { $skills }.

## playbooks

brief-playbook = 플레이북: { $list } (`token-harness playbook show NAME`)
start-suggested = 맞을 만한 플레이북: { $names }
flaw-lines = 플레이북은 최대 { $limit }줄입니다
unknown-playbook = `{ $name }` 플레이북이 없습니다.
    .hint = `token-harness playbook list` 명령을 실행하세요.
playbook-unreviewed = `{ $name }` 플레이북은 계획으로도 커밋으로도 승인되지 않아 표시하지 않습니다.
    .hint = 파일을 읽은 뒤 커밋하거나 `token-harness playbook save .token-harness/playbooks/{ $name }.md`를 실행하세요.
playbook-retired = `{ $name }` 플레이북은 폐기되었습니다.
    .hint = 다른 것은 `token-harness playbook list`에서 확인하세요.
empty-playbook = 플레이북에는 이름과 내용이 필요합니다.
    .hint = 파일에 단계를 적거나 --name을 주세요.
playbook-withheld = 계획이나 커밋으로 승인될 때까지 표시하지 않음
playbook-save = { $name } 플레이북 저장
playbook-retire = { $name } 플레이북 폐기
playbook-cost = { $name }을(를) 쓰는 작업은 시작할 때 약 { $tokens }토큰을 읽습니다. 다른 작업에는 비용이 없습니다.
playbook-same = { $name }은(는) 이미 그렇게 되어 있습니다.
playbook-overrides = 이 프로젝트에서 내장 { $name }을(를) 대신합니다.
playbook-no-triggers = 트리거가 없어 `playbook pick`이 제안하지 않습니다.
playbook-retires = { $name }은(는) 더 이상 제안되거나 에이전트에게 표시되지 않습니다. 내용은 파일에 남습니다.
pick-none = 플레이북이 필요 없습니다.
pick-depth = 권장 깊이: { $depth }
pick-keyword = "{ $trigger }" 단어
pick-path = { $trigger } 안의 경로
pick-type = { $trigger } 유형
pick-risk = { $trigger } 위험

## review

ground-check = 이를 쓴 작업 { $tasks }개에서 `{ $check }` 검사가 실패하거나 막혔습니다.
ground-draft = 작업 { $tasks }개에 이 이름의 초안이 있었습니다.
ground-memory = 작업 { $tasks }개에서 기록됨: "{ $text }"
ground-overlap = 트리거의 절반 이상이 겹칩니다: { $triggers }.
ground-together = 작업 { $tasks }개에서 함께 쓰였고 따로 쓰인 적이 없습니다.
ground-costly = 작업 { $tasks }개가 중단되거나 검증 없이 닫혔고 토큰도 많이 듭니다.
ground-passed = 작업 { $tasks }개에 제안되었지만 쓰이지 않았습니다.
review-unused = 아직 쓰이지 않아 관찰만 함: { $names }
page-not-opened = 브라우저를 열 수 없었습니다.
    .hint = 파일을 직접 여세요.
page-title = 플레이북 상태
page-proposals = 제안
page-no-proposals = 없습니다. 제안은 기록된 이벤트에서 반복된 것에서만 나옵니다.
page-events = 이벤트
page-playbooks = 플레이북
page-unused = 아직 쓰이지 않음
page-uses = 사용 횟수
page-outcomes = 결과
page-failed-checks = 실패한 검사
page-bad-endings = 중단 또는 미검증
page-passed-over = 선택되지 않음
page-length = 길이
page-last-used = 마지막 사용
page-text-tokens = 본문 토큰
page-per-task = 작업당 토큰
page-used-with = 함께 사용
page-approvals = 승인
page-attention = 주의 점수
page-value = 가치 추정
page-verdict = 판정
page-triggers = 트리거
page-timeline = 실행 기록
page-no-runs = 아직 시작한 작업이 없습니다.
page-map = 맵
page-map-help = 점을 선택하면 연결이 보입니다. 끌거나 화살표 키로 맵을 옮기고, 3D에서는 돌릴 수 있습니다.
page-unreviewed = 미검토 상태라 에이전트에게 전달되지 않음
page-archivable = `token-harness task archive` 대상인 오래된 작업
page-stale = `token-harness note rm ID` 대상인 오래된 후보

## delegation

delegation-off = 이 프로젝트에서는 위임이 꺼져 있습니다.
    .hint = `token-harness config set delegate.enabled true` 명령을 실행하세요.
bad-rule = 위임 규칙 `{ $name }`의 패턴이 정규식이 아니어서 제외했습니다.
    .hint = .token-harness/config.toml에서 고치세요.
delegation-limit = delegate.{ $key } = { $limit } 한도에 도달했습니다.
    .hint = 실행 중인 항목을 마치거나 그 단계를 직접 하세요.
delegation-same-path = { $other }이(가) 이미 { $path }에서 작업 중입니다.
    .hint = 그것부터 마치세요.
no-delegation = { $state } 상태인 해당 항목이 없습니다.
    .hint = `token-harness delegate`로 대기열을 보거나 `token-harness delegate plan`으로 채우세요.
which-delegation = 여러 항목이 실행 중입니다: { $ids }.
    .hint = 끝난 항목을 지정하세요.
hook-delegate = [token-harness] 컨텍스트가 차고 있고, 하위 에이전트용 단계 { $steps }개가 대기 중입니다. `token-harness delegate start`가 전달할 브리핑을 출력합니다.
delegate-empty = 대기 중인 항목이 없습니다.
delegate-hand-over = 첫 줄을 포함해 아래 전체를 { $agent } 유형의 하위 에이전트에게 주세요:
delegate-goal = 목표: { $step }. "{ $title }"의 한 단계입니다.
delegate-done-when = 전체 작업의 완료 조건: { $list }
delegate-inputs = 시작 위치: { $list }
delegate-limits = 제약: { $list }
delegate-reply = { $words }단어 이내로 답하고 다음을 포함하세요: { $evidence }. 하지 못한 것도 밝히세요.
delegate-read-only = 파일을 바꾸지 마세요.
delegate-tests-only = 테스트만 바꾸세요. 커밋하지 마세요.
delegate-docs-only = 문서만 바꾸세요. 커밋하지 마세요.
delegate-step-only = 이 단계에 필요한 것만 바꾸세요. 커밋하지 마세요.
delegate-evidence-explore = 발견마다 경로와 줄 번호
delegate-evidence-review = 심각한 순서로 각 문제의 경로, 줄 번호, 영향
delegate-evidence-change = 바꾼 파일, 실행한 명령과 그 결과
delegate-tokens = 메인 컨텍스트에 들어가지 않은 양 { $kept }, 하위 에이전트가 쓴 양 { $spent }. 둘 다 절감이 아닙니다.

## reading

path-outside = 프로젝트에 그런 파일이나 폴더가 없습니다.
    .hint = 경로를 확인하세요.
files-now = 지금 읽기: 예산 { $budget } 중 약 { $tokens }토큰
files-nothing-now = 지금 꼭 읽을 파일이 없습니다. 파일을 지정하거나 --task를 더하세요.
files-maps = 파일 대신 이 맵을 읽으세요
files-later = 나중에: { $files }
files-skip = 건너뜀: { $files }
files-more = --verbose로 전체를 볼 수 있습니다.
files-also = git이 무시하는 것, 첫머리에 NUL 바이트가 있거나 생성된 파일이라고 적힌 것도 건너뜁니다.
no-output = 줄일 출력이 없습니다.
    .hint = `npm test 2>&1 | token-harness digest`처럼 파이프로 넘기거나 파일을 지정하세요.
output-not-kept = 전체 출력을 보관할 수 없습니다: { $cause }
    .hint = 파일로 보낸 뒤 그 파일을 지정하세요.
digest-omitted = { $by }: { $lines }줄 중 { $omitted }줄을 생략했습니다.

## browser

init-browser = 에이전트가 { $package }의 브라우저 도구를 받습니다. npx가 처음 쓸 때 내려받습니다. 도구 정의에 세션마다 수천 토큰이 듭니다.
e2e-install = Playwright { $version } 추가
e2e-fetch = Playwright와 브라우저를 받으려면 `{ $commands }`을 실행하세요. 이미 있는 Chromium을 쓰려면 { $variable }에 경로를 넣으세요.
e2e-unwritten = 이 줄을 조건을 증명하는 동작과 expect()로 바꾸세요.
e2e-written = { $file }을(를) 만들었습니다. 각 테스트는 채울 때까지 실패합니다.
e2e-kept = { $file }이(가) 이미 있어 그대로 둡니다.
e2e-check = 이제 { $id }에 e2e 검사로 필요합니다:
no-done-when = { $id }에 테스트할 완료 조건이 없습니다.
    .hint = `token-harness task edit { $id } --done-when "STATEMENT"` 명령을 실행하세요.
no-e2e-check = { $id }에 e2e 검사가 없습니다.
    .hint = `token-harness e2e new { $id }` 명령을 실행하세요.
no-npx = 브라우저 서버에 필요한 npx가 PATH에 없습니다.
    .hint = Node.js를 설치하세요.

## import

import-heading = { $source }에서 가져오기
import-nothing = 새로운 것이 없습니다.
import-omitted = 가져오지 않음: { $file }: { $reason }
import-claimed = 가져온 결과는 `task check`로 재현될 때까지 claimed이고, 가져온 명령에는 --yes가 한 번 필요합니다. 기존 폴더는 바뀌지 않습니다.
import-leftovers = 두 도구가 에이전트를 함께 이끌지 않도록 { $source }이(가) { $file }에 넣은 내용을 제거합니다.
import-bad-setting = { $key }에 쓸 수 없는 값입니다
import-no-outcome = 목표나 결과가 적혀 있지 않습니다
import-stock = 기본 제공 하네스입니다. 내장 플레이북을 보세요
