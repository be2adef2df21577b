//! The routes that change something. `--read-only` leaves them all out.

use std::sync::{Arc, TryLockError};

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::response::Response;
use axum::routing::post;
use projections::stack::CheckedBy;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::captures::Capture;
use super::changes::{Change, ChangeReport};
use super::reply::{Sent, answer};
use super::{App, Shared};
use crate::error::{Error, Exit};
use crate::stack::{self, Only};

const BODY_LIMIT: usize = 8 << 10;

pub(super) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/preview", post(preview))
        .route("/apply", post(apply))
        .route("/capture", post(capture))
        .route("/verify", post(verify))
        .layer(DefaultBodyLimit::max(BODY_LIMIT))
}

#[derive(Serialize, JsonSchema)]
pub struct Previewed {
    /// What `apply` takes; null if there is nothing to do.
    ticket: Option<String>,
    change: ChangeReport,
}

async fn preview(State(app): Shared, Sent(change): Sent<Change>) -> Response {
    answer(app, |app, host| {
        let change = change.preview(host)?;
        Ok(Previewed { ticket: app.tickets.issue(change.approval(), host.now()), change })
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Approved {
    ticket: String,
}

async fn apply(State(app): Shared, Sent(Approved { ticket }): Sent<Approved>) -> Response {
    answer(app, move |app, host| {
        let changing = app.changing.try_lock();
        if matches!(changing, Err(TryLockError::WouldBlock)) {
            let error = Error::new(Exit::Conflict, "change-running", "Another change is running.");
            return Err(error.hint("Wait for it to end."));
        }
        app.tickets.redeem(&ticket, host.now())?.apply(host)
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

async fn verify(State(app): Shared, _: Sent<Nothing>) -> Response {
    answer(app, |_, host| stack::check(host, CheckedBy::Verify, Only::default())).await
}

async fn capture(State(app): Shared, Sent(capture): Sent<Capture>) -> Response {
    answer(app, |_, host| capture.take(host)).await
}
