//! A scripted model on loopback, which the real Claude Code and Codex can talk to with no account.
//!
//! ```text
//! let model = ScriptedModel::playing([Reply::shell("git status"), Reply::text("Clean.")])?;
//! // ... run a client against model.url() ...
//! let seen_by_the_model = model.requests()[1].tool_results();
//! ```

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::error::Result;
use crate::sys::loopback::{Server, lock};
use crate::sys::random;

mod messages;
mod reply;
mod request;
mod responses;

pub use reply::{Allowance, Part, Reply, Usage, Window};
pub use request::{Api, Request};

/// The largest request that is accepted.
const BODY_LIMIT: usize = 64 << 20;

/// One request to the model, and what it was given.
#[derive(Debug, Clone)]
pub struct Exchange {
    pub request: Request,
    /// The id of the message or response, as the client logs it.
    pub id: String,
    /// `None` if the reply was an HTTP error.
    pub usage: Option<Usage>,
}

/// A running model. Dropping it stops the server.
pub struct ScriptedModel {
    server: Server,
    stage: Shared,
}

type Shared = Arc<Mutex<Stage>>;

struct Stage {
    answer: Box<dyn FnMut(&Request) -> Reply + Send>,
    exchanges: Vec<Exchange>,
    allowance: Option<Allowance>,
}

impl ScriptedModel {
    /// Gives the replies in order, then HTTP 400. A request on the side, such as for a session's
    /// title, uses none of them up.
    pub fn playing(replies: impl IntoIterator<Item = Reply>) -> Result<Self> {
        let mut replies: VecDeque<_> = replies.into_iter().collect();
        Self::answering(move |request| {
            if request.is_aside() {
                return Reply::text("Scripted session");
            }
            replies.pop_front().unwrap_or_else(|| Reply::error(400, "The script has ended."))
        })
    }

    /// Answers each request with whatever `answer` makes of it.
    pub fn answering(answer: impl FnMut(&Request) -> Reply + Send + 'static) -> Result<Self> {
        let stage = Stage { answer: Box::new(answer), exchanges: Vec::new(), allowance: None };
        let stage = Arc::new(Mutex::new(stage));
        let app = Router::new().fallback(serve).layer(DefaultBodyLimit::max(BODY_LIMIT));
        Ok(Self { server: Server::start(app.with_state(stage.clone()), 0)?, stage })
    }

    /// `http://127.0.0.1:PORT`. Claude Code takes it as it is; Codex wants `/v1` after it.
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// Sets the allowance of the account. It is sent with each reply that has none of its own, and
    /// to Codex's usage query.
    pub fn set_allowance(&self, allowance: Allowance) {
        lock(&self.stage).allowance = Some(allowance);
    }

    /// Everything so far, oldest first.
    pub fn exchanges(&self) -> Vec<Exchange> {
        lock(&self.stage).exchanges.clone()
    }

    /// The requests of the conversation itself, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        let requests = self.exchanges().into_iter().map(|exchange| exchange.request);
        requests.filter(|request| !request.is_aside()).collect()
    }

    /// The usage of all replies together.
    pub fn served(&self) -> Usage {
        lock(&self.stage).exchanges.iter().filter_map(|exchange| exchange.usage).sum()
    }
}

/// How one API puts a reply on the wire.
trait Wire {
    fn id_prefix(&self) -> &'static str;

    /// The events of a streamed reply. Each has its name in `type`.
    fn events(&self, exchange: &Exchange, parts: &[Part], usage: Usage) -> Vec<Value>;

    /// The reply in one piece.
    fn whole(&self, exchange: &Exchange, parts: &[Part], usage: Usage) -> Value;

    fn error(&self, status: u16, message: &str) -> Value;

    fn allowance_headers(&self, allowance: &Allowance) -> Vec<(String, String)>;
}

fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", random::hex::<12>())
}

async fn serve(
    State(stage): State<Shared>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let path = uri.path();
    // This status makes Codex fall back to HTTP at once.
    if headers.contains_key(header::UPGRADE) {
        return StatusCode::UPGRADE_REQUIRED.into_response();
    }
    if path.ends_with("/messages/count_tokens") {
        return axum::Json(json!({ "input_tokens": reply::tokens_in(body.len()) })).into_response();
    }
    if let Some(allowance) = lock(&stage).allowance.filter(|_| path.ends_with("/usage")) {
        return axum::Json(responses::account_usage(&allowance)).into_response();
    }
    let Some(api) = Api::at(path).filter(|_| method == Method::POST) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    match Request::read(api, headers, &body) {
        Ok(request) => lock(&stage).respond(request),
        Err(error) => (StatusCode::BAD_REQUEST, error.to_string()).into_response(),
    }
}

impl Stage {
    fn respond(&mut self, request: Request) -> Response {
        let wire: &dyn Wire = match request.api {
            Api::Messages => &messages::Messages,
            Api::Responses => &responses::Responses,
        };
        let reply = (self.answer)(&request);
        let mut response = Response::builder().header("request-id", new_id("req"));
        let allowance = reply.allowance.or(self.allowance);
        let limits = allowance.iter().flat_map(|allowance| wire.allowance_headers(allowance));
        for (name, value) in limits.chain(reply.headers.iter().cloned()) {
            response = response.header(name, value);
        }

        let usage = reply.usage.unwrap_or_else(|| Usage::by_size(&request, &reply.parts));
        let served = reply.failure.is_none().then_some(usage);
        let exchange = Exchange { request, id: new_id(wire.id_prefix()), usage: served };
        let (status, content_type, body) = match &reply.failure {
            Some((status, message)) => {
                (*status, "application/json", wire.error(*status, message).to_string())
            }
            None if exchange.request.body["stream"] == true => {
                let events = wire.events(&exchange, &reply.parts, usage);
                (200, "text/event-stream", events.iter().map(server_sent).collect())
            }
            None => {
                (200, "application/json", wire.whole(&exchange, &reply.parts, usage).to_string())
            }
        };
        self.exchanges.push(exchange);
        let response = response.status(status).header(header::CONTENT_TYPE, content_type);
        response.body(body.into()).unwrap_or_else(|error| {
            (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response()
        })
    }
}

fn server_sent(event: &Value) -> String {
    format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
}
