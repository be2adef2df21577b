//! RTK, which rewrites shell commands so that they print less.

use std::path::PathBuf;

use projections::ids::Provider;

use super::Optimizer;
use crate::host::Host;

pub mod records;
mod wiring;

pub struct Rtk;

impl Optimizer for Rtk {
    fn provider(&self) -> Provider {
        Provider::Rtk
    }

    fn program(&self) -> &'static str {
        "rtk"
    }
}

fn config_file(host: &Host) -> PathBuf {
    host.config_dir().join("rtk").join("config.toml")
}
