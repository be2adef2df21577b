//! A scripted model for the browser tests: it has an agent run `git status`, then says it is done.
//! It prints its address, and serves until its input is closed.

use token_harness::error::Result;
use token_harness::scripted::{Reply, ScriptedModel};

fn main() -> Result<()> {
    let model = ScriptedModel::answering(|request| {
        if request.is_aside() || !request.tool_results().is_empty() {
            Reply::text("Done.")
        } else {
            Reply::shell("git status")
        }
    })?;
    println!("{}", model.url());
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink())?;
    Ok(())
}
