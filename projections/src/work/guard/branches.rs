//! Commands that move, delete or switch local branches.

use super::{Head, Judge, Options, Rule, UNKNOWN, branch_of, is_head};

impl Judge<'_> {
    pub(super) fn deleting_backup(&mut self, branch: &str) {
        if branch.starts_with("backup/") {
            self.breach(Rule::Backup, branch, true);
        }
    }

    fn deleting(&mut self, branch: &str) {
        self.on_branch(Rule::Rewrite, branch);
        self.deleting_backup(branch);
    }

    fn head_named(&self, word: &str) -> Head {
        match word {
            "-" | "@{-1}" => self.repository.previous(),
            _ if word.starts_with("@{-") => Head::unknown(),
            _ if is_head(word) => self.head.clone(),
            _ => Head::Branch(word.to_owned()),
        }
    }

    pub(super) fn rebase(&mut self, options: &Options) {
        if options.has("--show-current-patch --edit-todo") {
            return;
        }
        let named = options.operand(if options.has("--root") { 0 } else { 1 });
        let head = named.map(|word| self.head_named(branch_of(word).unwrap_or(word)));
        if let Head::Branch(branch) = head.as_ref().unwrap_or(self.head) {
            self.on_branch(Rule::Rewrite, branch);
        }
        self.effect.head = head;
    }

    pub(super) fn reset(&mut self, options: &Options) {
        if options.has("--hard") {
            return self.on_head(Rule::Rewrite);
        }
        let ([target], None | Some(1)) = (options.operands.as_slice(), options.separator) else {
            return;
        };
        let Head::Branch(current) = self.head else { return };
        let stays = is_head(target) || target == current;
        if stays || options.has("-p --patch") || !self.settings.may_protect(current) {
            return;
        }
        let is_commit = options.has("--soft --keep --merge") || options.separator.is_some();
        if !is_commit && target.contains(UNKNOWN) {
            self.breach(Rule::Rewrite, current, false);
        } else if is_commit || !self.repository.is_path(target) {
            self.on_head(Rule::Rewrite);
        }
    }

    pub(super) fn branch(&mut self, options: &Options) {
        let forced = options.has("-f --force -M -C");
        let renames = options.has("-m -M --move");
        if options.has("-r --remotes -l --list") {
            return;
        }
        if options.has("-d -D --delete") {
            options.operands.iter().for_each(|branch| self.deleting(branch));
        } else if renames || options.has("-c -C --copy") {
            let (from, to) = match options.operands.as_slice() {
                [to] => (self.head.clone(), to),
                [from, to] => (self.head_named(from), to),
                _ => return,
            };
            if forced {
                self.on_branch(Rule::Rewrite, to);
            }
            if renames && let Head::Branch(name) = &from {
                self.on_branch(Rule::Rewrite, name);
                self.effect.head = (from == *self.head).then(|| Head::Branch(to.clone()));
            }
        } else if let Some(branch) = options.operand(0).filter(|_| forced) {
            self.on_branch(Rule::Rewrite, branch);
        }
    }

    /// The branch that the options make. One made by `reset` may have existed before.
    fn made(&mut self, options: &Options, create: &str, reset: &str) -> Option<Head> {
        if let Some(branch) = options.value(reset) {
            self.on_branch(Rule::Rewrite, branch);
            return Some(Head::Branch(branch.to_owned()));
        }
        let branch = options.value(create)?;
        Some(if branch.contains(UNKNOWN) { Head::Elsewhere } else { Head::Branch(branch.into()) })
    }

    fn switched(&self, options: &Options) -> Option<Head> {
        if options.has("-d --detach") {
            return Some(Head::Elsewhere);
        }
        let target = options.operand(0)?;
        let tracked = target.split_once('/').filter(|_| options.has("-t --track"));
        Some(self.head_named(tracked.map_or(target, |(_remote, branch)| branch)))
    }

    pub(super) fn switch(&mut self, options: &Options) {
        let made = self.made(options, "-c --create --orphan", "-C --force-create");
        self.effect.head = made.or_else(|| self.switched(options));
    }

    pub(super) fn checkout(&mut self, options: &Options) {
        let made = self.made(options, "-b --orphan", "-B");
        let restores_paths = || match (options.operands.as_slice(), options.separator) {
            _ if options.has("-p --patch --pathspec-from-file") => true,
            ([], _) | ([_], Some(1)) => false,
            ([word], None) => !self.settings.protects(word) && self.repository.is_path(word),
            _ => true,
        };
        self.effect.head = made.or_else(|| self.switched(options).filter(|_| !restores_paths()));
    }

    pub(super) fn update_ref(&mut self, options: &Options) {
        match options.operand(0) {
            None if options.has("--stdin") => self.on_branch(Rule::Rewrite, &UNKNOWN.to_string()),
            Some(reference) if is_head(reference) => self.on_head(Rule::Rewrite),
            reference => match reference.and_then(branch_of) {
                Some(branch) if options.has("-d") => self.deleting(branch),
                Some(branch) => self.on_branch(Rule::Rewrite, branch),
                None => {}
            },
        }
    }

    pub(super) fn symbolic_ref(&mut self, options: &Options) {
        let target = options.operand(1).filter(|_| options.operand(0) == Some("HEAD"));
        self.effect.head = target.and_then(branch_of).map(|branch| Head::Branch(branch.into()));
    }

    pub(super) fn stash(&mut self, options: &Options) {
        let branch = options.operand(1).filter(|_| options.operand(0) == Some("branch"));
        self.effect.head = branch.map(|branch| Head::Branch(branch.into()));
    }

    pub(super) fn worktree(&mut self, options: &Options) {
        let (Some("add"), Some(dir)) = (options.operand(0), options.operand(1)) else { return };
        let head = self.made(options, "-b", "-B").unwrap_or_else(|| match options.operand(2) {
            _ if options.has("-d --detach") => Head::Elsewhere,
            Some(branch) => self.head_named(branch),
            None => Head::Branch(last_part(dir).to_owned()),
        });
        self.effect.checkout = Some((dir.to_owned(), head));
    }

    /// A repository that the line itself creates has no history to protect.
    pub(super) fn init(&mut self, options: &Options) {
        self.effect.checkout = Some((options.operand(0).unwrap_or(".").into(), Head::Elsewhere));
    }

    pub(super) fn clone(&mut self, options: &Options) {
        let named = options.operand(0).map(|url| last_part(url).trim_end_matches(".git"));
        let head =
            options.value("-b --branch").map_or_else(Head::unknown, |it| self.head_named(it));
        self.effect.checkout = options.operand(1).or(named).map(|dir| (dir.to_owned(), head));
    }
}

fn last_part(path: &str) -> &str {
    path.rsplit(['/', ':']).find(|part| !part.is_empty()).unwrap_or(path)
}
