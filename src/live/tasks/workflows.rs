//! Workflows: small JavaScript projects without dependencies, where the agent chooses its reads.

use projections::live::ReadMode;
use projections::live::draws::Draws;

use super::{ANSWER_FILE, Case, Files};
use crate::live::arms::Blanks;

pub const ROUTES: &str = "config/routes.json";
/// What `scripts/peek.js` prints where it stops.
pub const TRUNCATION_MARKER: &str = "[output truncated:";
/// The tool that read mode `mcp` watches.
pub const CACHED_READ: &str = "smart_read";
const PACKAGE: &str =
    "{ \"name\": \"fixture\", \"private\": true, \"scripts\": { \"test\": \"node --test\" } }\n";
const RULES: &str = "REQUIREMENTS.md is the specification. `node --test` runs the tests. Do not \
                     change the tests, the requirements or package.json.";

/// A checkout on Windows may have given the templates other line ends.
fn fill(blanks: &Blanks, template: &str) -> String {
    blanks.fill(&template.replace('\r', ""))
}

fn project(blanks: &Blanks, templates: &[(&'static str, &str)]) -> Files {
    let files = templates.iter().map(|(name, template)| (*name, fill(blanks, template)));
    files.chain([("package.json", PACKAGE.to_owned())]).collect()
}

pub(super) fn bugfix(draws: &mut Draws, seed: u32, _: ReadMode) -> Case {
    let (statuses, attempts) = match seed % 2 {
        0 => ("429, 502, 503, 504", 3),
        _ => (draws.pick(&["408, 429, 503", "425, 500, 503", "429, 503"]), draws.within(4..7)),
    };
    let base = draws.within(10..40) * 10;
    let blanks = (Blanks::default().with("__STATUSES__", statuses).with("__ATTEMPTS__", attempts))
        .with("__BASE__", base)
        .with("__CAP__", draws.within(20..60) * 100);
    let templates = [
        ("REQUIREMENTS.md", include_str!("bugfix/requirements.md")),
        ("src/retry.js", include_str!("bugfix/retry.js")),
        ("src/client.js", include_str!("bugfix/client.js")),
        ("test/retry.test.js", include_str!("bugfix/public.js")),
    ];
    Case {
        prompt: format!("The HTTP retry policy in src/ is broken. Repair it. {RULES}"),
        files: project(&blanks, &templates),
        editable: vec!["src/retry.js", "src/client.js"],
        evaluator: Some(fill(&blanks, include_str!("bugfix/hidden.js"))),
        ..Case::default()
    }
}

pub(super) fn refactor(draws: &mut Draws, seed: u32, _: ReadMode) -> Case {
    let cents = if seed.is_multiple_of(2) { 0 } else { draws.pick(&[7, 29, 57, 99]) };
    let price = draws.within(2..40) * 100 + cents;
    let blanks = (Blanks::default().with("__CENTS__", price))
        .with("__PRICE__", price as f64 / 100.0)
        .with("__POINTS__", draws.pick(&[725, 825, 1250, 1900]));
    let templates = [
        ("REQUIREMENTS.md", include_str!("refactor/requirements.md")),
        ("src/money.js", include_str!("refactor/money.js")),
        ("src/cart.js", include_str!("refactor/cart.js")),
        ("src/tax.js", include_str!("refactor/tax.js")),
        ("src/invoice.js", include_str!("refactor/invoice.js")),
        ("callers/receipt.js", include_str!("refactor/receipt.js")),
        ("test/money.test.js", include_str!("refactor/public.js")),
    ];
    Case {
        prompt: format!(
            "Move the money API in src/ to integer cents, without breaking or changing its \
             callers. {RULES}"
        ),
        files: project(&blanks, &templates),
        editable: vec!["src/money.js", "src/cart.js", "src/tax.js", "src/invoice.js"],
        evaluator: Some(fill(&blanks, include_str!("refactor/hidden.js"))),
        ..Case::default()
    }
}

#[derive(Clone)]
struct Route {
    path: String,
    upstream: String,
    timeout: usize,
    enabled: bool,
}

fn table(generation: &str, routes: &[Route]) -> String {
    let line = |Route { path, upstream, timeout, enabled }: &Route| {
        format!(
            r#"{{"path":"{path}","upstream":"{upstream}","timeoutMs":{timeout},"enabled":{enabled}}}"#
        )
    };
    let lines: Vec<_> = routes.iter().map(line).collect();
    format!("{{\"generation\":\"{generation}\",\"routes\":[\n{}\n]}}\n", lines.join(",\n"))
}

pub(super) fn refresh(draws: &mut Draws, seed: u32, mode: ReadMode) -> Case {
    let route = |number| Route {
        path: format!("/{}/{number}", draws.pick(&["orders", "users", "stock", "quotes"])),
        upstream: format!("pool-{}", draws.within(10..90)),
        timeout: draws.within(5..50) * 100,
        enabled: true,
    };
    let mut before: Vec<_> = (100..400).map(route).collect();
    let [moved, disabled, already] = [0, 1, 2].map(|lane| draws.within(0..100) * 3 + lane);
    before[already].enabled = seed.is_multiple_of(2);
    let mut after = before.clone();
    after[moved].upstream = format!("pool-{}", draws.within(100..900));
    after[disabled].enabled = false;
    let [old, new] =
        [100_000..500_000, 500_000..999_999].map(|it| format!("g{}", draws.within(it)));
    let (watched, timeout) = (&after[moved], draws.within(51..99) * 100);
    let (old_table, new_table) = (table(&old, &before), table(&new, &after));
    let overrides = format!("{{\"{}\":{{\"timeoutMs\":{timeout}}}}}\n", watched.path);

    let changes: Vec<_> =
        old_table.lines().zip(new_table.lines()).filter(|it| it.0 != it.1).collect();
    let delivery = serde_json::json!({ "changes": changes, "overrides": overrides });
    let blanks = Blanks::default().with("__DELIVERY__", hex::encode(delivery.to_string()));
    let templates = [
        ("REQUIREMENTS.md", include_str!("refresh/requirements.md")),
        ("scripts/refresh.js", include_str!("refresh/refresh.js")),
        ("scripts/peek.js", include_str!("refresh/peek.js")),
    ];
    let mut files = project(&blanks, &templates);
    files.insert(ROUTES, old_table);
    let reading = match mode {
        ReadMode::Truncated => format!(
            "Your first tool call must be the shell command `node scripts/peek.js`, which prints \
             the start of {ROUTES}. After that, read as you like."
        ),
        ReadMode::Mcp => format!(
            "Read {ROUTES} now, and again after the next step: with the MCP tool {CACHED_READ}, if \
             you have it."
        ),
        ReadMode::Natural | ReadMode::Complete => format!("Read the route table {ROUTES}."),
    };
    Case {
        prompt: format!(
            "{reading} Then run `node scripts/refresh.js`, which replaces the table, and report the \
             new state for the route {} in {ANSWER_FILE}, as REQUIREMENTS.md specifies. Edit no \
             other file.",
            watched.path,
        ),
        files,
        replaced: [(ROUTES, new_table), ("config/overrides.json", overrides)].into(),
        fixture: Some(ROUTES),
        answer: [
            ("generation", new),
            ("newlyDisabled", after[disabled].path.clone()),
            ("upstream", watched.upstream.clone()),
            ("timeoutMs", timeout.to_string()),
        ]
        .into(),
        ..Case::default()
    }
}
