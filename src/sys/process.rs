//! Running other programs so that none can hang us or outlive us.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

/// The most that [`run`] keeps of each output stream.
const OUTPUT_LIMIT: u64 = 16 << 20;
/// How long output is awaited after the end. A daemon that left the tree may hold the pipes open.
const LINGER: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(1);

/// A child and all its descendants. Dropping it ends them.
#[derive(Debug)]
pub struct Tree(pub Box<dyn ChildWrapper>);

impl Tree {
    pub fn spawn(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        command.spawn().map(Self)
    }

    /// The child's exit status, or `None` if it still runs after `limit`.
    pub fn wait(&mut self, limit: Duration) -> io::Result<Option<ExitStatus>> {
        let start = Instant::now();
        loop {
            let status = self.0.try_wait()?;
            if status.is_some() || start.elapsed() >= limit {
                return Ok(status);
            }
            thread::sleep((start.elapsed() / 50).clamp(POLL, 50 * POLL));
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        // This fails only where everything has ended already.
        let _ = self.0.kill();
    }
}

/// What a program printed, and how it ended.
#[derive(Debug, Clone)]
pub struct Ran {
    /// `None` if it ran out of time.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

/// Runs a program on `input` until it ends or `limit` passes, then ends its whole tree.
pub fn run(mut command: Command, input: &[u8], limit: Duration) -> io::Result<Ran> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut tree = Tree::spawn(command)?;
    let (stdin, input) = (tree.0.stdin().take(), input.to_vec());
    thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)));
    let (stdout, stderr) = (drain(tree.0.stdout().take()), drain(tree.0.stderr().take()));
    let status = tree.wait(limit)?;
    drop(tree);
    let deadline = Instant::now() + LINGER;
    let text = |chunks: mpsc::Receiver<Vec<u8>>| {
        let next = || chunks.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
        String::from_utf8_lossy(&Vec::from_iter(std::iter::from_fn(next)).concat()).into_owned()
    };
    Ok(Ran { status, stdout: text(stdout), stderr: text(stderr) })
}

/// Passes a stream on as it comes, so that what was printed counts even if the stream never ends.
fn drain(stream: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut kept = BufReader::new(stream?.take(OUTPUT_LIMIT));
        while let chunk @ [_, ..] = kept.fill_buf().ok()? {
            let length = chunk.len();
            sender.send(chunk.to_vec()).ok()?;
            kept.consume(length);
        }
        drop(sender);
        io::copy(&mut kept.into_inner().into_inner(), &mut io::sink()).ok()
    });
    receiver
}
