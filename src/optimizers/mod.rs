//! All that is particular to a managed optimizer. Other modules reach one only through
//! [`Optimizer`], whose supertraits are laid out like those of [`crate::agents`].

use projections::ids::Provider;

pub mod harnesstrim;
pub mod records;
pub mod rtk;
pub mod wired;
pub mod wiring;

pub const OPTIMIZERS: [&dyn Optimizer; 2] = [&rtk::Rtk, &harnesstrim::HarnessTrim];

#[rustfmt::skip]
pub trait Optimizer:
    Sync
    + records::Records
    + wiring::Wiring
{
    fn provider(&self) -> Provider;

    /// The name of its executable.
    fn program(&self) -> &'static str;
}

pub fn optimizer(provider: Provider) -> &'static dyn Optimizer {
    OPTIMIZERS.into_iter().find(|one| one.provider() == provider).expect("each provider is listed")
}
