//! `bundle verify`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Received, identity};
use crate::bundle::page::{DOES_NOT_PROVE, PROVES};
use crate::bundle::verify::{Contents, Flaw, verify};
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Project, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::sys::shell::shell_word;

/// Check a bundle and recompute its reports, with no ledger or network
#[derive(clap::Args)]
pub struct Verify {
    #[command(flatten)]
    bundle: Received,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    path: String,
    valid: bool,
    /// Whether `--key` named the signer.
    key_checked: bool,
    flaw: Option<Flaw>,
    contents: Option<Contents>,
    proves: &'static str,
    does_not_prove: &'static str,
}

impl Command for Verify {
    type Report = Verdict;
    const EXAMPLE: &'static str = "bundle verify evidence.json";
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<Verdict> {
        let Received { file, key } = self.bundle;
        let outcome = verify(&file, key.as_deref())?;
        if let Err(flaw) = &outcome {
            host.report(*flaw.clone().into_error(&file).diagnostic);
        }
        Ok(Verdict {
            path: file.display().to_string(),
            valid: outcome.is_ok(),
            key_checked: key.is_some(),
            contents: outcome.as_ref().ok().map(|bundle| bundle.contents()),
            flaw: outcome.err(),
            proves: PROVES,
            does_not_prove: DOES_NOT_PROVE,
        })
    }
}

impl Render for Verdict {
    fn render(&self, screen: &mut Screen) {
        let Some(contents) = &self.contents else { return };
        screen.toned(Tone::Good, "The bundle verifies: schema, chain, reports and signature.");
        identity(screen, contents);
        screen.blank();
        screen.line(format!("This shows that {}.", self.proves));
        screen.line(format!("It does not show {}.", self.does_not_prove));
        if !self.key_checked {
            screen.note(
                "Get the fingerprint from the sender by another route, and pass it as --key.",
            );
        }
        screen.next(format!("bundle show {}", shell_word(self.path.as_ref())));
    }

    fn exit(&self) -> Exit {
        if self.valid { Exit::Ok } else { Exit::Problems }
    }
}
