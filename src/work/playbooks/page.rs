//! The health report as one HTML file, which makes no request.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use askama::Template;

use super::review::Review;
use crate::error::Result;
use crate::host::Host;
use crate::sys::files;
use crate::work::text::{t, warning};

#[derive(Template)]
#[template(path = "health.html")]
struct Page<'a> {
    language: &'a str,
    title: String,
    /// JSON, which the template escapes into an attribute.
    report: String,
    style: &'static str,
    script: &'static str,
}

/// The words of `health.js`.
pub(super) fn labels() -> BTreeMap<&'static str, String> {
    BTreeMap::from([
        ("title", t!("page-title")),
        ("proposals", t!("page-proposals")),
        ("noProposals", t!("page-no-proposals")),
        ("events", t!("page-events")),
        ("playbooks", t!("page-playbooks")),
        ("unused", t!("page-unused")),
        ("uses", t!("page-uses")),
        ("outcomes", t!("page-outcomes")),
        ("failedChecks", t!("page-failed-checks")),
        ("badEndings", t!("page-bad-endings")),
        ("passedOver", t!("page-passed-over")),
        ("length", t!("page-length")),
        ("lastUsed", t!("page-last-used")),
        ("tokens", t!("page-text-tokens")),
        ("perTask", t!("page-per-task")),
        ("usedWith", t!("page-used-with")),
        ("approvals", t!("page-approvals")),
        ("attention", t!("page-attention")),
        ("value", t!("page-value")),
        ("timeline", t!("page-timeline")),
        ("noRuns", t!("page-no-runs")),
        ("map", t!("page-map")),
        ("mapHelp", t!("page-map-help")),
        ("playbook", t!("card-playbook")),
        ("trigger", t!("page-triggers")),
        ("memory", t!("card-memory")),
        ("check", t!("page-failed-checks")),
        ("unreviewed", t!("page-unreviewed")),
        ("archivable", t!("page-archivable")),
        ("stale", t!("page-stale")),
        ("notMeasured", t!("not-measured")),
    ])
}

pub fn write(host: &Host, review: &Review, file: &Path, open: bool) -> Result<PathBuf> {
    let page = Page {
        language: &review.language,
        title: t!("page-title"),
        report: serde_json::to_string(review)?,
        style: include_str!("../../web/assets/styles/health.css"),
        script: include_str!("../../web/assets/parts/health.js"),
    };
    let path = host.cwd.join(file);
    files::write_atomic(&path, page.to_string().as_bytes())?;
    if open && open::that_detached(&path).is_err() {
        host.report(warning!("page-not-opened").path(&path));
    }
    Ok(path)
}
