//! The ledger as reports use it: import what is new, then project it.

use std::collections::BTreeSet;
use std::path::Path;

use indicatif::ProgressBar;
use projections::ids::{SaltedId, SessionId};
use projections::prices::Prices;
use projections::savings::{Limits, ReductionFold};
use projections::usage::{Filter, Usage};
use schemars::JsonSchema;
use serde::Serialize;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::import::reductions::ReductionImporter;
use crate::import::tools::ToolImporter;
use crate::import::usage::UsageImporter;
use crate::import::{self, Imported};
use crate::ledger::{Ledger, Namer, Scope, View};

/// The ledger with the user's prices and limits.
pub struct Books {
    pub ledger: Ledger,
    pub prices: Prices,
    pub limits: Limits,
}

/// What importing for `history` and `savings` did.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Synced {
    pub usage: Imported,
    pub reductions: Imported,
}

/// What `sync` did.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FullSync {
    #[serde(flatten)]
    pub records: Synced,
    pub tools: Imported,
}

impl Books {
    pub fn open(host: &Host) -> Result<Self> {
        let config = Config::load(host)?;
        Ok(Self {
            ledger: Ledger::open(host)?,
            prices: config.prices(),
            limits: config.output_limits,
        })
    }

    pub fn host(&self) -> &Host {
        self.ledger.host()
    }

    pub fn import_usage(&self, progress: &ProgressBar) -> Result<Imported> {
        import::run(&self.ledger, &UsageImporter(self.prices.fold()), progress)
    }

    /// Imports conversations' steps, and their usage with them.
    pub fn import_tools(&self, progress: &ProgressBar) -> Result<Imported> {
        import::run(&self.ledger, &ToolImporter::new(self.prices.fold()), progress)
    }

    /// Imports everything, so that it outlives the logs.
    pub fn sync(&self, progress: &ProgressBar) -> Result<FullSync> {
        let importer = ToolImporter::new(self.prices.fold());
        let tools = import::run(&self.ledger, &importer, progress)?;
        let usage = Imported { new_records: importer.usage_records(), ..tools };
        let reductions = self.import_reductions(progress)?;
        Ok(FullSync { records: Synced { usage, reductions }, tools })
    }

    /// Imports usage and reductions.
    pub fn import(&self, progress: &ProgressBar) -> Result<Synced> {
        Ok(Synced {
            usage: self.import_usage(progress)?,
            reductions: self.import_reductions(progress)?,
        })
    }

    /// It follows the usage, whose projects help to find its sources.
    fn import_reductions(&self, progress: &ProgressBar) -> Result<Imported> {
        import::run(&self.ledger, &ReductionImporter(ReductionFold(self.limits)), progress)
    }

    /// Runs `report` on the usage that is in the ledger now. It imports nothing.
    pub fn with_usage<T>(
        &self,
        scope: &Scope,
        report: impl FnOnce(&View<'_>, &Usage<'_>) -> Result<T>,
    ) -> Result<T> {
        let view = self.ledger.view(scope)?;
        view.read(&[&self.prices.fold()], || report(&view, &Usage::of(&view, &self.prices)?))
    }

    /// Like [`Books::with_usage`], for a report that reads reductions too.
    pub fn with_reductions<T>(
        &self,
        scope: &Scope,
        report: impl FnOnce(&View<'_>, &Usage<'_>) -> Result<T>,
    ) -> Result<T> {
        self.ledger.view(scope)?.catch_up(&[&ReductionFold(self.limits)])?;
        self.with_usage(scope, report)
    }

    /// Drops all that is derived, and folds it again from the events.
    pub fn rebuild(&self) -> Result<()> {
        self.ledger.write(|| {
            self.ledger.drop_caches()?;
            self.ledger.drop_cursors()?;
            self.with_reductions(&Scope::default(), |_, _| Ok(()))
        })
    }

    /// The one session whose id is, or starts with, what a user typed.
    pub fn session_named(&self, start: &str) -> Result<SessionId> {
        let (start, mut found) = (start.trim(), BTreeSet::new());
        self.with_usage(&Scope::default(), |_, usage| {
            Ok(usage.sums(&Filter::default(), |slice| {
                let session = &slice.context.setting.session;
                found.extend(session.as_str().starts_with(start).then(|| session.clone()));
            })?)
        })?;
        let count = found.len();
        found.pop_first().filter(|first| count == 1 || first.as_str() == start).ok_or_else(|| {
            Error::usage(
                "unknown-session",
                format!("`{start}` must start the id of one session, and matches {count}."),
            )
            .hint("Run `token-harness history --by session --verbose` to list them.")
        })
    }

    /// The id that this machine's records give to the project around a directory.
    pub fn project_id(&self, dir: &Path) -> Result<SaltedId> {
        Ok(Namer::new(&self.ledger)?.project(dir))
    }
}
