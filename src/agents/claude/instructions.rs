//! The instruction files that Claude Code loads at the start of a session.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobMatcher};
use projections::context::{IgnoredFile, InstructionFile, Instructions, Layer};
use pulldown_cmark::{Event, Options, Parser, Tag, TextMergeWithOffset};
use regex::Regex;

use super::context::Setup;
use super::{Claude, hooks};
use crate::agents::Agent;
use crate::agents::context::{files_under, front_matter};
use crate::sys::repo;

/// How many imports deep a file is still loaded.
const IMPORT_DEPTH: usize = 4;
const MEMORY_LINES: usize = 200;
const MEMORY_BYTES: usize = 25_000;
const NOT_TEXT: [&str; 8] = ["gif", "ico", "jpeg", "jpg", "pdf", "png", "webp", "zip"];

static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|\s)@((?:[^\s\\#]|\\ )+)").expect("the pattern is valid"));

struct Loader<'a> {
    setup: &'a Setup<'a>,
    excludes: Vec<GlobMatcher>,
    seen: BTreeSet<PathBuf>,
    found: Instructions,
}

pub(super) fn loaded(setup: &Setup<'_>) -> Instructions {
    let host = setup.reader.host;
    let patterns = setup.layers.values().flat_map(|settings| &settings.claude_md_excludes);
    let globs = patterns.filter_map(|it| GlobBuilder::new(it).literal_separator(true).build().ok());
    let excludes = globs.map(|glob| glob.compile_matcher()).collect();
    let mut loader =
        Loader { setup, excludes, seen: BTreeSet::new(), found: Instructions::default() };

    loader.load(&hooks::managed_settings().with_file_name("CLAUDE.md"), Layer::Managed, &[]);
    let config_dir = Claude.config_dir(host);
    loader.load(&config_dir.join("CLAUDE.md"), Layer::User, &[]);
    loader.rules(&config_dir, Layer::User);
    let mut dirs: Vec<_> = host.project_dir().ancestors().collect();
    dirs.reverse();
    let mut has_own = false;
    for dir in &dirs {
        has_own |= loader.load(&dir.join("CLAUDE.md"), Layer::Project, &[]);
        has_own |= loader.load(&dir.join(".claude/CLAUDE.md"), Layer::Project, &[]);
        loader.rules(&dir.join(".claude"), Layer::Project);
        has_own |= loader.load(&dir.join("CLAUDE.local.md"), Layer::Local, &[]);
    }
    for path in dirs.iter().flat_map(|dir| [dir.join("AGENTS.md"), dir.join(".claude/AGENTS.md")]) {
        if has_own {
            loader.ignore(&path, "a CLAUDE.md takes its place");
        } else {
            loader.load(&path, Layer::Project, &[]);
        }
    }
    loader.memory();
    loader.finish()
}

impl Loader<'_> {
    /// Loads a file and what it imports, and says whether it gave anything.
    fn load(&mut self, path: &Path, layer: Layer, importers: &[&Path]) -> bool {
        if self.excludes.iter().any(|glob| glob.is_match(path)) {
            self.ignore(path, "claudeMdExcludes names it");
            return false;
        }
        let Ok(real) = path.canonicalize() else { return false };
        if !self.seen.insert(real) {
            return false;
        }
        let Some((text, bytes)) = self.setup.reader.text(path) else { return false };
        let (body, imports) = read_markdown(&text);
        if body.is_empty() {
            return false;
        }
        self.found.files.push(InstructionFile {
            path: path.to_owned(),
            layer,
            bytes,
            loaded_bytes: body.len() as u64,
            truncated: false,
            imported_by: importers.last().map(PathBuf::from),
        });
        let importers = [importers, &[path]].concat();
        imports.iter().for_each(|import| self.import(import, layer, &importers));
        true
    }

    fn import(&mut self, written: &str, layer: Layer, importers: &[&Path]) {
        let host = self.setup.reader.host;
        let resolve = |written: &str| match written.strip_prefix("~/") {
            Some(rest) => host.home().join(rest),
            None => importers[importers.len() - 1].with_file_name("").join(written),
        };
        let spellings = [written, written.trim_end_matches(['.', ',', ';', ':', '!', '?', ')'])];
        let Some(path) = spellings.map(resolve).into_iter().find(|path| path.is_file()) else {
            return;
        };
        let path = repo::normalize(&path);
        let may_leave =
            layer == Layer::User || self.setup.project.has_claude_md_external_includes_approved;
        if path
            .extension()
            .is_some_and(|it| NOT_TEXT.iter().any(|not| it.eq_ignore_ascii_case(not)))
        {
            self.ignore(&path, "it is not text");
        } else if importers.len() > IMPORT_DEPTH {
            self.ignore(&path, "it is more than four imports deep");
        } else if !may_leave && !path.starts_with(host.project_dir()) {
            self.ignore(&path, "an import from outside the project awaits your approval");
        } else {
            self.load(&path, layer, importers);
        }
    }

    fn rules(&mut self, dir: &Path, layer: Layer) {
        let rules = files_under(&dir.join("rules"), usize::MAX);
        for path in rules.filter(|path| path.extension().is_some_and(|it| it == "md")) {
            let text = self.setup.reader.text(&path).unwrap_or_default().0;
            if front_matter(&text, "paths").is_some() {
                self.ignore(&path, "it loads later, for the paths that it names");
            } else {
                self.load(&path, layer, &[]);
            }
        }
    }

    fn memory(&mut self) -> Option<()> {
        let Setup { reader, layers, .. } = self.setup;
        let enabled = layers.values().rev().find_map(|settings| settings.auto_memory_enabled);
        let off = self.setup.variable("CLAUDE_CODE_DISABLE_AUTO_MEMORY").and_then(|it| it.value);
        let project = repo::project_of(reader.host.project_dir());
        let path = Claude.project_state_dir(reader.host, &project)?.join("memory/MEMORY.md");
        if enabled == Some(false) || matches!(off.as_deref(), Some("1" | "true")) {
            self.ignore(&path, "auto memory is off");
            return None;
        }
        let (text, bytes) = reader.text(&path).filter(|(text, _)| !text.trim().is_empty())?;
        let lines = text.trim().split_inclusive('\n').take(MEMORY_LINES);
        let kept = lines.map(str::len).sum::<usize>().min(MEMORY_BYTES);
        self.found.files.push(InstructionFile {
            path,
            layer: Layer::Local,
            bytes,
            loaded_bytes: kept as u64,
            truncated: kept < text.trim().len(),
            imported_by: None,
        });
        Some(())
    }

    fn ignore(&mut self, path: &Path, reason: &'static str) {
        if path.is_file() {
            self.found.ignored.push(IgnoredFile { path: path.to_owned(), reason });
        }
    }

    /// A file that one rule passed over may have come in by another, or under another name.
    fn finish(mut self) -> Instructions {
        let mut is_new = |path: &Path| path.canonicalize().map(|real| self.seen.insert(real));
        self.found.ignored.retain(|file| is_new(&file.path).unwrap_or(true));
        self.found
    }
}

/// The text without front matter and block comments, and the `@path` imports outside code.
fn read_markdown(text: &str) -> (String, Vec<String>) {
    let parser = Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
    let (mut body, mut imports) = (String::new(), Vec::new());
    let (mut copied, mut prose_from) = (0, 0);
    for (event, range) in TextMergeWithOffset::new(parser.into_offset_iter()) {
        let dropped_to = match event {
            Event::Start(Tag::MetadataBlock(_)) if range.start == 0 => Some(range.end),
            Event::Start(Tag::HtmlBlock)
                if text[range.clone()].trim_start().starts_with("<!--") =>
            {
                text[range.clone()].find("-->").map(|end| range.start + end + "-->\n".len())
            }
            Event::Start(Tag::CodeBlock(_)) => {
                prose_from = range.end;
                None
            }
            Event::Text(prose) if range.start >= prose_from.max(copied) => {
                imports.extend(IMPORT.captures_iter(&prose).map(|it| it[1].replace("\\ ", " ")));
                None
            }
            _ => None,
        };
        if let Some(end) = dropped_to {
            body += &text[copied..range.start.max(copied)];
            copied = text.floor_char_boundary(end);
        }
    }
    body += &text[copied..];
    (body.trim().to_owned(), imports)
}
