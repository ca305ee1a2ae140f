//! Sends one HTTP request and reads a bounded answer.
//!
//! Redirects are never followed, since they would carry the prompt and custom key headers to a
//! host that the user did not name. The time limit is the [`Gate`](crate::call::Gate)'s.

use std::error::Error;
use std::sync::OnceLock;

use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, StatusCode, redirect};
use url::{Host, Url};

use super::Failure;
use super::body::{Body, too_long};
use super::tls::{self, Tls, TlsSettings};
use crate::call::{Fault, FaultKind};

const DEFAULT_REPLY_BYTES: u32 = 4 << 20;

pub(crate) struct Transport {
    pub max_reply_bytes: usize,
    /// Keeps to HTTP/1.1, which a WebSocket's handshake needs.
    pub upgrades: bool,
    tls: Tls,
    /// One for each [`Route`], built on first use because reading certificates is slow.
    clients: [OnceLock<Result<Client, Fault>>; 3],
}

#[derive(Clone, Copy)]
enum Route {
    Remote,
    Loopback,
    PlainLoopback,
}

impl Route {
    fn to(url: &Url) -> Self {
        let loopback = match url.host() {
            Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
            Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
            Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
            None => false,
        };
        match (loopback, url.scheme()) {
            (false, _) => Route::Remote,
            (true, "http") => Route::PlainLoopback,
            (true, _) => Route::Loopback,
        }
    }
}

impl Transport {
    fn client(&self, route: Route) -> Result<Client, Fault> {
        let builder = Client::builder()
            .user_agent(concat!("leakgauge/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(std::time::Duration::from_secs(15))
            .redirect(redirect::Policy::none());
        let builder = if self.upgrades { builder.http1_only() } else { builder };
        let builder = match route {
            Route::Remote => self.tls.apply(builder),
            Route::Loopback => self.tls.apply(builder).no_proxy(),
            Route::PlainLoopback => builder.no_proxy().tls_certs_only([]),
        };
        builder.build().map_err(|error| {
            let cause = root_cause(error);
            Fault::fatal(format!("cannot set up HTTPS; check the files under `tls`, and the system's certificates: {cause}"))
        })
    }

    pub fn new(max_reply_bytes: Option<u32>, tls: Option<&TlsSettings>) -> Result<Self, String> {
        Ok(Self {
            max_reply_bytes: Self::reply_cap(max_reply_bytes),
            upgrades: false,
            tls: tls.map(Tls::read).transpose()?.unwrap_or_default(),
            clients: Default::default(),
        })
    }

    /// The most bytes that one answer may have, given the user's setting.
    pub fn reply_cap(max_reply_bytes: Option<u32>) -> usize {
        max_reply_bytes.unwrap_or(DEFAULT_REPLY_BYTES) as usize
    }

    /// Returns once the headers are in, whatever the status.
    pub async fn send(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: Option<Vec<u8>>,
    ) -> Result<Response, Fault> {
        let route = Route::to(url);
        let client = self.clients[route as usize].get_or_init(|| self.client(route));
        let client = client.as_ref().map_err(Fault::clone)?;
        let mut request = client.request(method, url.clone()).headers(headers);
        if let Some(body) = body {
            request = request.body(body);
        }
        match request.send().await {
            Ok(inner) => Ok(Response { inner, cap: self.max_reply_bytes, bytes: Vec::new() }),
            Err(error) => Err(unreached(url, error, &self.tls)),
        }
    }
}

fn unreached(url: &Url, error: reqwest::Error, own: &Tls) -> Fault {
    let server = url.origin().ascii_serialization();
    let connecting = error.is_connect();
    let cause = root_cause(error);
    if let Some(remedy) = tls::remedy(&cause) {
        Fault::fatal(format!("no secure connection to {server}: {remedy} ({cause})"))
    } else if cause.contains("proxy auth") {
        Fault::fatal(format!(
            "the proxy refuses a tunnel to {server} (HTTP 407); check the user and the password in \
             HTTPS_PROXY"
        ))
    } else if connecting {
        Fault::transient(format!(
            "cannot connect to {server}; check the address and that the server is up: {cause}"
        ))
    } else {
        // Many servers turn away a client that has no certificate without saying why.
        let hint = match url.scheme() == "https" && own.identity.is_none() {
            true => " (if it always does, it may want a `tls.client_cert`)",
            false => "",
        };
        Fault::transient(format!("{server} broke the connection{hint}: {cause}"))
    }
}

/// The outer errors say little, and the outermost quotes the URL, which may hold a credential.
fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

pub(crate) struct Response {
    inner: reqwest::Response,
    cap: usize,
    bytes: Vec<u8>,
}

impl Response {
    pub fn status(&self) -> StatusCode {
        self.inner.status()
    }

    pub fn headers(&self) -> &HeaderMap {
        self.inner.headers()
    }

    /// The connection of an answer that switches protocols.
    pub async fn upgrade(self) -> Result<reqwest::Upgraded, Fault> {
        let failed = |error| Fault::transient(format!("the upgrade failed: {}", root_cause(error)));
        self.inner.upgrade().await.map_err(failed)
    }

    /// Reads until the body ends or, unless it is compressed, until it `is_over`. What has come is
    /// kept even if this fails or is dropped.
    pub async fn read(&mut self, mut is_over: impl FnMut(&[u8]) -> bool) -> Result<(), Fault> {
        let is_plain = matches!(&*header_text(self.headers(), CONTENT_ENCODING), "" | "identity");
        let cut_off =
            |error| Fault::transient(format!("the answer was cut off: {}", root_cause(error)));
        while let Some(chunk) = self.inner.chunk().await.map_err(cut_off)? {
            self.bytes.extend_from_slice(&chunk);
            if self.bytes.len() > self.cap {
                return Err(too_long(self.cap));
            } else if is_plain && is_over(&self.bytes) {
                break;
            }
        }
        Ok(())
    }

    /// What has been read. `reading` is how that ended.
    pub fn body(&self, reading: Result<(), Fault>) -> Body {
        let compression = header_text(self.headers(), CONTENT_ENCODING);
        let body = Body::decode(&self.bytes, &compression, &content_type(self.headers()), self.cap);
        Body { damage: reading.err().or(body.damage), ..body }
    }

    /// What an answer with an error status says. A damaged body is not quoted, since the damage may
    /// have split a secret that would then not be masked.
    pub fn failure(&self, body: &Body) -> Failure {
        let text = if body.damage.is_none() { &*body.text } else { "" };
        Failure::new(self.status(), self.headers(), text)
    }
}

/// In lower case, and empty if there is none.
pub(crate) fn content_type(headers: &HeaderMap) -> String {
    header_text(headers, CONTENT_TYPE)
}

fn header_text(headers: &HeaderMap, name: HeaderName) -> String {
    let value = headers.get(name).and_then(|value| value.to_str().ok());
    value.unwrap_or_default().to_ascii_lowercase()
}

/// The message never quotes `text`, which may hold a credential.
pub(crate) fn parse_url(text: &str) -> Result<Url, String> {
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            Err("is not a web address; start it with http:// or https://".into())
        }
        Err(error) => Err(format!("is not a web address: {error}")),
    }
}

pub(crate) fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), Fault> {
    let unfit = |why: String| Fault::new(FaultKind::Rejected, why);
    let parsed = HeaderName::try_from(name)
        .map_err(|_| unfit("a header's name may hold only letters, digits and hyphens".into()))?;
    let mut value = HeaderValue::from_bytes(value.as_bytes()).map_err(|_| {
        unfit(format!("the header `{name}` cannot hold a line break or a control character"))
    })?;
    value.set_sensitive(true);
    Ok((parsed, value))
}
