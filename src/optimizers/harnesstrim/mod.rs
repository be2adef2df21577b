//! HarnessTrim, which shortens a command's output after it has run.

use projections::ids::Provider;

use super::Optimizer;

pub mod records;
mod wiring;

pub struct HarnessTrim;

impl Optimizer for HarnessTrim {
    fn provider(&self) -> Provider {
        Provider::HarnessTrim
    }

    fn program(&self) -> &'static str {
        "harnesstrim"
    }
}
