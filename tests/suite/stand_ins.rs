//! Shell scripts that answer probes as the real tools do, for the states that those cannot be put
//! in. HarnessTrim 0.3.0 was never run: its reply shapes are from its
//! source.

use serde_json::Value;

use crate::support::{Home, fixture};

/// Rewrites `git`, `cat` and chains as RTK does.
pub fn rtk(version: &str) -> String {
    format!(
        r#"case $1 in
  --version) echo 'rtk {version}' ;;
  hook) sed -nE 's/"command":"cat /"command":"read /
    s/.*"command":"((git|read) [^"]*)".*/{{"hookSpecificOutput":{{"updatedInput":{{"command":"rtk \1"}}}}}}/p' ;;
esac"#
    )
}

pub fn harnesstrim(version: &str) -> String {
    let captured = fixture("optimizers/harnesstrim");
    let hook = if version == "0.1.0" {
        format!("cat '{}'/hook-$2.out.json", captured.display())
    } else {
        r#"size=$(wc -c); short='[harnesstrim] all passed'
  if [ "$3" = --metrics ]; then
    mkdir -p "$(dirname "$4")"
    printf '{"schemaVersion":1,"eventId":"%s","ts":"%s","harness":"%s","beforeChars":%d,"afterChars":24,"changed":true}\n' \
      $$ "$(date -u +%Y-%m-%dT%H:%M:%S.999Z)" "$2" $size >>"$4"
  fi
  [ "$2" = codex ] && echo "{\"continue\":false,\"stopReason\":\"$short\"}" && exit
  echo '{"hookSpecificOutput":{"hookEventName":"PostToolUse","updatedToolOutput":{"stdout":"'$short'","stderr":"","interrupted":false,"isImage":false}}}'"#
            .to_owned()
    };
    let capabilities = captured.join("capabilities.json");
    format!(
        "case $1 in\n--version) echo {version} ;;\n\
         capabilities) sed 's/\"0.1.0\"/\"{version}\"/' '{}' ;;\nhook) {hook} ;;\nesac",
        capabilities.display()
    )
}

impl Home {
    /// Both agents, at their reviewed versions, and RTK.
    pub fn with_stand_ins() -> Self {
        let home = Self::new().var("TOKEN_HARNESS_PROBE_MS", "60000");
        home.script("bin/claude", "echo '2.1.358 (Claude Code)'");
        home.script("bin/codex", "echo 'codex-cli 0.177.4'");
        home.script("bin/rtk", &rtk("1.1.0"));
        let shell = home.script("bin/login-shell", "exit 0");
        home.var("SHELL", shell)
    }

    /// Another process writes the executable: Linux will not run one that a thread here has open.
    pub fn script(&self, relative: &str, body: &str) -> std::path::PathBuf {
        let (source, path) =
            (self.write("script", format!("#!/bin/sh\n{body}\n")), self.path(relative));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        assert!(
            self.command("install").arg("-m755").arg(source).arg(&path).status().unwrap().success()
        );
        path
    }

    /// A command's exit status, and the codes of its diagnostics.
    pub fn outcome(&self, arguments: &[&str]) -> (i64, Vec<String>) {
        let envelope = self.json(arguments);
        (envelope["exitCode"].as_i64().unwrap(), codes(&envelope["diagnostics"]))
    }

    /// What `verify` says of one pair.
    pub fn verified(&self, provider: &str, harness: &str) -> Value {
        self.json(&["verify", "--provider", provider, "--harness", harness])["data"]["pairs"][0]
            .take()
    }
}

pub fn codes(list: &Value) -> Vec<String> {
    list.as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap().to_owned()).collect()
}
