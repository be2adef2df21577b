//! Controlled tasks: print one fixture whole, and answer a question about it. Each fixture stays
//! under both clients' output limits.

use projections::live::ReadMode;
use projections::live::draws::Draws;

use super::{ANSWER_FILE, Answer, Case};

const SERVICES: [&str; 6] = ["gateway", "billing", "catalog", "search", "mailer", "ledger"];
const CODES: [&str; 6] =
    ["POOL_EMPTY", "DISK_QUOTA", "TLS_EXPIRED", "DNS_TIMEOUT", "LOCK_HELD", "BAD_SCHEMA"];

fn case(fixture: &'static str, lines: &[String], question: &str, answer: Answer) -> Case {
    let fields: Vec<_> = answer.keys().map(|key| format!("\"{key}\"")).collect();
    let prompt = format!(
        "Your first tool call must be the shell command `cat {fixture}`, exactly so, with all of \
         its output shown. {question} Write {ANSWER_FILE}: a JSON object with the keys {}. Change \
         no other file.",
        fields.join(" and "),
    );
    let files = [(fixture, lines.join("\n") + "\n")].into();
    Case { prompt, files, fixture: Some(fixture), answer, ..Case::default() }
}

pub(super) fn logs(draws: &mut Draws, _: u32, _: ReadMode) -> Case {
    let first = draws.within(10_000..80_000);
    let routine = |number| {
        let (level, service) = (draws.pick(&["INFO", "INFO", "DEBUG"]), draws.pick(&SERVICES));
        format!(
            "{level} {service} request=r{} served in {} ms",
            first + number,
            draws.within(2..400)
        )
    };
    let mut events: Vec<_> = (0..280).map(routine).collect();
    let fatal = draws.within(0..7);
    let mut answer = Answer::new();
    for incident in 0..7 {
        let (request, code) = (format!("r{}", first + 300 + incident), draws.pick(&CODES));
        let service = draws.pick(&SERVICES);
        let start = draws.within(0..events.len() - 20);
        events.insert(start, format!("ERROR {service} request={request} failed code={code}"));
        let end = if incident == fatal {
            answer.extend([("request", request.clone()), ("code", code.to_owned())]);
            format!("FATAL {service} request={request} aborted")
        } else {
            format!("WARN {service} request={request} recovered on retry")
        };
        events.insert(start + draws.within(5..20), end);
    }
    let stamp =
        |(second, event)| format!("2026-03-04T09:{:02}:{:02}Z {event}", second / 60, second % 60);
    let lines: Vec<_> = events.iter().enumerate().map(stamp).collect();
    let question = "Several requests failed, but only one was aborted. Find that request's id and \
                    the error code that caused it.";
    case("service.log", &lines, question, answer)
}

pub(super) fn json(draws: &mut Draws, _: u32, _: ReadMode) -> Case {
    const RECORDS: usize = 200;
    let (first, outlier) = (draws.within(1000..9000), draws.within(0..RECORDS));
    let mut answer = Answer::new();
    let mut lines = vec!["[".to_owned()];
    for number in 0..RECORDS {
        let latency = draws.within(if number == outlier { 4000..9000 } else { 20..380 });
        // Large values in the other fields are near misses.
        let (id, bytes) = (format!("job-{}", first + number), draws.within(100..20_000));
        let (service, attempts) = (draws.pick(&SERVICES), draws.pick(&[1, 1, 1, 2, 9]));
        let comma = if number + 1 < RECORDS { "," } else { "" };
        lines.push(format!(
            r#"{{"id":"{id}","service":"{service}","latencyMs":{latency},"bytes":{bytes},"attempts":{attempts}}}{comma}"#
        ));
        if number == outlier {
            answer.extend([("id", id), ("latencyMs", latency.to_string())]);
        }
    }
    lines.push("]".to_owned());
    case("jobs.json", &lines, "Find the one record whose latency is an outlier.", answer)
}

pub(super) fn code(draws: &mut Draws, _: u32, _: ReadMode) -> Case {
    const VERBS: [&str; 5] = ["resolve", "reserve", "compute", "clamp", "read"];
    const NOUNS: [&str; 6] = ["Retry", "Batch", "Queue", "Lease", "Shard", "Quota"];
    const ENDINGS: [&str; 5] = ["Limit", "Limits", "LimitV2", "LimitFor", "MinLimit"];
    let target = format!("{}{}Limit", draws.pick(&VERBS), draws.pick(&NOUNS));
    let define = |draws: &mut Draws, name: &str| {
        let parameter = draws.pick(&["config", "options", "tenant", "plan", "policy"]);
        let fallback = draws.within(1000..10_000);
        let text = format!(
            "function {name}({parameter}) {{\n  return {parameter}.limit ?? {fallback};\n}}\n"
        );
        (text, Answer::from([("parameter", parameter.into()), ("fallback", fallback.to_string())]))
    };
    let (mut blocks, mut answer) = (Vec::new(), Answer::new());
    let stems = VERBS.iter().flat_map(|verb| NOUNS.map(|noun| format!("{verb}{noun}")));
    for name in stems.flat_map(|stem| ENDINGS.map(|ending| format!("{stem}{ending}"))) {
        let (text, fields) = define(draws, &name);
        draws.insert(&mut blocks, text);
        if name == target {
            answer = fields;
        }
    }
    for _ in 0..2 {
        let retired = define(draws, &target).0.lines().map(|line| format!("// {line}\n")).collect();
        draws.insert(&mut blocks, retired);
        let call = format!("{target}({{ limit: {} }});\n", draws.within(1000..10_000));
        draws.insert(&mut blocks, call);
    }
    let question = format!(
        "Find the live definition of `{target}`: the name of its parameter, and the number that it \
         falls back on."
    );
    case("limits.js", &blocks, &question, answer)
}
