//! The app's files. A release build embeds them; a debug build reads them from the source tree.

use axum::http::Uri;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};

#[derive(rust_embed::Embed)]
#[folder = "src/web/assets"]
struct Assets;

/// A path without an extension is a page, which the script draws.
pub(super) async fn serve(uri: Uri) -> Response {
    let path = uri.path().trim_start_matches('/');
    let (name, media_type) = match path.rsplit_once('.') {
        None => ("index.html", "text/html; charset=utf-8"),
        Some((_, "js")) => (path, "text/javascript; charset=utf-8"),
        Some((_, "css")) => (path, "text/css; charset=utf-8"),
        Some((_, "svg")) => (path, "image/svg+xml"),
        Some(_) => return super::reply::not_found().await,
    };
    match Assets::get(name) {
        Some(file) => ([(CONTENT_TYPE, media_type)], file.data).into_response(),
        None => super::reply::not_found().await,
    }
}
