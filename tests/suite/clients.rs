//! The real `claude`, `codex` and `rtk` in a [`Home`], talking to a scripted model.
//!
//! ```text
//! let model = ScriptedModel::playing([Reply::shell("ls"), Reply::text("Done.")]).unwrap();
//! let home = Home::with_clients(&model).with_programs(&["rtk"]);
//! succeed(home.claude("List the files"));
//! assert_eq!(model.requests()[1].tool_results(), ["..."]);
//! ```

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use token_harness::scripted::ScriptedModel;
use token_harness::sys::process::{self, Ran};

use crate::support::{Home, repository};

/// The Codex model that calls tools directly. The default one calls them from JavaScript.
pub const DIRECT_TOOLS_MODEL: &str = "gpt-5.5";
/// Generous, for a loaded machine.
const LIMIT: Duration = Duration::from_secs(180);

/// A program that `.ci/install` installed.
pub fn program(name: &str) -> PathBuf {
    let peers = succeed(Command::new(repository().join(".ci/peers")));
    let path = Path::new(peers.trim_end()).join("bin").join(name);
    assert!(path.exists(), "{path:?} is missing: run .ci/install");
    path
}

/// Runs a client to its end, with no input.
pub fn finish(command: Command) -> Ran {
    process::run(command, b"", LIMIT).unwrap()
}

/// Runs a client that must exit 0, and gives its stdout.
pub fn succeed(command: Command) -> String {
    let ran = finish(command);
    assert!(ran.succeeded(), "{:?}\n{}\n{}", ran.status, ran.stdout, ran.stderr);
    ran.stdout
}

impl Home {
    /// A home on the real clock with both clients on `PATH`, and made-up API keys for `model`.
    pub fn with_clients(model: &ScriptedModel) -> Self {
        let home = Self::with_real_clock().with_programs(&["claude", "codex"]);
        std::fs::create_dir(home.path(".codex")).unwrap();
        home.talking_to(model)
    }

    /// Points the clients at `model`, with their other traffic off.
    pub fn talking_to(self, model: &ScriptedModel) -> Self {
        self.var("ANTHROPIC_BASE_URL", model.url())
            .var("ANTHROPIC_API_KEY", "sk-ant-scripted")
            .var("CODEX_API_KEY", "sk-scripted")
            .var("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .var("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1")
            .var("RTK_TELEMETRY_DISABLED", "1")
            // Whatever a client still wants from the internet ends at the scripted model, in a 404.
            .var("HTTPS_PROXY", model.url())
            .var("NO_PROXY", "127.0.0.1")
    }

    /// Signs Claude Code in with a made-up subscription, which makes it report the allowance.
    pub fn with_claude_subscription(self) -> Self {
        self.var("ANTHROPIC_API_KEY", "").var("CLAUDE_CODE_OAUTH_TOKEN", "sk-ant-oat01-scripted")
    }

    /// Signs Codex in to a made-up ChatGPT account at `model`. This writes `config.toml`.
    pub fn with_codex_subscription(self, model: &ScriptedModel) -> Self {
        // Unsigned, with the claims `exp` (2100), `email`, and a plan and account id.
        const TOKEN: &str = concat!(
            "eyJhbGciOiJub25lIn0.eyJleHAiOjQxMDI0NDQ4MDAsImVtYWlsIjoiZGV2QGV4YW1wbGUuY29tIiwi",
            "aHR0cHM6Ly9hcGkub3BlbmFpLmNvbS9hdXRoIjp7ImNoYXRncHRfcGxhbl90eXBlIjoicGx1cyIsImNo",
            "YXRncHRfYWNjb3VudF9pZCI6InNjcmlwdGVkIn19.none",
        );
        let tokens = serde_json::json!({
            "id_token": TOKEN, "access_token": TOKEN, "refresh_token": "none", "account_id": "scripted",
        });
        let auth = serde_json::json!({
            "auth_mode": "chatgpt", "last_refresh": self.host().now(), "tokens": tokens,
        });
        self.write(".codex/auth.json", auth.to_string());
        self.write(
            ".codex/config.toml",
            format!("chatgpt_base_url = '{}/backend-api/'", model.url()),
        );
        self.var("CODEX_API_KEY", "")
    }

    /// A shell script on this home's `PATH`, for a program that cannot be had or must misbehave.
    #[cfg(unix)]
    pub fn stand_in(&self, name: &str, script: &str) {
        use std::os::unix::fs::PermissionsExt;
        // Another thread's child could hold a file open that we wrote, so a shell writes it.
        let (mut write, path) = (self.command("sh"), self.path("bin").join(name));
        write.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0""#]).arg(&path).arg(script);
        succeed(write);
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Puts real programs on this home's `PATH`.
    pub fn with_programs(self, names: &[&str]) -> Self {
        for name in names {
            self.link(&program(name), name);
        }
        // npm's launchers need it.
        if !self.path("bin/node").exists() {
            self.link(&which::which("node").expect("Node.js is on PATH"), "node");
        }
        self
    }

    fn link(&self, target: &Path, name: &str) {
        #[cfg(unix)]
        use std::os::unix::fs::symlink;
        #[cfg(windows)]
        use std::os::windows::fs::symlink_file as symlink;
        symlink(target, self.path("bin").join(name)).unwrap();
    }

    /// `claude -p PROMPT` in `project/`. It may run any shell command that no rule forbids.
    pub fn claude(&self, prompt: &str) -> Command {
        let mut command = self.claude_without_permissions(prompt);
        command.args(["--allowedTools", "Bash,Edit,Write"]);
        command
    }

    /// Turns Claude Code's sandbox on, with a file that its commands cannot read.
    pub fn sandbox_claude(&self, hidden: &str) {
        let sandbox = serde_json::json!({ "sandbox": {
            "enabled": true,
            "allowUnsandboxedCommands": false,
            // A container may not let it mount its own /proc.
            "enableWeakerNestedSandbox": true,
            "filesystem": { "denyRead": [self.path(hidden)] },
        }});
        self.write(".claude/settings.json", sandbox.to_string());
    }

    /// [`Self::claude`], allowed only what the home's settings allow.
    pub fn claude_without_permissions(&self, prompt: &str) -> Command {
        let mut command = self.command("claude");
        command.args(["-p", prompt, "--permission-mode", "dontAsk"]);
        command
    }

    /// `codex exec --json PROMPT` in `project/`, without a sandbox. The way to the model is given
    /// in flags, so `config.toml` stays the test's own.
    pub fn codex(&self, prompt: &str) -> Command {
        let url = self.host().var("ANTHROPIC_BASE_URL").unwrap().to_str().unwrap().to_owned();
        let mut command = self.command("codex");
        command.args(["exec", "--json", "--skip-git-repo-check", prompt]);
        for setting in [
            &format!("openai_base_url=\"{url}/v1\""),
            &format!("chatgpt_base_url=\"{url}/backend-api/\""),
            "sandbox_mode=\"danger-full-access\"",
            // A login shell may reset PATH.
            "allow_login_shell=false",
            "analytics.enabled=false",
            "features.plugins=false",
            "features.apps=false",
        ] {
            command.args(["-c", setting]);
        }
        command
    }

    /// The same in its default sandbox, where commands can write only to the project.
    pub fn sandboxed_codex(&self, prompt: &str) -> Command {
        let mut command = self.codex(prompt);
        // The scratch home is under the temporary directory, which the sandbox would leave writable.
        std::fs::create_dir_all(self.path("tmp")).unwrap();
        command.env("TMPDIR", self.path("tmp")).args(["-c", "sandbox_mode=\"workspace-write\""]);
        command.args(["-c", "sandbox_workspace_write.exclude_slash_tmp=true"]);
        command
    }
}
