//! `benchmark-live`: what its commands share.

use crate::error::Result;
use crate::host::Host;
use crate::live::processes::Interrupt;
use crate::live::tasks::Shop;

pub mod cost;
pub mod freeze;
pub mod helper;
pub mod overhead;
pub mod report;
pub mod run;

const SYNTHETIC: &str = "Synthetic: the model or the client was replaced, so this is no evidence.";

fn name<T: for<'a> From<&'a str>>(text: &str) -> Result<T, std::convert::Infallible> {
    Ok(crate::live::arms::name_of(text))
}

fn in_shop<T>(host: &Host, work: impl FnOnce(&Shop<'_>) -> Result<T>) -> Result<T> {
    work(&Shop { host, interrupt: &Interrupt::on_signals()? })
}
