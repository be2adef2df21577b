//! `bundle`: what its commands share.

use std::path::PathBuf;

use crate::bundle::verify::Contents;
use crate::cli::screen::{Screen, Tone};
use crate::wording::format::number;

pub mod export;
pub mod import;
pub mod show;
pub mod verify;

#[derive(clap::Args)]
struct Received {
    /// The bundle, as `bundle export` wrote it
    file: PathBuf,
    /// The fingerprint that the signer's key must have
    #[arg(long, value_name = "FINGERPRINT")]
    key: Option<String>,
}

fn identity(screen: &mut Screen, contents: &Contents) {
    if contents.sample {
        screen.toned(Tone::Warn, "It was made with --demo, from a made-up sample.");
    }
    screen.fields([
        ("Machine", contents.origin.to_string()),
        ("Key", contents.fingerprint.clone()),
        ("Exported", contents.created_at.format("%Y-%m-%d %H:%M UTC").to_string()),
        (
            "Events",
            format!(
                "{}, of which {} are headers only",
                number(contents.events),
                number(contents.withheld)
            ),
        ),
    ]);
}
