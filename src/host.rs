//! The machine as one command sees it: environment, directories, clock, and a place for warnings.
//!
//! No other module reads the process's environment or the clock, so a test can hand any function
//! a scratch home.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use chrono::{SubsecRound, Utc};
use chrono_tz::Tz;
use projections::ids::Timestamp;

use crate::error::{Diagnostic, Error, Result};

#[derive(Debug, Clone)]
pub struct Host {
    vars: BTreeMap<OsString, OsString>,
    home: PathBuf,
    fixed_now: Option<Timestamp>,
    diagnostics: Arc<Mutex<Vec<Diagnostic>>>,
    /// Where the command was started.
    pub cwd: PathBuf,
    /// `--project`, as an absolute path.
    pub project: Option<PathBuf>,
    /// Whether this is the sample home of `--demo`.
    pub demo: bool,
}

impl Host {
    pub fn from_process() -> Result<Self> {
        let cwd = std::env::current_dir().unwrap_or_default();
        let home = std::env::home_dir().ok_or_else(|| {
            Error::failed("no-home", "Your home directory is unknown.").hint("Set HOME.")
        })?;
        Self::new(std::env::vars_os(), home, cwd)
    }

    pub fn new(
        vars: impl IntoIterator<Item = (OsString, OsString)>,
        home: PathBuf,
        cwd: PathBuf,
    ) -> Result<Self> {
        // Windows ignores the case of variable names.
        let name = |name: OsString| if cfg!(windows) { name.to_ascii_uppercase() } else { name };
        let vars = vars.into_iter().map(|(key, value)| (name(key), value)).collect();
        let diagnostics = Arc::default();
        let mut host =
            Self { vars, home, fixed_now: None, diagnostics, cwd, project: None, demo: false };
        let now = host.var("TOKEN_HARNESS_NOW").map(|now| now.to_string_lossy().parse());
        host.fixed_now = now.transpose().map_err(|_| {
            Error::usage("bad-clock", "TOKEN_HARNESS_NOW is not an RFC 3339 time.")
                .hint("Unset it, or give a time such as 2027-01-31T12:00:00Z.")
        })?;
        Ok(host)
    }

    /// The same machine with an empty list of diagnostics, for one request of many.
    pub fn for_request(&self) -> Self {
        Self { diagnostics: Arc::default(), ..self.clone() }
    }

    /// The same machine with its clock stopped at `now`.
    pub fn at(&self, now: Timestamp) -> Self {
        Self { fixed_now: Some(now), ..self.clone() }
    }

    /// The same machine with only the variables that `keep` accepts, and with `added`.
    pub fn with_variables(
        &self,
        keep: impl Fn(&str) -> bool,
        added: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Self {
        let mut host = self.clone();
        host.vars.retain(|name, _| keep(&name.to_string_lossy()));
        host.vars.extend(added);
        host
    }

    pub fn now(&self) -> Timestamp {
        self.fixed_now.unwrap_or_else(Utc::now).trunc_subsecs(3)
    }

    /// The zone that `TZ` names, else the system's.
    pub fn timezone(&self) -> Tz {
        let named = |name: &str| Tz::from_str_insensitive(name.trim_start_matches(':')).ok();
        let from_env = self.var("TZ").and_then(|name| named(name.to_str()?));
        from_env.or_else(|| named(&iana_time_zone::get_timezone().ok()?)).unwrap_or(Tz::UTC)
    }

    /// A variable's value. An empty one counts as unset.
    pub fn var(&self, name: &str) -> Option<&OsStr> {
        self.vars.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    pub fn path_var(&self, name: &str) -> Option<PathBuf> {
        self.var(name).map(|path| self.cwd.join(path))
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The directory that a command is about: `--project`, else the working directory.
    pub fn project_dir(&self) -> &Path {
        self.project.as_deref().unwrap_or(&self.cwd)
    }

    /// Our own directory: the ledger, the configuration and the locks.
    pub fn state_dir(&self) -> PathBuf {
        self.path_var("TOKEN_HARNESS_HOME").unwrap_or_else(|| self.data_dir().join("token-harness"))
    }

    /// The platform's directory for programs' local data.
    pub fn data_dir(&self) -> PathBuf {
        self.platform_dir(("XDG_DATA_HOME", ".local/share"), ("LOCALAPPDATA", "AppData/Local"))
    }

    /// The platform's directory for programs' settings.
    pub fn config_dir(&self) -> PathBuf {
        self.platform_dir(("XDG_CONFIG_HOME", ".config"), ("APPDATA", "AppData/Roaming"))
    }

    fn platform_dir(&self, unix: (&str, &str), windows: (&str, &str)) -> PathBuf {
        if cfg!(target_os = "macos") {
            return self.home.join("Library/Application Support");
        }
        let (variable, default) = if cfg!(windows) { windows } else { unix };
        self.path_var(variable).unwrap_or_else(|| self.home.join(default))
    }

    /// A path as people write it, with `~` for the home directory.
    pub fn tilde(&self, path: impl AsRef<Path>) -> String {
        let path = path.as_ref();
        match path.strip_prefix(&self.home) {
            Ok(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
            Ok(rest) => Path::new("~").join(rest).display().to_string(),
            Err(_) => path.display().to_string(),
        }
    }

    /// The reverse of [`Self::tilde`].
    pub fn untilde(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| self.home.join(rest))
    }

    /// Finds a program on this host's `PATH`.
    pub fn which(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, self.var("PATH"), &self.cwd).ok()
    }

    /// A child process with this host's environment, in the project directory.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.vars).current_dir(self.project_dir());
        command
    }

    /// Adds a diagnostic to the command's output, once.
    pub fn report(&self, diagnostic: Diagnostic) {
        let mut diagnostics = self.diagnostics.lock().unwrap_or_else(PoisonError::into_inner);
        if !diagnostics.contains(&diagnostic) {
            diagnostics.push(diagnostic);
        }
    }

    pub fn take_diagnostics(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.diagnostics.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
