//! Blocking HTTP calls to a loopback port: readiness probes, timed requests and the scripted client.

use std::future::poll_fn;
use std::pin::Pin;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::http::{Method, Request, StatusCode};
use hyper::body::Body as _;
use tokio::runtime::Runtime;

use super::recorder::{Sender, Upstream};
use crate::error::{Error, Result};
use crate::host::Host;

const PROBE_LIMIT: Duration = Duration::from_secs(2);
const CALL_LIMIT: Duration = Duration::from_secs(120);

pub(super) struct Caller {
    sender: Sender,
    address: Upstream,
    runtime: Runtime,
}

pub(super) struct Answer {
    pub status: StatusCode,
    pub body: Vec<u8>,
    pub first_byte: Duration,
    pub whole: Duration,
}

impl Caller {
    pub fn new(host: &Host, address: &Upstream) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { sender: Sender::new(host, address)?, address: address.clone(), runtime })
    }

    pub fn answers(&self, path: &str) -> bool {
        let path = format!("/{}", path.trim_start_matches('/'));
        let answer = self.call(Method::GET, &path, "", Bytes::new(), PROBE_LIMIT);
        answer.is_ok_and(|answer| answer.status.is_success())
    }

    /// A model request, with `key` in the headers of both APIs.
    pub fn post(&self, path: &str, key: &str, body: Bytes) -> Result<Answer> {
        self.call(Method::POST, path, key, body, CALL_LIMIT)
            .map_err(|cause| Error::failed("request-failed", format!("A request failed: {cause}.")))
    }

    fn call(
        &self,
        method: Method,
        path: &str,
        key: &str,
        body: Bytes,
        limit: Duration,
    ) -> Result<Answer, String> {
        let target = path.parse().ok().and_then(|path| self.address.target(&path));
        let mut request = Request::builder().method(method).uri(target.ok_or("not a path")?);
        if !key.is_empty() {
            request = match path.ends_with("/messages") {
                true => request.header("x-api-key", key).header("anthropic-version", "2023-06-01"),
                false => request.header("authorization", format!("Bearer {key}")),
            };
        }
        let request = request.header("content-type", "application/json").body(Body::from(body));
        let exchange = async {
            let start = Instant::now();
            let response = self.sender.send(request.map_err(|it| it.to_string())?).await?;
            let (status, mut stream) = (response.status(), response.into_body());
            let (mut body, mut first_byte) = (Vec::new(), None);
            while let Some(frame) =
                poll_fn(|context| Pin::new(&mut stream).poll_frame(context)).await
            {
                first_byte.get_or_insert(start.elapsed());
                body.extend_from_slice(
                    &frame.map_err(|it| it.to_string())?.into_data().unwrap_or_default(),
                );
            }
            let whole = start.elapsed();
            Ok(Answer { status, body, first_byte: first_byte.unwrap_or(whole), whole })
        };
        let timed = self.runtime.block_on(async { tokio::time::timeout(limit, exchange).await });
        timed.map_err(|_| "no answer in time".to_owned())?
    }
}
