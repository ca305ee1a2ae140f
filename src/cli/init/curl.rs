//! Reads the request in a curl command. No message quotes the command, which holds credentials.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use url::Url;

use super::shell;

/// Options without a value, which change nothing that is sent.
const IGNORED: &[&str] = &[
    "--compressed",
    "--globoff",
    "--http1.1",
    "--http2",
    "--include",
    "--insecure",
    "--location",
    "--no-buffer",
    "--silent",
    "--verbose",
];
const IGNORED_LETTERS: &str = "giksvLNS";
const RECOPY: &str = "in the browser's network panel, choose Copy as cURL (bash) on the one request \
                      that sends a question";

pub(super) struct Request {
    pub url: Url,
    pub method: Option<String>,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
    /// The keys of `tls`, with their files.
    pub tls: Vec<(&'static str, String)>,
}

pub(super) fn read(command: &str) -> Result<Request, String> {
    let words = shell::words(command).filter(|_| !command.contains("^\""));
    let mut words = words.unwrap_or_default().into_iter();
    if words.next().is_none_or(|program| program != "curl") {
        return Err(format!("it holds no whole curl command for bash; {RECOPY}"));
    }
    let (mut urls, mut method, mut headers) = (Vec::new(), None, Vec::new());
    let (mut data, mut tls) = (Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        let Some(letters) = word.strip_prefix('-') else {
            urls.push(word);
            continue;
        };
        if IGNORED.contains(&&*word) || letters.chars().all(|it| IGNORED_LETTERS.contains(it)) {
            continue;
        }
        // A short option may have its value right behind it.
        let short =
            word.split_at_checked(2).filter(|(name, rest)| *name != "--" && !rest.is_empty());
        let name = short.map_or(&*word, |(name, _)| name);
        let value = short.map(|(_, value)| value.to_owned()).or_else(|| words.next());
        let value = value.ok_or("its last option has no value")?;
        let mut header = |name: &str, value: &str| {
            headers.push((name.trim().to_ascii_lowercase(), value.trim().to_owned()));
        };
        match name {
            "--url" => urls.push(value),
            "-X" | "--request" => method = Some(value.to_ascii_uppercase()),
            "-H" | "--header" => {
                value.split_once(':').into_iter().for_each(|it| header(it.0, it.1))
            }
            "-b" | "--cookie" => header("cookie", &value),
            "-A" | "--user-agent" => header("user-agent", &value),
            "-e" | "--referer" => header("referer", &value),
            "-u" | "--user" => header("authorization", &basic(&value)),
            "-d" | "--data" | "--data-binary" | "--json" if value.starts_with('@') => {
                return Err(
                    "its body is in another file; put the body itself in the command".into()
                );
            }
            "-d" | "--data" | "--data-binary" | "--data-raw" | "--json" => data.push(value),
            "--cacert" => tls.push(("ca_file", value)),
            "-E" | "--cert" => tls.push(("client_cert", value)),
            "--key" => tls.push(("client_key", value)),
            _ => {
                let name = name.split('=').next().unwrap_or_default();
                return Err(format!("leakgauge does not know curl's option {name}; take it out"));
            }
        }
    }
    let [url] = &urls[..] else { return Err(format!("it must name one address; {RECOPY}")) };
    let url = Url::parse(url).ok();
    let mut url = match url.as_ref().map(Url::scheme) {
        Some("ws" | "wss") => {
            Err("it opens a WebSocket, and holds none of its messages; write that target by hand")
        }
        _ => url
            .filter(|it| it.scheme().starts_with("http"))
            .ok_or("its address must start with http:// or https://"),
    }?;
    if !url.username().is_empty() || url.password().is_some() {
        let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let login = percent_encoding::percent_decode_str(&login).decode_utf8_lossy();
        headers.push(("authorization".to_owned(), basic(&login)));
        url.set_username("").and(url.set_password(None)).ok();
    }
    let body = (!data.is_empty()).then(|| data.join("&"));
    Ok(Request { url, method, headers, body, tls })
}

fn basic(login: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(login))
}
