//! Sends one HTTP request and reads a bounded answer.
//!
//! Redirects are never followed, since they would carry the prompt and custom key headers to a
//! host that the user did not name. The time limit is the [`Gate`](crate::call::Gate)'s.

use std::error::Error;
use std::sync::OnceLock;

use bytes::Bytes;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, StatusCode, redirect};
use url::{Host, Url};

use super::Failure;
use crate::call::{Fault, FaultKind};

const DEFAULT_REPLY_BYTES: u32 = 4 << 20;

pub(crate) struct Transport {
    max_reply_bytes: usize,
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

    fn client(self) -> Result<Client, Fault> {
        let builder = Client::builder()
            .user_agent(concat!("leakgauge/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(std::time::Duration::from_secs(15))
            .redirect(redirect::Policy::none());
        let builder = match self {
            Route::Remote => builder,
            Route::Loopback => builder.no_proxy(),
            Route::PlainLoopback => builder.no_proxy().tls_certs_only([]),
        };
        builder.build().map_err(|error| {
            let cause = root_cause(error);
            Fault::fatal(format!("cannot set up HTTPS; check the system's certificates: {cause}"))
        })
    }
}

impl Transport {
    pub fn new(max_reply_bytes: Option<u32>) -> Self {
        Self { max_reply_bytes: Self::reply_cap(max_reply_bytes), clients: Default::default() }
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
        let client = self.clients[route as usize].get_or_init(|| route.client());
        let client = client.as_ref().map_err(Fault::clone)?;
        let mut request = client.request(method, url.clone()).headers(headers);
        if let Some(body) = body {
            request = request.body(body);
        }
        match request.send().await {
            Ok(inner) => Ok(Response { inner, cap: self.max_reply_bytes, read: 0 }),
            Err(error) => Err(unreached(url, error)),
        }
    }
}

fn unreached(url: &Url, error: reqwest::Error) -> Fault {
    let server = url.origin().ascii_serialization();
    let connecting = error.is_connect();
    let cause = root_cause(error);
    if cause.contains("certificate") {
        Fault::fatal(format!(
            "the certificate of {server} is not trusted; add its authority to the system's \
             certificates or name it in SSL_CERT_FILE: {cause}"
        ))
    } else if connecting {
        Fault::transient(format!(
            "cannot connect to {server}; check the address and that the server is up: {cause}"
        ))
    } else {
        Fault::transient(format!("{server} broke the connection: {cause}"))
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
    read: usize,
}

impl Response {
    pub fn status(&self) -> StatusCode {
        self.inner.status()
    }

    pub fn headers(&self) -> &HeaderMap {
        self.inner.headers()
    }

    /// In lower case, and empty if there is none.
    pub fn content_type(&self) -> String {
        let value = self.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        value.unwrap_or_default().to_ascii_lowercase()
    }

    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Fault> {
        let chunk = self.inner.chunk().await.map_err(|error| {
            Fault::transient(format!("the answer was cut off: {}", root_cause(error)))
        })?;
        self.read += chunk.as_ref().map_or(0, Bytes::len);
        if self.read > self.cap {
            return Err(Fault::transient(format!(
                "the answer is longer than {} bytes; raise `max_reply_bytes` if that is normal",
                self.cap
            )));
        }
        Ok(chunk)
    }

    /// The rest of the body, in the character set that the server named, or else UTF-8.
    pub async fn text(&mut self) -> Result<String, Fault> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            body.extend_from_slice(&chunk);
        }
        let content_type = self.content_type();
        let label = content_type.split(';').find_map(|part| part.trim().strip_prefix("charset="));
        let named = label
            .and_then(|label| encoding_rs::Encoding::for_label(label.trim_matches('"').as_bytes()));
        let (text, encoding, malformed) = named.unwrap_or(encoding_rs::UTF_8).decode(&body);
        if malformed {
            return Err(Fault::transient(format!("the answer is not valid {}", encoding.name())));
        }
        Ok(text.into_owned())
    }

    /// What an answer with an error status says. Its status stands even if its body is unreadable.
    pub async fn failure(&mut self) -> Failure {
        let body = self.text().await.unwrap_or_default();
        Failure::new(self.status(), self.headers(), &body)
    }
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
