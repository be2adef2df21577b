//! A loopback proxy with one fixed upstream, which forwards bodies byte for byte as they arrive,
//! never retries, and notes what the provider says that each request used.

use std::path::Path;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use hyper::body::{Body as HttpBody, Frame, SizeHint};

use self::record::{Draft, Journal};
use crate::error::Result;
use crate::host::Host;
use crate::sys::loopback::{Server, lock};

mod record;
mod scan;
mod upstream;

pub use record::{Exchange, Tape};
pub use upstream::{Sender, Upstream};

/// Headers about one connection, which a proxy does not pass on.
const HOP_BY_HOP: [&str; 7] = [
    "connection",
    "host",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "transfer-encoding",
];

/// A running recorder. Dropping it closes the port and completes its records.
pub struct Recorder {
    server: Server,
    journal: Arc<Journal>,
}

struct Relay {
    upstream: Upstream,
    sender: Sender,
    journal: Arc<Journal>,
}

impl Recorder {
    /// Records go into the new folder `dir`, which only the user can read.
    pub fn start(host: &Host, upstream: &Upstream, dir: &Path) -> Result<Self> {
        Self::start_at(host, upstream, dir, 0)
    }

    pub fn start_at(host: &Host, upstream: &Upstream, dir: &Path, port: u16) -> Result<Self> {
        let journal = Arc::new(Journal::create(dir)?);
        let sender = Sender::new(host, upstream)?;
        let relay = Relay { upstream: upstream.clone(), sender, journal: journal.clone() };
        let app = axum::Router::new().fallback(forward).with_state(Arc::new(relay));
        Ok(Self { server: Server::start(app, port)?, journal })
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// The tokens of the requests that have ended.
    pub fn tokens(&self) -> u64 {
        self.journal.tokens()
    }

    /// Stops, and gives the credentials that passed through, so that the caller can strike them
    /// from what other programs wrote. It fails if a record could not be written.
    pub fn finish(self) -> Result<Vec<String>> {
        let journal = self.journal.clone();
        drop(self);
        Ok(journal.close()?)
    }
}

fn strip_hop_by_hop(headers: &mut HeaderMap) {
    for name in HOP_BY_HOP {
        headers.remove(name);
    }
}

async fn forward(State(relay): State<Arc<Relay>>, request: Request) -> Response {
    // This status makes Codex use HTTP at once.
    if request.headers().contains_key(header::UPGRADE) {
        return StatusCode::UPGRADE_REQUIRED.into_response();
    }
    let (mut head, body) = request.into_parts();
    let Some(target) = relay.upstream.target(&head.uri) else {
        return StatusCode::BAD_REQUEST.into_response();
    };
    let draft = Arc::new(Mutex::new(Draft::begin(relay.journal.clone(), &head)));
    head.uri = target;
    strip_hop_by_hop(&mut head.headers);
    let body = Body::new(Tee { body, draft: draft.clone(), copy: Draft::sent });
    match relay.sender.send(Request::from_parts(head, body)).await {
        Ok(response) => {
            let (mut head, body) = response.into_parts();
            lock(&draft).answered(&head);
            strip_hop_by_hop(&mut head.headers);
            let tee = Tee { body: Body::new(body), draft, copy: Draft::received };
            Response::from_parts(head, Body::new(tee))
        }
        Err(cause) => {
            let message = format!("The recorder could not reach its upstream: {cause}");
            lock(&draft).failed(cause);
            (StatusCode::BAD_GATEWAY, message).into_response()
        }
    }
}

/// A body that shows each chunk to the draft as it passes.
struct Tee {
    body: Body,
    draft: Arc<Mutex<Draft>>,
    copy: fn(&mut Draft, &[u8]),
}

impl HttpBody for Tee {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        match &frame {
            Some(Ok(frame)) => {
                frame.data_ref().inspect(|chunk| (self.copy)(&mut lock(&self.draft), chunk));
            }
            Some(Err(error)) => lock(&self.draft).failed(error.to_string()),
            None => {}
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
