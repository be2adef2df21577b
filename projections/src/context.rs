//! What an agent carries into every request, and how heavy that is.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

/// Where `moderate` and `high` pressure start.
const INSTRUCTION_BYTES: [u64; 2] = [16 << 10, 32 << 10];
const BUDGET_PERCENT: [u64; 2] = [50, 75];
const TOOLS: [u64; 2] = [20, 50];
const SERVERS: [u64; 2] = [6, 12];

/// Where a setting comes from, weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Layer {
    Default,
    Plugin,
    System,
    User,
    Project,
    Local,
    Managed,
    Environment,
}

/// A value in force, and what sets it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Setting {
    /// Null where the agent's default is not known.
    pub value: Option<String>,
    pub layer: Layer,
    pub path: Option<PathBuf>,
    pub variable: Option<String>,
}

impl Setting {
    pub fn by_default(value: Option<impl ToString>) -> Self {
        let value = value.map(|value| value.to_string());
        Self { value, layer: Layer::Default, path: None, variable: None }
    }

    /// Whether the user's own settings file cannot change it.
    pub fn overrides_user(&self) -> bool {
        self.layer > Layer::User
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InstructionFile {
    pub path: PathBuf,
    pub layer: Layer,
    /// Its size on disk.
    pub bytes: u64,
    /// What is left once the agent has stripped and cut it.
    pub loaded_bytes: u64,
    pub truncated: bool,
    pub imported_by: Option<PathBuf>,
}

/// A file that looks as if it were loaded, and is not.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct IgnoredFile {
    pub path: PathBuf,
    pub reason: &'static str,
}

/// The instruction files of a session that starts now.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Instructions {
    pub files: Vec<InstructionFile>,
    pub ignored: Vec<IgnoredFile>,
    /// The agent's own limit on the project's files together, where it has one.
    pub budget_bytes: Option<u64>,
}

impl Instructions {
    pub fn loaded_bytes(&self) -> u64 {
        self.files.iter().map(|file| file.loaded_bytes).sum()
    }

    pub fn budget_percent(&self) -> Option<u64> {
        let counted = self.files.iter().filter(|file| file.layer == Layer::Project);
        (counted.map(|file| file.loaded_bytes).sum::<u64>() * 100).checked_div(self.budget_bytes?)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Skill {
    pub name: String,
    pub layer: Layer,
    pub path: PathBuf,
}

/// A grade of pressure or of exposure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Unknown,
    Low,
    Moderate,
    High,
}

impl Level {
    pub(crate) fn of(value: Option<u64>, [moderate, high]: [u64; 2]) -> Self {
        match value {
            None => Self::Unknown,
            Some(value) if value >= high => Self::High,
            Some(value) if value >= moderate => Self::Moderate,
            Some(_) => Self::Low,
        }
    }
}

/// What pressure is judged by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Load {
    pub instruction_bytes: Option<u64>,
    pub budget_percent: Option<u64>,
    /// The known MCP tools, apart from those proven to load lazily.
    pub tools: Option<u64>,
    /// The MCP servers that are not disabled.
    pub servers: Option<u64>,
}

impl Load {
    fn measures(&self) -> [(Level, Option<u64>, &'static str); 4] {
        [
            (self.instruction_bytes, INSTRUCTION_BYTES, " bytes of instructions"),
            (self.budget_percent, BUDGET_PERCENT, "% of the agent's instruction budget"),
            (self.tools, TOOLS, " MCP tools"),
            (self.servers, SERVERS, " MCP servers"),
        ]
        .map(|(value, limits, unit)| (Level::of(value, limits), value, unit))
    }

    pub fn pressure(&self) -> Level {
        self.measures().iter().fold(Level::Unknown, |worst, (level, ..)| worst.max(*level))
    }

    /// The measures that make the pressure more than low, in words.
    pub fn causes(&self) -> Vec<String> {
        let heavy = self.measures().into_iter().filter(|(level, ..)| *level > Level::Low);
        heavy.filter_map(|(_, value, unit)| Some(format!("{}{unit}", value?))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_measure_raises_the_pressure_at_its_thresholds() {
        let check = |load: fn(Option<u64>) -> Load, moderate: u64, high: u64| {
            let levels =
                [moderate - 1, moderate, high - 1, high].map(|at| load(Some(at)).pressure());
            assert_eq!(levels, [Level::Low, Level::Moderate, Level::Moderate, Level::High]);
        };
        check(|instruction_bytes| Load { instruction_bytes, ..Load::default() }, 16_384, 32_768);
        check(|budget_percent| Load { budget_percent, ..Load::default() }, 50, 75);
        check(|tools| Load { tools, ..Load::default() }, 20, 50);
        check(|servers| Load { servers, ..Load::default() }, 6, 12);
        assert_eq!(Load::default().pressure(), Level::Unknown);
    }
}
