//! The [`Guard`] decides who may make requests: whoever has the API key, or with no key, this machine. It lets no web
//! page in, since a browser would lend one its place on the network.

use std::net::{IpAddr, SocketAddr};

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode, header};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::ApiError;

/// Open to all, since load balancers send no key.
pub(super) const HEALTH: &str = "/healthz";

pub(super) struct Guard {
    /// Hashes are compared in constant time.
    key: Option<blake3::Hash>,
}

impl Guard {
    pub(super) fn new(address: SocketAddr, key: Option<&str>) -> Result<Self, String> {
        match key.map(str::trim) {
            Some(key) if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Err("GRADEBOX_API_KEY must be printable ASCII, with no spaces, and not empty".to_owned())
            }
            None if !is_loopback(address.ip()) => Err(format!(
                "other machines could reach {address}, so it needs an API key\n\
                 hint: set GRADEBOX_API_KEY to a long random text, or listen on 127.0.0.1"
            )),
            key => Ok(Self { key: key.map(|key| blake3::hash(key.as_bytes())) }),
        }
    }

    pub(super) fn check(&self, request: &Request) -> Result<(), ApiError> {
        let text = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        let refuse = |status, message| Err(ApiError::new(status, message));
        if request.uri().path() == HEALTH {
            return Ok(());
        }
        if text(header::ORIGIN).is_some() {
            return refuse(StatusCode::FORBIDDEN, "requests from web pages are refused");
        }
        if self.key.is_some() && self.key != text(header::AUTHORIZATION).and_then(offered_key) {
            return refuse(StatusCode::UNAUTHORIZED, "the API key is missing or wrong");
        }
        // A page can point a name of its own at 127.0.0.1, and is then of the same origin.
        if self.key.is_none() && !text(header::HOST).is_some_and(names_this_machine) {
            let message = "with no GRADEBOX_API_KEY set, the Host header must be localhost or a loopback address";
            return refuse(StatusCode::FORBIDDEN, message);
        }
        // A page cannot send this type elsewhere without asking first.
        let media_type = text(header::CONTENT_TYPE).and_then(|value| value.split(';').next()).unwrap_or_default();
        if request.method() == Method::POST && !media_type.trim().eq_ignore_ascii_case("application/json") {
            return refuse(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send `Content-Type: application/json`");
        }
        Ok(())
    }
}

/// A bearer token, or a password: verl sets no headers, but can be given `http://user:key@host`.
fn offered_key(authorization: &str) -> Option<blake3::Hash> {
    let (scheme, credentials) = authorization.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("basic") {
        let pair = BASE64_STANDARD.decode(credentials.trim()).ok()?;
        return pair.splitn(2, |&byte| byte == b':').nth(1).map(blake3::hash);
    }
    scheme.eq_ignore_ascii_case("bearer").then(|| blake3::hash(credentials.trim().as_bytes()))
}

fn names_this_machine(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(is_loopback)
    })
}

fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_names_stand_for_this_machine() {
        for host in ["localhost", "LOCALHOST:80", "127.0.0.1:8000", "127.8.9.1", "[::1]:8000", "[::ffff:127.0.0.1]"] {
            assert!(names_this_machine(host), "{host}");
        }
        for host in ["", "localhost.example", "127.0.0.1.example:80", "localhost@a.example", "0.0.0.0", "[::]"] {
            assert!(!names_this_machine(host), "{host}");
        }
    }
}
