//! `digest`: a command's output made short, with the whole of it kept within reach.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use projections::ids::Provider;
use schemars::JsonSchema;
use serde::Serialize;

use super::digest::{Digested, Limits, digest};
use super::text::warning;
use super::{DIR, cost, local_dir, root_of, secrets};
use crate::error::Result;
use crate::host::Host;
use crate::optimizers::optimizer;
use crate::sys::{files, process};

/// How many outputs from standard input are kept.
const KEPT: usize = 10;
/// The most that a reducer is given, since it holds all of it in memory.
const REDUCIBLE: u64 = 4 << 20;
const REDUCER_LIMIT: Duration = Duration::from_secs(10);

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Shrunk {
    #[serde(flatten)]
    pub digested: Digested,
    /// The optimizer that made the text, if ours did not.
    pub reducer: Option<Provider>,
    /// Null if nothing was left out, or it could not be kept.
    pub full_text: Option<PathBuf>,
}

fn shrink(output: impl Read) -> io::Result<Digested> {
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(output);
    digest(BufReader::with_capacity(1 << 16, text), Limits::WHOLE)
}

/// A new file for an output. Only the newest few stay.
fn keeping(host: &Host) -> Result<(File, PathBuf)> {
    let root = root_of(host, host.project_dir());
    let dir = if root.join(DIR).is_dir() {
        local_dir(&root, "digests")?
    } else {
        host.state_dir().join("digests")
    };
    files::create_private_dir(&dir)?;
    let mut earlier: Vec<_> = fs_err::read_dir(&dir)?.flatten().map(|entry| entry.path()).collect();
    earlier.sort();
    for path in earlier.iter().rev().skip(KEPT - 1) {
        // Another digest may have removed it.
        let _ = std::fs::remove_file(path);
    }
    let prefix = host.now().format("%Y%m%d-%H%M%S-").to_string();
    let file = tempfile::Builder::new().prefix(&prefix).suffix(".log").tempfile_in(dir)?;
    Ok(file.keep().map_err(|failure| failure.error)?)
}

/// What the first wired optimizer makes of a file, if that is shorter than `ours`.
fn reduced(
    host: &Host,
    path: &Path,
    command: Option<&str>,
    ours: &str,
) -> Option<(Provider, String)> {
    let providers = cost::optimizers(host);
    let input = files::read_at_most(path, REDUCIBLE).ok().filter(|_| !providers.is_empty())?;
    providers.into_iter().find_map(|provider| {
        let mut reducer = host.command(host.which(optimizer(provider).program())?);
        reducer.args(optimizer(provider).reducer_arguments(command));
        let ran =
            process::run(reducer, &input, REDUCER_LIMIT).ok().filter(process::Ran::succeeded)?;
        let text = ran.stdout.trim_end();
        (!text.is_empty() && text.len() < ours.len()).then(|| (provider, text.to_owned()))
    })
}

/// Shrinks a file, or with none standard input. `command` only says what printed it.
pub fn output(host: &Host, file: Option<&Path>, command: Option<&str>) -> Result<Shrunk> {
    let path = match file.map(|file| host.cwd.join(file)) {
        Some(path) => Some(path),
        None => match keeping(host) {
            Ok((mut kept, path)) => {
                io::copy(&mut io::stdin().lock(), &mut kept).map(|_| Some(path))?
            }
            Err(error) => {
                host.report(warning!("output-not-kept", cause = error));
                None
            }
        },
    };
    let mut digested = match &path {
        Some(path) => shrink(fs_err::File::open(path)?)?,
        None => shrink(io::stdin().lock())?,
    };
    let is_whole = digested.omitted_lines == 0 && !digested.text.contains('…');
    if let Some(copy) = path.as_ref().filter(|_| is_whole && file.is_none()) {
        fs_err::remove_file(copy)?;
    }
    let full_text = path.filter(|path| !is_whole && path.is_file());
    // Reducers cap their lists of failures, so output that has any is never theirs to shorten.
    let reducible = full_text.as_ref().filter(|_| digested.failures == 0);
    let reduction = reducible.and_then(|path| reduced(host, path, command, &digested.text));
    let (reducer, text) = reduction.unzip();
    if let Some(text) = text {
        digested.omitted_lines = digested.lines.saturating_sub(text.lines().count() as u64);
        digested.text = text;
    }
    digested.text = secrets::masked(&digested.text);
    Ok(Shrunk { digested, reducer, full_text })
}
