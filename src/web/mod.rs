//! The browser app: a loopback server for the pages in `assets/` and the reports behind them.
//!
//! A handler calls the library function that its command calls, and returns the same report in the
//! same envelope. A read never imports or probes; [`refresh`] does that in the background.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use axum::Router;
use chrono::TimeDelta;

use self::refresh::Refresher;
use self::tickets::Tickets;
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::sys::random;

mod about;
mod assets;
mod captures;
mod changes;
mod guard;
mod reads;
mod refresh;
mod reply;
mod tickets;
mod writes;

pub use reads::Api;

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// Zero for any free port.
    pub port: u16,
    pub read_only: bool,
    /// How long a preview can be approved.
    pub ticket_lifetime: TimeDelta,
}

impl Default for Options {
    fn default() -> Self {
        Self { port: 0, read_only: false, ticket_lifetime: TimeDelta::minutes(10) }
    }
}

/// What all requests share.
struct App {
    host: Host,
    address: SocketAddr,
    token: String,
    read_only: bool,
    refresher: Arc<Refresher>,
    tickets: Tickets<changes::Approval>,
    /// Held while a change runs.
    changing: std::sync::Mutex<()>,
}

type Shared = axum::extract::State<Arc<App>>;

pub struct Server {
    listener: TcpListener,
    app: Arc<App>,
}

impl Server {
    pub fn bind(host: &Host, options: Options) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).map_err(|cause| {
            let message = format!("Cannot listen on port {}: {cause}.", options.port);
            Error::new(Exit::Conflict, "port-unavailable", message)
                .hint("Give another --port, or leave it out to take any free one.")
        })?;
        listener.set_nonblocking(true)?;
        let app = App {
            host: host.for_request(),
            address: listener.local_addr()?,
            token: random::hex::<32>(),
            read_only: options.read_only,
            refresher: Arc::default(),
            tickets: Tickets::new(options.ticket_lifetime),
            changing: Default::default(),
        };
        Ok(Self { listener, app: Arc::new(app) })
    }

    /// The token is in the fragment, which a browser never sends.
    pub fn url(&self) -> String {
        format!("http://{}/#token={}", self.app.address, self.app.token)
    }

    pub fn run_until_interrupted(self) -> Result<()> {
        self.run_until(interrupted())
    }

    /// Serves until `stop` ends. A change that is running then is finished first.
    pub fn run_until(self, stop: impl Future<Output = ()>) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(8)
            .enable_all()
            .build()?;
        runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            tokio::select! {
                served = axum::serve(listener, router(self.app)) => Ok(served?),
                () = stop => Ok(()),
            }
        })
    }
}

fn router(app: Arc<App>) -> Router {
    let api = if app.read_only { reads::routes() } else { reads::routes().merge(writes::routes()) };
    Router::new()
        .nest("/api", api.fallback(reply::not_found))
        .fallback(axum::routing::get(assets::serve))
        .layer(axum::middleware::from_fn_with_state(app.clone(), guard::guard))
        .with_state(app)
}

/// Ctrl+C, or on Unix a request to terminate.
async fn interrupted() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        if let Ok(mut terminate) = signal(SignalKind::terminate()) {
            return tokio::select! {
                _ = terminate.recv() => (),
                _ = tokio::signal::ctrl_c() => (),
            };
        }
    }
    let _ = tokio::signal::ctrl_c().await;
}
