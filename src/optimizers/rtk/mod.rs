//! RTK, which rewrites shell commands so that they print less.

use projections::ids::Provider;

use super::Optimizer;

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
