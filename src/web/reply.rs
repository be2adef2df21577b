//! Requests in, envelopes out. A refusal is an envelope too, with the cause and the next step.

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequest, FromRequestParts, Query, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::App;
use crate::envelope::Envelope;
use crate::error::{Error, Exit, Result};
use crate::host::Host;

const COMMAND: &str = "ui";

/// Runs blocking work for one request, and sends its report with its diagnostics.
pub(super) async fn answer<T: Serialize>(
    app: Arc<App>,
    work: impl FnOnce(&App, &Host) -> Result<T> + Send + 'static,
) -> Response {
    respond(app, |app, host| {
        let report = work(app, host)?;
        let envelope = Envelope::new(COMMAND, Exit::Ok, Some(report), host.take_diagnostics());
        Ok(Json(envelope).into_response())
    })
    .await
}

/// Like [`answer`], for work that makes its own response.
pub(super) async fn respond(
    app: Arc<App>,
    work: impl FnOnce(&App, &Host) -> Result<Response> + Send + 'static,
) -> Response {
    let done = tokio::task::spawn_blocking(move || work(&app, &app.host.for_request())).await;
    let crashed = |_| Error::failed("internal", "token-harness failed.").hint("See its terminal.");
    done.map_err(crashed).flatten().unwrap_or_else(|error| {
        let status = match error.exit {
            Exit::Usage => StatusCode::BAD_REQUEST,
            Exit::Conflict | Exit::Stale => StatusCode::CONFLICT,
            Exit::Unsupported | Exit::NeedsApproval => StatusCode::UNPROCESSABLE_ENTITY,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        refuse(status, error)
    })
}

pub(super) fn refuse(status: StatusCode, error: Error) -> Response {
    let envelope = Envelope::<()>::new(COMMAND, error.exit, None, vec![*error.diagnostic]);
    (status, Json(envelope)).into_response()
}

pub(super) async fn not_found() -> Response {
    refuse(StatusCode::NOT_FOUND, Error::usage("not-found", "The app has no such address."))
}

fn malformed(status: StatusCode, cause: String) -> Response {
    let status = match status {
        StatusCode::UNPROCESSABLE_ENTITY => StatusCode::BAD_REQUEST,
        other => other,
    };
    refuse(status, Error::usage("bad-request", cause).hint("Go back, or reload the page."))
}

/// A query string.
pub(super) struct Asked<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Asked<T> {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Response> {
        let query = Query::try_from_uri(&parts.uri);
        query.map(|Query(it)| Self(it)).map_err(|it| malformed(it.status(), it.body_text()))
    }
}

/// A JSON body.
pub(super) struct Sent<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Sent<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let body = Json::from_request(request, state).await;
        body.map(|Json(it)| Self(it)).map_err(|it| malformed(it.status(), it.body_text()))
    }
}
