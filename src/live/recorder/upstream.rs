//! Where requests go, and the HTTP client that takes them there.

use std::error::Error as _;
use std::net::IpAddr;

use axum::body::Body;
use axum::http::{Request, Response, Uri};
use hyper::body::Incoming;
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connect, HttpConnector};
use hyper_util::client::legacy::{Client, ResponseFuture};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioExecutor;

use crate::error::{Error, Result};
use crate::host::Host;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Upstream {
    base: Uri,
    /// The start of the client's paths, for which a path in `base` stands in.
    client_prefix: &'static str,
}

impl Upstream {
    pub fn parse(url: &str, client_prefix: &'static str) -> Result<Self> {
        // The URL is not quoted, since it may hold a password.
        let refuse = |cause: &str| {
            Error::usage("bad-upstream", format!("The upstream {cause}."))
                .hint("Give https://HOST[/PATH], or http://127.0.0.1:PORT for a stub.")
        };
        let base: Uri = url.trim().parse().map_err(|_| refuse("is not a URL"))?;
        let authority = base.authority().ok_or_else(|| refuse("is not a URL"))?;
        if authority.as_str().contains('@') || base.query().is_some() {
            return Err(refuse("holds a user name or a query"));
        }
        let upstream = Self { base, client_prefix };
        match upstream.base.scheme_str() {
            Some("https") => Ok(upstream),
            Some("http") if upstream.is_loopback() => Ok(upstream),
            _ => Err(refuse("would receive your credentials unencrypted")),
        }
    }

    pub fn host(&self) -> &str {
        self.base.host().unwrap_or_default()
    }

    fn is_loopback(&self) -> bool {
        let address = self.host().trim_matches(['[', ']']).parse();
        self.host() == "localhost" || address.is_ok_and(|it: IpAddr| it.is_loopback())
    }

    /// Only a request's path and query are used, so none can choose another host.
    pub fn target(&self, request: &Uri) -> Option<Uri> {
        let (root, path) = (self.base.path().trim_end_matches('/'), request.path_and_query()?);
        let rest = path.as_str().strip_prefix(self.client_prefix).filter(|_| !root.is_empty());
        let mut parts = self.base.clone().into_parts();
        parts.path_and_query = format!("{root}{}", rest.unwrap_or(path.as_str())).parse().ok();
        Uri::from_parts(parts).ok()
    }
}

/// A pool of connections to one upstream: over rustls with the system's roots, and through
/// `HTTPS_PROXY` where that applies.
pub struct Sender(Box<dyn Fn(Request<Body>) -> ResponseFuture + Send + Sync>);

impl Sender {
    pub fn new(host: &Host, upstream: &Upstream) -> Result<Self> {
        let mut tcp = HttpConnector::new();
        tcp.set_nodelay(true);
        tcp.enforce_http(false);
        if upstream.base.scheme_str() == Some("http") {
            return Ok(Self::over(tcp));
        }
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but a light build")]
        let cryptography = rustls::crypto::ring::default_provider();
        let tls = HttpsConnectorBuilder::new().with_provider_and_native_roots(cryptography);
        let tls = tls.map_err(|cause| {
            Error::failed("no-root-certificates", format!("TLS cannot be set up: {cause}."))
                .hint("Install the system's root certificates, or set SSL_CERT_FILE.")
        })?;
        let tls = tls.https_only().enable_http1();
        let variable = |name: &str| {
            let value = host.var(name).or_else(|| host.var(&name.to_lowercase()));
            value.unwrap_or_default().to_string_lossy().into_owned()
        };
        let rules = Matcher::builder().https(variable("HTTPS_PROXY")).no(variable("NO_PROXY"));
        let rules = rules.build_strict().map_err(|_| {
            Error::usage("bad-proxy", "HTTPS_PROXY is not a proxy's URL.")
                .hint("Correct or unset it.")
        })?;
        let Some(proxy) = rules.intercept(&upstream.base) else {
            return Ok(Self::over(tls.wrap_connector(tcp)));
        };
        let mut tunnel = Tunnel::new(proxy.uri().clone(), tcp);
        if let Some(credentials) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(credentials.clone());
        }
        Ok(Self::over(tls.wrap_connector(tunnel)))
    }

    fn over(connector: impl Connect + Clone + Send + Sync + 'static) -> Self {
        let client =
            Client::builder(TokioExecutor::new()).retry_canceled_requests(false).build(connector);
        Self(Box::new(move |request| client.request(request)))
    }

    /// The error is the innermost cause, which is the one that says something.
    pub async fn send(&self, request: Request<Body>) -> Result<Response<Incoming>, String> {
        (self.0)(request).await.map_err(|error| {
            let causes = std::iter::successors(error.source(), |&cause| cause.source());
            causes.last().map_or_else(|| error.to_string(), ToString::to_string)
        })
    }
}
