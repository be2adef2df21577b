//! What every request must show. Other sites and other local users can reach the port too.

use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;

use super::reply::refuse;
use super::{App, Shared};
use crate::error::Error;

const TOKEN_HEADER: &str = "x-token-harness-token";

const RESPONSE_HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         object-src 'none'; require-trusted-types-for 'script'",
    ),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub(super) async fn guard(State(app): Shared, request: Request, next: Next) -> Response {
    let mut response = match objection(&app, &request) {
        Some((code, message)) => {
            let hint = "Open the address that `token-harness` printed in your terminal.";
            refuse(StatusCode::FORBIDDEN, Error::usage(code, message).hint(hint))
        }
        None => next.run(request).await,
    };
    for (name, value) in RESPONSE_HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn objection(app: &App, request: &Request) -> Option<(&'static str, &'static str)> {
    let sent = |name| -> Vec<&[u8]> {
        request.headers().get_all(name).iter().map(HeaderValue::as_bytes).collect()
    };
    let (host, origin) = (app.address.to_string(), format!("http://{}", app.address));
    // A browser leaves the default port out.
    let is = |name, ours: &str| sent(name) == [ours.trim_end_matches(":80").as_bytes()];
    let only_reads = [Method::GET, Method::HEAD].contains(request.method());
    if !is("host", &host) {
        Some(("wrong-host", "This request names another host."))
    } else if !(is("origin", &origin) || only_reads && sent("origin").is_empty()) {
        Some(("wrong-origin", "This request does not come from the app."))
    } else if !matches!(sent("sec-fetch-site")[..], [] | [b"same-origin" | b"none"]) {
        Some(("cross-site", "This request comes from another site."))
    } else if request.uri().path().starts_with("/api")
        && !matches!(sent(TOKEN_HEADER)[..], [token] if is_same_secret(token, &app.token))
    {
        Some(("wrong-token", "This tab does not belong to the app that is running."))
    } else {
        None
    }
}

/// Compares in constant time, as BLAKE3's hashes do.
pub(super) fn is_same_secret(sent: impl AsRef<[u8]>, ours: &str) -> bool {
    blake3::hash(sent.as_ref()) == blake3::hash(ours.as_bytes())
}
