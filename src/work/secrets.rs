//! Recognising credentials, which must reach neither a shared file nor the ledger.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::text::refuse;
use crate::error::Result;

static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"-----BEGIN [A-Z ]*PRIVATE KEY",
        r"\b(AKIA|ASIA)[A-Z0-9]{16}\b",
        r"\b(sk-|[sr]k_(live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|hf_|AIza)[\w-]*[A-Za-z0-9]{16,}[\w-]*",
        r"\b(sk-ant-|sk-proj-|xox[abprs]-|glpat-|AIza)[\w-]{16,}",
        r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",
        r"(?i)\bbearer [\w.~+/-]{20,}",
        r"://[^\s/:@]*:[^\s/@$<{*][^\s/@]{2,}@",
        // A value with both a letter and a digit: `password = os.environ[...]` is no secret.
        r#"(?i)(password|passwd|secret|token|api[_-]?key|access[_-]?key)["']? ?[:=] ?["']?([a-z][\w+/!@#%-]{4,}\d|[a-z][\w+/!@#%-]*\d[\w+/!@#%-]{4,}|\d+[a-z][\w+/!@#%-]{5,})[\w+/=-]*"#,
    ];
    Regex::new(&format!("(?-u)({})", shapes.join(")|("))).expect("the shapes are valid")
});

pub fn refuse_secrets<'a>(texts: impl IntoIterator<Item = &'a String>) -> Result<()> {
    if texts.into_iter().any(|text| SECRET.is_match(text.as_bytes())) {
        return Err(refuse!(Usage, "looks-like-secret"));
    }
    Ok(())
}

pub fn masked(text: &str) -> String {
    String::from_utf8_lossy(&SECRET.replace_all(text.as_bytes(), b"[secret]")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_refused_and_talk_of_them_is_not() {
        let is_refused = |text: &str| refuse_secrets([&text.to_owned()]).is_err();
        let token = |prefix| format!("use {prefix}{}", "A1B2".repeat(4));
        for prefix in ["sk-ant-api03-", "ghp_", "AKIA", "API_KEY=", "password: ", "Bearer abcdef"] {
            assert!(is_refused(&token(prefix)), "{prefix}");
        }
        assert!(is_refused("postgres://app:hunter2@db/shop"));
        for text in [
            "The token: refreshed hourly",
            "password = os.environ['DB']",
            "postgres://app:$PASSWORD@db/shop",
            "see task-list-rendering-performance and sk-learn",
            "fixed in 3bccb72a9f0e4d1c8b7a6f5e4d3c2b1a09876543",
        ] {
            assert!(!is_refused(text), "{text}");
        }
    }
}
