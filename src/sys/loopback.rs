//! An HTTP server on this machine, for as long as its value lives.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Mutex, MutexGuard, PoisonError};

use axum::Router;
use axum::serve::ListenerExt;
use tokio::runtime::Runtime;

/// Dropping it closes the port and ends every exchange.
pub struct Server {
    /// `http://127.0.0.1:PORT`
    pub url: String,
    _runtime: Runtime,
}

impl Server {
    /// Port 0 is any that is free.
    pub fn start(app: Router, port: u16) -> io::Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let url = format!("http://{}", listener.local_addr()?);
        let listener = {
            let _inside = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        runtime.spawn(axum::serve(listener, app).into_future());
        Ok(Self { url, _runtime: runtime })
    }
}

/// A handler that panicked must not take the later ones with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
