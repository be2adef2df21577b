//! The most that each optimizer could save, and what is worth doing first.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::totals::Totals;
use super::{Cost, Extension, Insights, Load, MissCause, ToolKind};
use crate::savings::Class;

/// Waste below this many percent of the cost is listed, but is no reason for advice.
const WORTH_FIXING_PERCENT: f64 = 1.0;
/// An optimizer gets a fraction of its ceiling, so the bar for trying one is higher.
const WORTH_TRYING_PERCENT: f64 = 5.0;

/// This many commands without one rewrite are no accident.
const IDLE_AFTER: u64 = 20;

#[derive(Deserialize)]
struct Reaches {
    ceilings: Vec<Reach>,
}

#[derive(Deserialize)]
struct Reach {
    subject: String,
    title: String,
    touches: String,
    reach: Vec<ToolKind>,
    #[serde(default)]
    conversation: bool,
    #[serde(default)]
    mcp_listings: bool,
    next: String,
}

static REACHES: LazyLock<Reaches> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/ceilings.toml")).expect("the shipped ceilings parse")
});

/// What an optimizer would have saved had it removed all that it can touch.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Ceiling {
    pub subject: &'static str,
    pub title: &'static str,
    pub touches: &'static str,
    pub class: Class,
    #[serde(flatten)]
    pub cost: Cost,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Advice {
    pub code: &'static str,
    pub title: String,
    pub evidence: String,
    /// The command to run next, without the program's name.
    pub command: String,
    /// The share of the cost that is at stake.
    pub percent: f64,
}

pub(super) fn ceilings(totals: &Totals, whole: Load) -> Vec<Ceiling> {
    let ceiling = |reach: &'static Reach| {
        let mut load = totals.results_of(|tool| reach.reach.contains(&tool.kind));
        if reach.conversation {
            load += totals.conversation;
        }
        if reach.mcp_listings {
            load += totals.listings_of(Extension::McpServer);
        }
        Ceiling {
            subject: &reach.subject,
            title: &reach.title,
            touches: &reach.touches,
            class: Class::Counterfactual,
            cost: Cost::of(load, whole),
        }
    };
    REACHES.ceilings.iter().map(ceiling).collect()
}

/// Waste that was observed comes before what an optimizer might save.
pub(super) fn advise(insights: &Insights) -> Vec<Advice> {
    let Insights { cache_misses: misses, rereads, oversized_results: oversized, unused, .. } =
        insights;
    let look_at = |session: &crate::ids::SessionId| format!("insights --session {session}");
    let advice = |code, title: &str, evidence: String, command, percent: f64| Advice {
        code,
        title: title.to_owned(),
        evidence: format!("{evidence}: {percent:.1}% of the cost."),
        command,
        percent,
    };
    let mut fixes = Vec::new();
    fixes.extend(misses.worst.first().map(|worst| {
        let title = match worst.cause {
            MissCause::Idle => "After a long pause, start a new session from a handoff",
            MissCause::ModelChange | MissCause::SettingsChange => {
                "Choose model and effort before a session grows"
            }
            MissCause::Compaction => "End long sessions before they are compacted",
            MissCause::Unknown => "Find out what breaks the prompt cache",
        };
        let evidence =
            format!("Cache misses: {} (likely cause of the worst: {})", misses.count, worst.cause);
        advice("cache-misses", title, evidence, look_at(&worst.session), misses.cost.percent)
    }));
    fixes.extend(rereads.worst.first().map(|worst| {
        let evidence = format!("Reads of a file that the context already held: {}", rereads.count);
        advice(
            "rereads",
            "Tell the agent not to read unchanged files again",
            evidence,
            look_at(&worst.session),
            rereads.cost.percent,
        )
    }));
    fixes.extend(oversized.worst.first().map(|worst| {
        let evidence =
            format!("Oversized results: {}, the worst from {}", oversized.count, worst.tool);
        advice(
            "oversized-results",
            "Have the agent read long output in parts",
            evidence,
            look_at(&worst.session),
            oversized.cost.percent,
        )
    }));
    fixes.extend(unused.first().map(|worst| {
        let evidence = format!(
            "Loaded and never used: {}, the largest the {} {}",
            unused.len(),
            worst.kind,
            worst.name
        );
        let percent = unused.iter().map(|it| it.cost.percent).sum();
        advice(
            "unused-extensions",
            "Turn off skills and MCP servers that you do not use",
            evidence,
            "context".to_owned(),
            percent,
        )
    }));
    fixes.retain(|fix| fix.percent >= WORTH_FIXING_PERCENT);
    fixes.sort_by(|a, b| b.percent.total_cmp(&a.percent));

    let idle =
        insights.coverage.iter().find(|it| it.while_wired >= IDLE_AFTER && it.rewritten == 0);
    fixes.extend(idle.map(|it| Advice {
        code: "optimizer-idle",
        title: format!("Find out why nothing is rewritten in {}", it.harness.title()),
        evidence: format!(
            "An optimizer is wired, but rewrote none of {} shell commands.",
            it.while_wired
        ),
        command: "verify".to_owned(),
        percent: 0.0,
    }));
    let is_wired = insights.coverage.iter().any(|coverage| coverage.while_wired > 0);
    let shell = REACHES.ceilings.iter().zip(&insights.ceilings).next().filter(|_| !is_wired);
    fixes.extend(shell.filter(|(_, it)| it.cost.percent >= WORTH_TRYING_PERCENT).map(
        |(reach, it)| Advice {
            code: "try-optimizer",
            title: format!("Try {}, and measure it", it.title),
            evidence: format!(
                "A reducer of {} could save at most {:.1}% of your cost.",
                it.touches, it.cost.percent
            ),
            command: reach.next.clone(),
            percent: it.cost.percent,
        },
    ));
    fixes
}
