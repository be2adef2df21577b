// Finds this platform's binary in the package. Run as a script, it puts that binary in the launcher's
// place, so that hooks and the status line do not wait for Node to start.

const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const platform = `${process.platform}-${process.arch}`;
const binary = path.join(
  __dirname,
  "native",
  platform,
  `token-harness${process.platform === "win32" ? ".exe" : ""}`,
);

/** Runs the binary with this process's arguments, and ends as it did. */
function run() {
  const ended = spawnSync(binary, process.argv.slice(2), { stdio: "inherit" });
  if (ended.error) {
    console.error(`error: Cannot run the binary for ${platform}: ${ended.error.message}`);
    console.error("  hint: Build it with `cargo install` instead.");
  } else if (ended.signal) {
    process.kill(process.pid, ended.signal);
  }
  process.exitCode = ended.status ?? 1;
}

// On Windows npm's own shim starts Node whatever the launcher is.
if (require.main === module && process.platform !== "win32" && fs.existsSync(binary)) {
  const launcher = path.join(__dirname, "bin", "token-harness");
  fs.copyFileSync(binary, `${launcher}.new`);
  fs.renameSync(`${launcher}.new`, launcher);
}

module.exports = { run };
