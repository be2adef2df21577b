//! `benchmark-live`. Every model here is scripted, and every address is loopback.

#[cfg(unix)]
mod campaigns;
#[cfg(unix)]
mod claims;
#[cfg(unix)]
mod clients;
#[cfg(unix)]
mod lab;
mod recorder;
#[cfg(unix)]
mod tasks;
