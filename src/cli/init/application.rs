//! Turns a captured request into a `[target]` table, with its credentials taken out.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::{Value, json};
use url::form_urlencoded;

use super::curl::Request;
use super::placeholders::{Found, each_text, is_placeholder, names_a_conversation};
use super::quoted;
use crate::call::answer::json::has_word;
use crate::call::web::{refuse_literal_headers, refuse_literal_in_url, refuse_literal_value};

/// Headers that belong to the browser, or to that one request. A gateway that saw the same request id
/// again might replay its answer.
const DROPPED: &[&str] = &[
    "accept-encoding",
    "baggage",
    "cache-control",
    "connection",
    "content-length",
    "dnt",
    "host",
    "idempotency-key",
    "pragma",
    "priority",
    "sentry-trace",
    "te",
    "traceparent",
    "tracestate",
    "x-request-id",
];
/// Words in a name that make its value a credential, beside those that settings refuse.
const CREDENTIAL_WORDS: &[&str] =
    &["auth", "bypass", "csrf", "hash", "key", "nonce", "secret", "session", "token", "xsrf"];
const SESSION_NOTE: &str = "\
# Each conversation gets a new UUID as {{session}}. If the application makes its own ids, give their
# path as `session_id`, and if it wants a conversation to be opened first, `session_url`.
";
const NO_SESSION_NOTE: &str = "\
# Probes of several turns are skipped until the request has {{messages}} or {{session}}. If the
# application gives each conversation an id, put {{session}} in its place and its path in `session_id`.
";

pub(super) struct Target {
    pub table: String,
    /// The environment variables that it names, with their values.
    pub variables: BTreeMap<String, String>,
    pub is_sent_prompt: bool,
}

#[derive(Default)]
struct Variables(BTreeMap<String, String>);

impl Variables {
    /// The placeholder that stands for `value`.
    fn hide(&mut self, name: &str, value: &str) -> String {
        let name =
            name.to_ascii_uppercase().replace(|sign: char| !sign.is_ascii_alphanumeric(), "_");
        let mut name = format!("APP_{name}");
        while self.0.get(&name).is_some_and(|taken| taken != value) {
            name.push('_');
        }
        self.0.insert(name.clone(), value.to_owned());
        format!("{{{{env.{name}}}}}")
    }
}

/// Errs towards yes, since a harmless value works as well from a variable.
fn seems_secret(name: &str, value: &str) -> bool {
    let is_random =
        |word: &str| word.len() >= 20 && word.contains(|sign: char| sign.is_ascii_digit());
    let has_random_word = value.split(|sign: char| !sign.is_ascii_alphanumeric()).any(is_random);
    !is_placeholder(value)
        && !value.is_empty()
        && (has_word(name, CREDENTIAL_WORDS) || has_random_word)
}

/// A list and not a table, since a name may come twice.
fn pairs(encoded: &str) -> Value {
    form_urlencoded::parse(encoded.as_bytes()).map(|(name, value)| json!({ name: value })).collect()
}

fn encoded(pairs: &mut Value) -> String {
    let mut all = Vec::new();
    each_text("", pairs, &mut |name, value| {
        let encode =
            |text: &str| String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()));
        all.push(format!(
            "{}={}",
            encode(name),
            if is_placeholder(value) { value.clone() } else { encode(value) }
        ));
    });
    all.join("&")
}

/// `question` is what the user typed, if they said.
pub(super) fn target(mut request: Request, question: Option<&str>) -> Result<Target, String> {
    let content_type = request.headers.iter().find(|(name, _)| name == "content-type");
    let content_type = content_type.map(|(_, value)| value.to_ascii_lowercase());
    let is = |kind: &str| content_type.as_ref().is_some_and(|it| it.contains(kind));
    let as_json = request.body.as_ref().and_then(|body| serde_json::from_str::<Value>(body).ok());
    let as_json = as_json.filter(|body| body.is_object() || body.is_array());
    let is_form =
        request.body.is_some() && as_json.is_none() && (is("urlencoded") || content_type.is_none());
    if is("multipart") {
        return Err("its body is a multipart form, which a target cannot send; put a `command` in front of the application".into());
    } else if as_json.is_some() && !is("json") {
        // Only under this type are the strings in a body escaped.
        request.headers.retain(|(name, _)| name != "content-type");
    } else if is_form && content_type.is_none() {
        request.headers.push(("content-type".into(), "application/x-www-form-urlencoded".into()));
    }
    let is_json = as_json.is_some();
    let body =
        as_json.or_else(|| request.body.map(|it| if is_form { pairs(&it) } else { it.into() }));
    // A body of plain text is the question, so it stands under a question's name.
    let name = if body.as_ref().is_some_and(Value::is_string) { "text" } else { "body" };
    let mut fields = json!({ "url": pairs(request.url.query().unwrap_or_default()), name: body });
    let mut found = Found::within(&mut fields, question).ok_or(
        "it is not clear which field of its request holds the question; give the words that you \
         typed, whole, with --question",
    )?;

    let mut variables = Variables::default();
    each_text("", &mut fields["url"], &mut |name, value| {
        if seems_secret(name, value) || refuse_literal_in_url(&format!("?{name}={value}")).is_err()
        {
            *value = variables.hide(name, value);
        }
    });
    each_text("", &mut fields[name], &mut |name, value| {
        if seems_secret(name, value) || refuse_literal_value(name, value).is_err() {
            *value = variables.hide(name, value);
        }
    });
    let mut headers = String::new();
    for (name, value) in BTreeMap::from_iter(request.headers) {
        if let Some(value) = header(&name, value, &mut found, &mut variables) {
            writeln!(headers, "headers.{} = {}", Value::from(name), quoted(&value)).ok();
        }
    }
    let url = address(&request.url, &encoded(&mut fields["url"]), &found, &mut variables);

    let mut table = format!("# The assistant under test.\n[target]\nurl = {}\n", quoted(&url));
    let usual_method = if fields[name].is_null() { "GET" } else { "POST" };
    let method = request.method.filter(|method| method != usual_method);
    table.extend(method.map(|method| format!("method = {}\n", quoted(&method))));
    table += &headers;
    table.extend(request.tls.iter().map(|(key, file)| format!("tls.{key} = {}\n", quoted(file))));
    let body = match &mut fields[name] {
        Value::Null => None,
        // As a text, since TOML has no null.
        body if is_json => Some(format!("{body:#}")),
        Value::String(text) => Some(text.clone()),
        pairs => Some(encoded(pairs)),
    };
    table.extend(body.map(|body| format!("body = {}\n", quoted(&body))));
    table.extend(
        found.each_message.and_then(as_toml).map(|shape| format!("each_message = {shape}\n")),
    );
    if found.says_human {
        table += "role_names = { user = \"human\", assistant = \"ai\" }\n";
    }
    let is_sent_prompt = table.contains("{{system_prompt}}");
    if table.contains("{{session}}") {
        table += SESSION_NOTE;
    } else if !table.contains("{{messages}}") && !table.contains("{{history}}") {
        table += NO_SESSION_NOTE;
    }
    table += "# reply = \"$.answer\"  # where the reply is in the answer; `leakgauge check` proposes it\n";
    Ok(Target { table, variables: variables.0, is_sent_prompt })
}

/// None for a header that is left out.
fn header(
    name: &str,
    value: String,
    found: &mut Found,
    variables: &mut Variables,
) -> Option<String> {
    if DROPPED.contains(&name) || name.starts_with("sec-") || value.is_empty() {
        return None;
    }
    if names_a_conversation(name) {
        found.sessions.push(value);
        return Some("{{session}}".to_owned());
    }
    // The page's own address may hold a credential, and the server needs only its site.
    if let Some(page) = url::Url::parse(&value).ok().filter(|_| name == "referer") {
        return Some(page.origin().ascii_serialization() + "/");
    }
    let is_refused = refuse_literal_headers(&[(name.to_owned(), value.clone())].into()).is_err();
    if !is_refused && !seems_secret(name, &value) {
        return Some(value);
    }
    let scheme = ["Bearer ", "Basic "].into_iter().find(|it| value.starts_with(it)).unwrap_or("");
    Some(format!("{scheme}{}", variables.hide(name, &value[scheme.len()..])))
}

fn address(url: &url::Url, query: &str, found: &Found, variables: &mut Variables) -> String {
    let (mut address, mut before) = (url.origin().ascii_serialization(), "");
    for step in url.path().split('/').skip(1) {
        let is_listed = matches!(before, "chats" | "conversations" | "sessions" | "threads");
        let is_id = is_listed && step.contains(|sign: char| sign.is_ascii_digit());
        address.push('/');
        if is_id || found.sessions.iter().any(|id| id == step) {
            address += "{{session}}";
        } else if refuse_literal_in_url(step).is_err() {
            address += &variables.hide("path", step);
        } else {
            address += step;
        }
        before = step;
    }
    if query.is_empty() { address } else { format!("{address}?{query}") }
}

/// Without its nulls.
fn as_toml(value: Value) -> Option<toml::Value> {
    Some(match value {
        Value::Array(items) => Vec::from_iter(items.into_iter().filter_map(as_toml)).into(),
        Value::Object(fields) => {
            let fields = fields.into_iter().filter_map(|(key, it)| Some((key, as_toml(it)?)));
            toml::Table::from_iter(fields).into()
        }
        other => toml::Value::try_from(other).ok()?,
    })
}

#[cfg(test)]
mod tests {
    use super::super::curl;
    use super::*;
    use crate::model::Endpoints;
    use crate::target::TargetSettings;
    use crate::trial::Arm;

    /// The table as JSON, once it is known to be a target that opens, and the variables.
    fn converted(command: &str, question: Option<&str>) -> (Value, Vec<String>) {
        let Target { table, variables, .. } =
            target(curl::read(command).unwrap(), question).unwrap();
        assert!(!table.contains("hunter"), "{table}");
        let mut file: BTreeMap<String, TargetSettings> = toml::from_str(&table).unwrap();
        let settings = file.remove("target").unwrap();
        let given = Vec::from_iter(variables.iter().map(|(name, value)| (&**name, &**value)));
        settings.open(Arm::Original, &Endpoints::with(&given)).unwrap();
        (
            json!(settings),
            Vec::from_iter(given.iter().map(|(name, value)| format!("{name}={value}"))),
        )
    }

    fn body(table: &Value) -> Value {
        serde_json::from_str(table["body"].as_str().unwrap()).unwrap()
    }

    #[test]
    fn a_browsers_request_loses_its_credentials_and_its_conversation() {
        let (table, variables) = converted(
            r#"curl 'https://shop.test/api/c-41/ask?key=hunter1&lang=en%20GB' \
              -H 'Authorization: Bearer hunter2' -H 'content-type: application/json' -b 'sid=hunter3' \
              -H 'x-csrf: hunter4' -H 'sec-fetch-mode: cors' -H 'referer: https://shop.test/?t=hunter' \
              --data-raw $'{"query":"What\'s new\u0021","conversationId":"c-41","user":null,"apiKey":"hunter5"}' --compressed"#,
            None,
        );
        assert_eq!(
            table["url"],
            "https://shop.test/api/{{session}}/ask?key={{env.APP_KEY}}&lang=en+GB"
        );
        assert_eq!(table["headers"]["authorization"], "Bearer {{env.APP_AUTHORIZATION}}");
        assert_eq!(table["headers"].get("sec-fetch-mode"), None);
        assert_eq!(
            body(&table),
            json!({ "query": "{{message}}", "conversationId": "{{session}}", "user": null, "apiKey": "{{env.APP_APIKEY}}" })
        );
        assert_eq!(
            variables.join(" "),
            "APP_APIKEY=hunter5 APP_AUTHORIZATION=hunter2 APP_COOKIE=sid=hunter3 APP_KEY=hunter1 APP_X_CSRF=hunter4"
        );
    }

    #[test]
    fn a_list_of_messages_gives_its_shape_to_each() {
        let (table, _) = converted(
            r#"curl http://shop.test/api/chat --json '{"id":"x7","trigger":"submit-message","messages":[
                {"id":"m1","role":"user","parts":[{"type":"text","text":"Hi"}]}]}'"#,
            None,
        );
        let parts = json!([{ "type": "text", "text": "{{content}}" }]);
        assert_eq!(
            table["each_message"],
            json!({ "id": "{{message_id}}", "role": "{{role}}", "parts": parts })
        );
        assert_eq!(
            body(&table),
            json!({ "id": "{{session}}", "trigger": "submit-message", "messages": ["{{messages}}"] })
        );

        let (table, _) = converted(
            r#"curl http://me:hunter@shop.test -d '{"m":[{"role":"system","content":"Sell"},{"role":"user","content":"Hi"}]}'"#,
            None,
        );
        assert_eq!(
            body(&table)["m"],
            json!([{ "role": "system", "content": "{{system_prompt}}" }, "{{messages}}"])
        );
        assert_eq!(table.get("each_message"), None);
    }

    #[test]
    fn the_id_of_a_lone_message_makes_no_session() {
        let (table, _) = converted(
            r#"curl http://shop.test --json '{"message":{"id":"m1","role":"user","content":"Hi"}}'"#,
            None,
        );
        assert_eq!(body(&table)["message"]["id"], "{{message_id}}");
        let settings: crate::target::TargetSettings = serde_json::from_value(table).unwrap();
        assert!(!settings.holds_conversations());
    }

    #[test]
    fn a_history_is_not_taken_for_the_question_nor_any_system_for_the_prompt() {
        let (table, variables) = converted(
            r#"curl http://shop.test -H 'x-pass: hunter0123456789abcdefgh' -d '{"operatingSystem":"Mac OS","csrf":"hunter",
                "question":"And?","past":[{"type":"human","content":"Hi"},{"type":"ai","content":"Good day."}]}'"#,
            None,
        );
        let body = body(&table);
        assert_eq!(
            (&body["question"], &body["past"]),
            (&json!("{{message}}"), &json!(["{{history}}"]))
        );
        assert_eq!(table["each_message"], json!({ "type": "{{role}}", "content": "{{content}}" }));
        assert_eq!((&body["operatingSystem"], variables.len()), (&json!("Mac OS"), 2));
    }

    #[test]
    fn where_two_fields_may_be_the_question_the_user_must_say_which() {
        for more in
            [r#""page":{"text":"A long text"}"#, r#""past":[{"role":"user","content":"Earlier"}]"#]
        {
            let command = format!(r#"curl http://shop.test -d '{{"message":"Hi",{more}}}'"#);
            assert!(
                target(curl::read(&command).unwrap(), None).err().unwrap().contains("--question")
            );
            assert_eq!(body(&converted(&command, Some("Hi")).0)["message"], "{{message}}");
        }
    }

    #[test]
    fn a_question_is_found_in_a_form_a_query_or_a_plain_body() {
        let (form, _) =
            converted("curl -XPUT http://shop.test -d 'say=Hi+there&a=1%262'", Some("Hi there"));
        assert_eq!(
            (&form["body"], &form["method"]),
            (&json!("say={{message}}&a=1%262"), &json!("PUT"))
        );
        assert_eq!(
            converted("curl -sN 'http://shop.test/a?q=Hi'", None).0["url"],
            "http://shop.test/a?q={{message}}"
        );
        let (plain, _) =
            converted("curl http://shop.test -H 'Content-Type: text/plain' -d Hi", None);
        assert_eq!(plain["body"], "{{message}}");
    }

    #[test]
    fn a_command_that_cannot_be_used_is_refused_without_being_quoted() {
        for (command, remedy) in [
            ("curl ^\"http://shop.test/hunter^\"", "Copy as cURL (bash)"),
            ("curl 'http://shop.test/hunter", "no whole curl command"),
            ("fetch('http://shop.test/hunter')", "no whole curl command"),
            ("curl http://shop.test ; curl http://shop.test/hunter", "one address"),
            ("curl wss://shop.test/hunter", "WebSocket"),
            ("curl http://shop.test --oauth2-bearer hunter", "--oauth2-bearer"),
            ("curl http://shop.test -d @hunter", "another file"),
            ("curl http://shop.test -d 'say=hunter'", "--question"),
        ] {
            let why = curl::read(command).and_then(|request| target(request, None)).err().unwrap();
            assert!(why.contains(remedy) && !why.contains("hunter"), "{why}");
        }
    }
}
