//! How many tasks still fit an agent's allowance, and which agent should take the next ones.
//!
//! These rules only advise. Tokens and percentages are never compared across agents.

pub mod capacity;
pub mod record;
pub mod single;
#[cfg(test)]
mod tests;
pub mod transfer;
pub mod workload;

use schemars::JsonSchema;
use serde::Serialize;

use crate::allowance::budget::BudgetState;
use crate::demand::Reason;
use crate::ids::{Harness, Timestamp};
use crate::words::words;
use record::{ClassRecord, PerClass};

words! {
    Decision { Stay, Split, Switch, Shortfall, InsufficientEvidence }
}

/// What is known of one agent.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Side {
    pub harness: Harness,
    pub present: bool,
    pub budget: BudgetState,
    /// The points above the reserve in the five-hour and the weekly window.
    pub spendable: [Option<f64>; 2],
    /// When the window that holds it back resets; else its earliest reset.
    pub resets_at: Option<Timestamp>,
    /// From mechanical to critical.
    pub classes: PerClass<ClassRecord>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Ruling {
    pub decision: Decision,
    /// The first one decided; any others are warnings.
    pub reasons: Vec<Reason>,
}

impl Ruling {
    fn new(decision: Decision, code: &'static str, message: String) -> Self {
        Self { decision, reasons: vec![Reason { code, message }] }
    }

    fn warning(mut self, code: &'static str, message: String) -> Self {
        self.reasons.push(Reason { code, message });
        self
    }
}
