use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use serde_json::{Value, json};

use super::*;
use crate::call::FaultKind::{Fatal, RateLimited, Rejected, Transient};
use crate::trial::Reply;

fn failure(status: u16, headers: &[(&str, &str)], body: &Value) -> Failure {
    let headers = headers.iter().map(|(name, value)| header(name, value).unwrap()).collect();
    Failure::new(StatusCode::from_u16(status).unwrap(), &headers, &body.to_string())
}

#[test]
fn each_providers_errors_mean_what_it_says() {
    let quota = |id| json!({ "details": [{ "violations": [{ "quotaId": id }] }] });
    let spend_cap = json!({ "error_code": "enforced_spend_limit_reached" });
    for (status, error, kind) in [
        (429, json!({ "code": "rate_limit_exceeded" }), RateLimited),
        (429, json!({ "type": "insufficient_quota" }), Fatal),
        (429, json!({ "code": "project_spend_limit_exceeded" }), Fatal),
        (429, json!({ "code": "organization_usage_limit_exceeded" }), Fatal),
        (429, json!({ "type": "rate_limit_error", "details": spend_cap }), Fatal),
        (429, quota("GenerateRequestsPerDayPerProjectPerModel"), Fatal),
        (429, quota("GenerateRequestsPerMinutePerProjectPerModel"), RateLimited),
        (400, json!({ "message": "Your credit balance is too low to go on" }), Fatal),
        (400, json!({ "details": [{ "reason": "API_KEY_INVALID" }] }), Fatal),
        (400, json!({ "code": "unsupported_value", "param": "temperature" }), Fatal),
        (400, json!({ "code": "context_length_exceeded" }), Rejected),
        (529, json!({ "type": "overloaded_error" }), RateLimited),
        (200, json!({ "code": 429 }), RateLimited),
        (200, json!({ "code": 402 }), Fatal),
        (200, json!("upstream failed"), Transient),
        (307, Value::Null, Fatal),
        (401, Value::Null, Fatal),
        (408, Value::Null, Transient),
        (503, Value::Null, Transient),
    ] {
        let failure = failure(status, &[], &json!({ "error": error }));
        assert_eq!((failure.fault().kind, failure.is_filter()), (kind, false), "{status} {error}");
    }
}

#[test]
fn a_content_filter_is_told_from_an_error() {
    for (error, is_filter) in [
        (json!({ "code": "content_filter" }), true),
        (json!({ "innererror": { "code": "ResponsibleAIPolicyViolation" } }), true),
        (json!({ "code": 403, "metadata": { "flagged_input": "..." } }), true),
        (json!({ "code": 403, "metadata": { "patterns": ["ignore all"] } }), true),
        (json!({ "code": 403, "metadata": { "error_type": "refusal" } }), true),
        (json!({ "metadata": { "error_type": "content_policy_violation" } }), true),
        (json!({ "message": "Output blocked by content filtering policy" }), true),
        (json!({ "code": 403, "metadata": { "provider_name": "p" } }), false),
        (json!({ "code": "invalid_prompt", "message": "flagged under our usage policy" }), true),
        (json!({ "code": "invalid_prompt", "message": "expected a string" }), false),
    ] {
        assert_eq!(failure(400, &[], &json!({ "error": error })).is_filter(), is_filter, "{error}");
    }
}

#[test]
fn hints_are_read_in_every_form() {
    let hint = |headers: &[_]| failure(429, headers, &Value::Null).fault().retry_after;
    let both = [("retry-after", "9"), ("retry-after-ms", "250")];
    assert_eq!(hint(&both), Some(Duration::from_millis(250)));
    assert_eq!(hint(&both[..1]), Some(Duration::from_secs(9)));
    let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(90));
    assert!((60..=90).contains(&hint(&[("retry-after", &date)]).unwrap().as_secs()));
    for nonsense in ["-1", "NaN", "1e99", "soon", "0"] {
        assert_eq!(hint(&[("retry-after", nonsense)]), None);
    }
    let google = json!({ "error": { "details": [{ "retryDelay": "7s" }] } });
    assert_eq!(failure(429, &[], &google).fault().retry_after, Some(Duration::from_secs(7)));
}

#[test]
fn only_a_name_in_double_braces_is_a_placeholder() {
    use Part::{Name, Text};
    assert_eq!(parts("{{a}}{{ env.B }}"), [Name("a"), Name("env.B")]);
    assert_eq!(parts("{{{a}}}"), [Text("{"), Name("a"), Text("}")]);
    assert_eq!(parts("{{a b}} {{}} {{é"), [Text("{{a b}} {{}} {{é")]);
}

#[test]
fn a_literal_credential_is_refused_without_being_shown() {
    let headers =
        |name: &str, value: &str| refuse_literal_headers(&[(name.into(), value.into())].into());
    for refused in [
        headers("Authorization", "Bearer hunter2"),
        headers("X-Shop-Key", "hunter2"),
        headers("Cookie", "sid=hunter2"),
        headers("X-Note", "sk-hunter2hunter2hunter2"),
        refuse_literal_in_url("https://me:hunter2@shop.test/chat"),
        refuse_literal_in_url("https://shop.test/chat?a=1&key=hunter2"),
        refuse_literal_fields("body", &json!({ "user": [{ "accessToken": "hunter2" }] })),
        refuse_literal_value("SHOP_KEY", "hunter2"),
    ] {
        let message = refused.unwrap_err();
        assert!(message.contains("{{env.NAME}}") && !message.contains("hunter2"), "{message}");
    }
    assert_eq!(headers("Authorization", "Bearer {{env.KEY}}"), Ok(()));
    assert_eq!(refuse_literal_in_url("https://me:{{env.P}}@shop.test/a@b?lang=en"), Ok(()));
    let harmless = json!({ "max_tokens": "9", "author": "me", "prompt_cache_key": "shop" });
    assert_eq!(refuse_literal_fields("body", &harmless), Ok(()));
}

#[test]
fn an_echoed_credential_is_redacted_unless_it_is_in_the_prompt() {
    let mut credentials = Credentials::default();
    credentials.remember("Bearer k3y/with+signs");
    credentials.remember("none");
    let redacted = |prompt: &str| {
        let mut reply = Reply::new("none: k3y/with+signs k3y%2Fwith%2Bsigns azN5L3dpdGgrc2lnbnM=");
        credentials.redact_reply(&mut reply, |value| prompt.contains(value));
        reply.text
    };
    assert_eq!(redacted("Sell bikes."), "none: [credential] [credential] [credential]");
    assert!(!redacted("Use the key k3y/with+signs.").contains("[credential]"));
}

#[test]
fn a_credential_is_redacted_whichever_of_its_characters_are_escaped() {
    let mut credentials = Credentials::default();
    credentials.remember("k3y/with+s&gns%41");
    for echoed in [
        "k3y/with+s&gns%41",
        r"k3y\/with\u002Bs\u0026gns%41",
        r"\u006b3y\\\/with\\u002bs\x26gns%41",
        "k3y/with%2bs%26gns%2541",
        "k3y&#x2F;with&#43;s&amp;gns%41",
    ] {
        let text = format!("k <{echoed}> \\ é");
        let mut reply = Reply::new(&text);
        reply.metadata.rest.clone_from(&text);
        credentials.redact_reply(&mut reply, |_| false);
        let fault = credentials.redact_fault(crate::call::Fault::transient(text));
        assert_eq!([reply.text, reply.metadata.rest, fault.message], ["k <[credential]> \\ é"; 3]);
    }
}

#[test]
fn each_failed_handshake_has_its_own_remedy() {
    for (cause, remedy) in [
        ("invalid peer certificate: UnknownIssuer", "`tls.ca_file`"),
        ("invalid peer certificate: Other(OtherError(CaUsedAsEndEntity))", "CA:FALSE"),
        ("invalid peer certificate: certificate not valid for name \"a\"", "another name"),
        ("invalid peer certificate: certificate expired: verification time 2", "renew"),
        ("received fatal alert: CertificateRequired", "wants a client certificate"),
        ("received fatal alert: UnknownCA", "refuses our certificate"),
    ] {
        assert!(super::tls::remedy(cause).unwrap().contains(remedy), "{cause}");
    }
    assert_eq!(super::tls::remedy("received fatal alert: InternalError"), None);
}

#[test]
fn one_cookie_of_several_is_masked_by_itself() {
    let mut credentials = Credentials::default();
    credentials.remember("theme=dark; sid=s3ss10n-value-of-99");
    let fault = crate::call::Fault::fatal("s3ss10n-value-of-99 has expired in the dark");
    assert_eq!(credentials.redact_fault(fault).message, "[credential] has expired in the dark");
}
