//! Commands that update branches by refspec.

use super::{Head, Judge, Options, Rule, UNKNOWN, branch_of, is_head};

impl Judge<'_> {
    pub(super) fn push(&mut self, options: &Options) {
        if options.has("-n") {
            return;
        }
        if options.has("--all --branches --mirror") {
            return self.push_to("*", true);
        }
        let forced = options.has("-f --force --force-with-lease");
        let deleting = options.has("-d --delete");
        let mut refspecs = options.operands.iter().skip(1);
        if refspecs.len() == 0 && !options.has("--tags") {
            // An unknown remote may be several words, with a refspec among them.
            if forced && options.operand(0).is_some_and(|remote| remote.starts_with(UNKNOWN)) {
                self.push_to(&UNKNOWN.to_string(), true);
            }
            return self.push_by_default(forced);
        }
        while let Some(refspec) = refspecs.next() {
            if refspec == "tag" {
                refspecs.next();
            } else {
                self.push_refspec(refspec, forced, deleting);
            }
        }
    }

    fn push_refspec(&mut self, refspec: &str, forced: bool, deleting: bool) {
        let forced = forced || refspec.starts_with('+');
        let refspec = refspec.trim_start_matches('+');
        let (source, destination) = refspec.rsplit_once(':').unwrap_or((refspec, refspec));
        if refspec == ":" {
            self.push_to("*", true);
        } else if is_head(destination) {
            self.push_head(forced);
        } else if let Some(branch) = branch_of(destination) {
            self.push_to(branch, forced);
            if deleting || source.is_empty() {
                self.deleting_backup(branch);
            }
        }
    }

    fn push_by_default(&mut self, forced: bool) {
        self.push_head(forced);
        match (self.repository.config("push.default").as_deref(), self.head) {
            (Some("matching"), _) => self.push_to("*", true),
            (Some("upstream" | "tracking"), Head::Branch(branch)) => {
                let upstream = self.repository.config(&format!("branch.{branch}.merge"));
                if let Some(upstream) = upstream.as_deref().and_then(branch_of) {
                    self.push_to(upstream, forced);
                }
            }
            _ => {}
        }
    }

    fn push_head(&mut self, forced: bool) {
        match self.head {
            Head::Branch(branch) if forced => self.push_to(branch, true),
            _ => self.on_head(Rule::Push),
        }
    }

    /// Only force makes an unknown destination a breach.
    fn push_to(&mut self, branch: &str, forced: bool) {
        let may_breach = forced || !branch.contains(UNKNOWN);
        if self.settings.protects(branch) || (may_breach && self.settings.may_protect(branch)) {
            self.breach(Rule::Push, branch, true);
        }
    }

    /// A forced fetch into a local branch moves it, as `branch --force` does.
    pub(super) fn fetch(&mut self, options: &Options) {
        for refspec in options.operands.iter().skip(1) {
            let forced = refspec.starts_with('+') || options.has("-f --force");
            let branch = refspec.rsplit_once(':').and_then(|(_, to)| branch_of(to));
            if let Some(branch) = branch.filter(|_| forced) {
                self.on_branch(Rule::Rewrite, branch);
            }
        }
    }
}
