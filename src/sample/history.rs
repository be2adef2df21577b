//! Made-up agent logs of any size whose true usage is known, for `--demo`, tests and benchmarks.
//!
//! The logs have what trips up a careless reader: replies spread over growing lines, forks that
//! copy their parent, subagents, usage nested in tool results, and repeated running totals.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use chrono::{NaiveDate, TimeDelta};
use fastrand::Rng;
use projections::ids::time_text;
use projections::ids::{Harness, Timestamp};
use projections::usage::{Tally, Tokens};

const CLAUDE_SHARE: f64 = 0.7;
const CLAUDE_MODELS: [&str; 4] =
    ["claude-opus-5-6", "claude-opus-5-6", "claude-sonnet-5-6", "claude-haiku-5-5"];
const CODEX_MODELS: [&str; 2] = ["gpt-6.3-astra", "gpt-5.5"];
const BRANCHES: [&str; 4] = ["main", "main", "fix/checkout-total", "feature/search"];
const COMMANDS: [&str; 7] =
    ["cargo test", "git status", "git diff", "ls -la src", "rg TODO", "npm test", "pytest -q"];
const WORDS: &str = "pub struct where yield order cart total price query cache token retry shape \
                     route await throw class field queue model größe 注文";

#[derive(Debug, Clone)]
pub struct Spec {
    /// Roughly how much to write.
    pub bytes: u64,
    /// The logs lie in this many days before `end`.
    pub days: u32,
    pub end: Timestamp,
    pub seed: u64,
    /// Scales the length of prompts and results. At 1 a request takes about 9 KB, as in real logs.
    pub filler: f64,
    /// Whether RTK's hook rewrites Claude Code's commands.
    pub rtk_hook: bool,
    pub projects: Vec<String>,
}

impl Default for Spec {
    fn default() -> Self {
        let projects = (0..12).map(|number| format!("/home/dev/project{number}")).collect();
        let end = Timestamp::from_timestamp(1_798_848_000, 0).unwrap_or_default();
        Self { bytes: 1_000_000, days: 90, end, seed: 1, filler: 1.0, rtk_hook: false, projects }
    }
}

/// The usage that the logs hold, by agent and UTC day.
pub type Truth = BTreeMap<(Harness, NaiveDate), Tally>;

/// Writes `.claude` and `.codex` under `home`.
pub fn write(home: &Path, spec: &Spec) -> io::Result<Truth> {
    let mut rng = Rng::with_seed(spec.seed);
    let words: Vec<_> = WORDS.split(' ').collect();
    let mut prose_line = |_| {
        let line: Vec<_> = (0..rng.usize(2..10)).map(|_| words[rng.usize(..words.len())]).collect();
        format!(
            "{}{}{}\\n",
            " ".repeat(4 * rng.usize(..3)),
            line.join(" "),
            ["", ";", " {", "(\\\"x\\\")"][rng.usize(..4)]
        )
    };
    let prose = (0..2_000).map(&mut prose_line).collect();
    let mut author =
        Author { home, spec, rng, prose, now: spec.end, truth: Truth::new(), written: 0 };
    while (author.written as f64) < spec.bytes as f64 * CLAUDE_SHARE {
        author.claude_session()?;
    }
    author.written = 0;
    while (author.written as f64) < spec.bytes as f64 * (1.0 - CLAUDE_SHARE) {
        author.codex_session()?;
    }
    Ok(author.truth)
}

struct Author<'a> {
    home: &'a Path,
    spec: &'a Spec,
    rng: Rng,
    /// Lines of text, already escaped for JSON.
    prose: Vec<String>,
    now: Timestamp,
    truth: Truth,
    written: u64,
}

impl Author<'_> {
    /// A size around `median`, with a long tail.
    fn size(&mut self, median: f64, spread: f64) -> usize {
        let normal = (0..12).map(|_| self.rng.f64()).sum::<f64>() - 6.0;
        (median * (normal * spread).exp()) as usize + 1
    }

    fn text(&mut self, median: f64) -> String {
        let (length, mut text) =
            (self.size(median * self.spec.filler, 1.2).min(29_000), String::new());
        while text.len() < length {
            text += &self.prose[self.rng.usize(..self.prose.len())];
        }
        text
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn id(&mut self, prefix: &str) -> String {
        format!("{prefix}_{:024x}", self.rng.u128(..1 << 96))
    }

    fn uuid(&mut self) -> String {
        let hex = format!("{:032x}", self.rng.u128(..));
        format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
    }

    /// Picks a session's start, directory and number of requests.
    fn begin(&mut self) -> (String, usize) {
        let seconds = self.rng.i64(6 * 3600..i64::from(self.spec.days.max(1)) * 86_400);
        self.now = self.spec.end - TimeDelta::seconds(seconds);
        let projects = &self.spec.projects;
        let busy = self.rng.usize(..projects.len()).min(self.rng.usize(..projects.len()));
        (projects[busy].replace('\\', "\\\\"), self.size(27.0 * self.spec.filler, 1.0).min(600))
    }

    fn request(&mut self, harness: Harness, tokens: Tokens) {
        self.now += TimeDelta::milliseconds(self.rng.i64(2_000..30_000));
        *self.truth.entry((harness, self.now.date_naive())).or_default() +=
            Tally { requests: 1, tokens };
    }

    fn save(&mut self, path: String, text: &str) -> io::Result<()> {
        let path = self.home.join(path);
        fs_err::create_dir_all(path.parent().unwrap_or(self.home))?;
        self.written += text.len() as u64;
        fs_err::write(path, text)
    }

    fn claude_session(&mut self) -> io::Result<()> {
        let ((dir, requests), session) = (self.begin(), self.uuid());
        let folder =
            format!(".claude/projects/{}", dir.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
        let branch = self.pick(&BRANCHES);
        let place = |session: &str| {
            format!(
                r#""cwd":"{dir}","sessionId":"{session}","version":"2.1.358","gitBranch":"{branch}""#
            )
        };
        let main = self.claude_thread(&place(&session), requests, false);
        self.save(format!("{folder}/{session}.jsonl"), &main)?;
        if self.rng.f64() < 0.3 {
            let (requests, agent) = (self.rng.usize(2..25), self.rng.u64(..));
            let thread = self.claude_thread(&place(&session), requests, true);
            self.save(format!("{folder}/{session}/subagents/agent-a{agent:016x}.jsonl"), &thread)?;
        }
        if self.rng.f64() < 0.1 {
            let (fork, requests) = (self.uuid(), self.rng.usize(1..20));
            let copied = main.replace(
                &place(&session),
                &format!(r#"{},"requestSessionId":"{session}""#, place(&fork)),
            );
            let own = self.claude_thread(&place(&fork), requests, false);
            self.save(format!("{folder}/{fork}.jsonl"), &(copied + &own))?;
        }
        Ok(())
    }

    fn claude_row(&mut self, kind: &str, fields: String, place: &str, sidechain: bool) -> String {
        let (parent, uuid, at) = (self.uuid(), self.uuid(), time_text(self.now));
        format!(
            r#"{{"parentUuid":"{parent}","isSidechain":{sidechain},{fields},"type":"{kind}","uuid":"{uuid}","timestamp":"{at}","userType":"external",{place}}}"#
        ) + "\n"
    }

    fn claude_thread(&mut self, place: &str, requests: usize, sidechain: bool) -> String {
        let (model, prompt, skills) =
            (self.pick(&CLAUDE_MODELS), self.text(200.0), self.text(9000.0));
        let mut text = self.claude_row(
            "user",
            format!(r#""message":{{"role":"user","content":"{prompt}"}}"#),
            place,
            sidechain,
        );
        let listing = format!(
            r#""attachment":{{"type":"skill_listing","names":["review","release"],"content":"{skills}"}}"#
        );
        text += &self.claude_row("attachment", listing, place, sidechain);
        let (mut context, mut fresh) = (0, 12_000);
        for _ in 0..requests {
            let (input, output) = (self.rng.u64(1..40), self.rng.u64(30..900));
            self.request(
                Harness::Claude,
                Tokens {
                    input,
                    cache_read: context,
                    cache_write_1h: fresh,
                    output,
                    ..Tokens::default()
                },
            );
            let usage = |output: u64| {
                format!(
                    r#"{{"input_tokens":{input},"cache_creation_input_tokens":{fresh},"cache_read_input_tokens":{context},"output_tokens":{output},"service_tier":"standard","speed":"standard","cache_creation":{{"ephemeral_1h_input_tokens":{fresh},"ephemeral_5m_input_tokens":0}}}}"#
                )
            };
            let (message, request, call) = (self.id("msg"), self.id("req"), self.id("toolu"));
            let (tool, arguments, result) = self.claude_tool();
            let thinking = format!(
                r#"{{"type":"thinking","thinking":"{}","signature":"{}"}}"#,
                self.text(400.0),
                self.id("sig").repeat(20)
            );
            let blocks = [
                (thinking, 1),
                (format!(r#"{{"type":"text","text":"{}"}}"#, self.text(150.0)), 1),
                (
                    format!(
                        r#"{{"type":"tool_use","id":"{call}","name":"{tool}","input":{{{arguments}}}}}"#
                    ),
                    output,
                ),
            ];
            for (block, output) in &blocks[self.rng.usize(..3)..] {
                let fields = format!(
                    r#""message":{{"id":"{message}","type":"message","role":"assistant","model":"{model}","content":[{block}],"usage":{}}},"requestId":"{request}""#,
                    usage(*output)
                );
                text += &self.claude_row("assistant", fields, place, sidechain);
            }
            if self.spec.rtk_hook && tool == "Bash" && !arguments.contains("npm") {
                text += &format!(
                    r#"{{"type":"attachment","attachment":{{"type":"hook_success","toolUseID":"{call}","stdout":"{{\"updatedInput\":{{\"command\":\"rtk\"}}}}"}}}}"#
                );
                text.push('\n');
            }
            let nested = if tool == "Agent" {
                format!(r#","usage":{}"#, usage(output))
            } else {
                String::new()
            };
            let fields = format!(
                r#""message":{{"role":"user","content":[{{"tool_use_id":"{call}","type":"tool_result","content":"{result}"}}]}},"toolUseResult":{{"stdout":"{result}"{nested}}}"#
            );
            text += &self.claude_row("user", fields, place, sidechain);
            context = if context < 170_000 { context + fresh } else { 20_000 };
            fresh = output + result.len() as u64 / 4 + self.rng.u64(20..200);
        }
        text
    }

    /// A tool's name, its arguments and its result.
    fn claude_tool(&mut self) -> (&'static str, String, String) {
        let file = format!(r#""file_path":"src/file{}.rs""#, self.rng.u32(..40));
        match self.rng.u32(..21) {
            0..8 => ("Bash", format!(r#""command":"{}""#, self.pick(&COMMANDS)), self.text(700.0)),
            8..16 => ("Read", file, self.text(2500.0)),
            16..20 => (
                "Edit",
                format!(
                    r#"{file},"old_string":"{}","new_string":"{}""#,
                    self.text(150.0),
                    self.text(250.0)
                ),
                self.text(100.0),
            ),
            _ => (
                "Agent",
                format!(r#""subagent_type":"Explore","prompt":"{}""#, self.text(400.0)),
                self.text(1200.0),
            ),
        }
    }

    fn codex_line(&self, kind: &str, payload: String) -> String {
        format!(
            r#"{{"timestamp":"{}","type":"{kind}","payload":{{{payload}}}}}"#,
            time_text(self.now)
        ) + "\n"
    }

    fn codex_session(&mut self) -> io::Result<()> {
        let ((dir, requests), thread, turn) = (self.begin(), self.uuid(), self.uuid());
        let path =
            self.now.format(".codex/sessions/%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S").to_string()
                + &format!("-{thread}.jsonl");
        let (model, branch, has_records, instructions) =
            (self.pick(&CODEX_MODELS), self.pick(&BRANCHES), self.rng.bool(), self.text(12_000.0));
        let meta = format!(
            r#""id":"{thread}","cwd":"{dir}","source":"cli","base_instructions":{{"text":"{instructions}"}},"git":{{"branch":"{branch}"}}"#
        );
        let mut text = self.codex_line("session_meta", meta);
        text += &self.codex_line(
            "turn_context",
            format!(r#""turn_id":"{turn}","cwd":"{dir}","model":"{model}""#),
        );
        let usage = |it: Tokens| {
            format!(
                r#"{{"input_tokens":{},"cached_input_tokens":{},"output_tokens":{},"reasoning_output_tokens":{},"total_tokens":{}}}"#,
                it.prompt(),
                it.cache_read,
                it.output,
                it.output / 3,
                it.total()
            )
        };
        let (mut total, mut context, mut fresh) = (Tokens::default(), 0, 9_000);
        for _ in 0..requests {
            let tokens = Tokens {
                input: fresh,
                cache_read: context,
                output: self.rng.u64(30..900),
                ..Tokens::default()
            };
            self.request(Harness::Codex, tokens);
            total += tokens;
            let (call, response, sealed, command, result) = (
                self.id("call"),
                self.id("resp"),
                self.id("enc").repeat(50),
                self.pick(&COMMANDS),
                self.text(2000.0),
            );
            text += &self.codex_line(
                "response_item",
                format!(r#""type":"reasoning","summary":[],"encrypted_content":"{sealed}""#),
            );
            let arguments = format!(
                r#""type":"function_call","name":"exec_command","call_id":"{call}","arguments":"{{\"cmd\":\"{command}\"}}""#
            );
            text += &self.codex_line("response_item", arguments);
            if has_records {
                let ids = format!(
                    r#""thread_id":"{thread}","turn_id":"{turn}","response_id":"{response}","model":"{model}""#
                );
                text += &self.codex_line(
                    "token_usage_record",
                    format!(
                        r#"{ids},"usage":{},"thread_token_usage":{}"#,
                        usage(tokens),
                        usage(total)
                    ),
                );
            }
            text += &self.codex_line(
                "response_item",
                format!(r#""type":"function_call_output","call_id":"{call}","output":"{result}""#),
            );
            let count = format!(
                r#""type":"token_count","info":{{"total_token_usage":{},"last_token_usage":{},"model_context_window":258400}},"rate_limits":{{"limit_id":"codex","primary":null,"secondary":null}}"#,
                usage(total),
                usage(tokens)
            );
            text += &self.codex_line("event_msg", count).repeat(self.pick(&[1, 1, 2]));
            context = if context < 200_000 { context + fresh } else { 20_000 };
            fresh = tokens.output + result.len() as u64 / 4 + self.rng.u64(20..200);
        }
        self.save(path, &text)
    }
}
