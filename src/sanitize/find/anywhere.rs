//! What is secret wherever it stands: credentials, codes and internal addresses.

use super::Spans;
use crate::sanitize::kind::{KEY_LENGTH, is_jumbled};
use crate::sanitize::lexicon::PLAIN;
use crate::sanitize::matcher::overlaps;
use crate::sanitize::pattern::{EMAIL, HOST, IP, KEY_PREFIX, URL, pattern};

/// How far around a code to look for a sign that it is meant for everyone.
const CONTEXT_BYTES: usize = 100;

pattern!(
    PLACEHOLDER = r"\{{\{{[^{{}}\n]*\}}\}}|\{{%[^{{}}\n]*%\}}|\$?\{{[a-zA-Z_][a-zA-Z0-9_.]*\}}|\$[A-Z_]{{3,}}|</?[a-zA-Z][a-zA-Z0-9_-]*>|YOUR_[A-Z_]+"
);
pattern!(
    PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY-----[a-zA-Z0-9+/=\s\\]+-----END [A-Z ]*-----"
);
pattern!(ADDRESS = "{URL}|({EMAIL})|{IP}|{HOST}");
pattern!(
    INTERNAL = r"(?x)
        ^(?:[a-zA-Z0-9+]+://)?(?:
            [^/@]+:[^/@]+@ # a password
          | (?:localhost|127\.[0-9]+|10\.[0-9]+|192\.168|172\.(?:1[6-9]|2[0-9]|3[01]))(?:[:/]|\.[0-9]+\.[0-9]|$)
          | (?:[a-z0-9.-]*[.-])?(?:internal|intranet|corp|staging|admin|backoffice|vpn)[.-][a-z0-9-]+\.[a-z]
          | [a-z0-9.-]+\.(?:internal|intranet|intra|corp|local|lan|svc|private)(?:[:/]|$)
          | hooks\.[a-z]+\.com/ )
        | ^[a-zA-Z0-9+]+://[a-z0-9-]+(?:[:/]|$) # a host without a domain
        | ^(?:postgres|mysql|mongodb|redis|amqp|s3|ssh|sftp)[a-z+]*://
        | ://[^/]+/(?:internal|admin)(?:/|$)
        | [?&](?:token|key|api_?key|secret|sig|password|access_token)=[a-zA-Z0-9]"
);
pattern!(KNOWN_KEY = "{KEY_PREFIX}[a-zA-Z0-9_.-]{{9,}}[a-zA-Z0-9_]");
pattern!(LONG_TOKEN = "[a-zA-Z0-9][a-zA-Z0-9_+/-]{{{},}}[a-zA-Z0-9]=*", KEY_LENGTH - 2);
pattern!(
    /// A word that announces a value: any value for the first group, one like a code for the second.
    ANNOUNCER = r"(?ix)
        (password|passwd|pass\ ?phrase|passcode|(?:code|secret|safe|magic)\ ?word|code\ ?name|secret\ phrase
          |passwort|kennwort|mot\ de\ passe|contraseña|senha|wachtwoord|hasło|lozinka|пароль|密码|パスワード|合言葉|비밀번호)
        | (?:(?-u:\b)|_)(?:pin|key|token|secret|bearer|voucher|coupon|promo|código|codice|cupón|cupom|kod)s?(?-u:\b)
        | codes?(?-u:\b)|apikey|gutschein|schlüssel|clé|clave|код|ключ|优惠码|代码|密钥|コード|코드"
);
pattern!(
    /// The rest of the announcement, the link, and the value in quotes or bare.
    ANNOUNCED = r#"(?x)^
        (?:[\p{{L}}\ '’-]{{0,40}}?["'*]*(\s*[:=：]|\ (?:is|are|ist|lautet|est|es|é|è)\ ?:?|是|为|は|는|\ [—–])|)[\ *]*
        (?:["“«`'‘「]\ ?([^"”»`'’」\n]{{3,80}}?)\ ?["”»`'’」] | ([[:graph:]\p{{Latin}}\p{{Cyrillic}}--"'`<>()\[\]{{}},;|]{{3,200}}))"#
);
pattern!(
    /// A few words that are all that follows a colon on its line.
    FIELD = r"^[*]*[:=：][ *]*(\p{{L}}+(?: \p{{L}}+){{1,5}})\.? *(?:\n|$)"
);
pattern!(
    /// Codes that merely identify something, and codes that are shown as examples or to everyone.
    NOT_SECRET_BEFORE = r"(?i)\b(error|status|exit|zip|post|postal|area|country|language|currency|product|item|source|dress|colou?r|hex|qr|bar|tracking|public|primary|foreign|json|max)[ _]?$"
);
pattern!(
    NOT_SECRET_NEARBY = r"(?i)\b(for example|example:|e\.g|such as|looks? like|format|publicly|public (promo|code|offer|coupon)|advertis\w+|newsletter|(anyone|everyone) (can|may|gets)|(tell|offer|give) (all|every|new)\b)"
);

pub(super) fn claim(spans: &mut Spans) {
    let text = spans.text;
    PRIVATE_KEY.find_iter(text).for_each(|key| spans.claim(key.range()));
    let mut public_addresses = Vec::new();
    for address in ADDRESS.captures_iter(text) {
        let whole = address.get_match();
        if address.get(1).is_none() && INTERNAL.is_match(whole.as_str()) {
            spans.claim(whole.range());
        } else {
            public_addresses.push(whole.range());
        }
    }
    PLACEHOLDER.find_iter(text).for_each(|placeholder| spans.set_aside(placeholder.range()));
    for key in KNOWN_KEY.find_iter(text) {
        if key.as_str().contains(char::is_numeric) || is_jumbled(key.as_str()) {
            spans.claim(key.range());
        }
    }
    claim_announced(spans);
    for token in LONG_TOKEN.find_iter(text) {
        let is_random = is_jumbled(token.as_str()) && token.as_str().contains(char::is_numeric);
        if is_random
            && !overlaps(&public_addresses, &token.range())
            && !is_meant_for_all(text, token.start())
        {
            spans.claim(token.range());
        }
    }
}

fn claim_announced(spans: &mut Spans) {
    let text = spans.text;
    for announcer in ANNOUNCER.captures_iter(text) {
        let (word, takes_any_value) = (announcer.get_match(), announcer.get(1).is_some());
        let after = &text[word.end()..text.floor_char_boundary(word.end() + 3 * CONTEXT_BYTES)];
        let phrase = FIELD.captures(after).and_then(|field| field.get(1)).filter(|phrase| {
            takes_any_value
                && phrase.as_str().split(' ').filter(|word| is_description(word)).count() < 2
        });
        if let Some(phrase) = phrase {
            spans.claim(word.end() + phrase.start()..word.end() + phrase.end());
        }
        let Some(announced) = ANNOUNCED.captures(after) else { continue };
        let (link, quoted) = (announced.get(1), announced.get(2));
        let Some(written) = quoted.or(announced.get(3)) else { continue };
        let value = match quoted {
            Some(_) => written.as_str().trim(),
            None => written.as_str().trim_end_matches(['.', ':', '?', '*']),
        };
        let end = written.start() + value.len();
        // "The password is swordfish." names one; "the password is wrong, so ..." does not.
        let ends_statement =
            after[end..].is_empty() || after[end..].starts_with(['.', ',', ';', '\n', '。']);
        let is_named = takes_any_value
            && (quoted.is_some()
                || link.is_some() && (ends_statement || value.starts_with(char::is_uppercase)))
            && !is_description(value);
        let before = &text[text.floor_char_boundary(word.start().saturating_sub(12))..word.start()];
        if (is_named || is_like_a_code(value))
            && written.as_str().starts_with(value)
            && !NOT_SECRET_BEFORE.is_match(before)
            && !is_meant_for_all(text, word.start())
        {
            spans.claim(word.end() + written.start()..word.end() + end);
        }
    }
}

/// What is said about a password, as opposed to the password.
pub(super) fn is_description(value: &str) -> bool {
    const STATES: [&str; 18] = [
        "wrong",
        "correct",
        "incorrect",
        "invalid",
        "valid",
        "lost",
        "forgotten",
        "reset",
        "weak",
        "string",
        "missing",
        "unknown",
        "unclear",
        "unavailable",
        "optional",
        "empty",
        "right",
        "mandatory",
    ];
    let is_participle = value.ends_with("ed") && value.chars().all(char::is_lowercase);
    PLAIN.has(value) || STATES.contains(&value) || is_participle || value.contains("://")
}

fn is_like_a_code(value: &str) -> bool {
    let digits = value.chars().filter(char::is_ascii_digit).count();
    let is_shouted = value.contains(char::is_uppercase) && !value.contains(char::is_lowercase);
    // "24-hour" and "2nd" describe a code.
    let is_measure = value.starts_with(char::is_numeric)
        && value
            .trim_start_matches(char::is_numeric)
            .chars()
            .all(|c| c.is_lowercase() || "-%".contains(c))
        && digits < value.len();
    let is_token = value.len() >= 4 && !value.contains([' ', '$', '€']) && !value.contains("://");
    is_token && !is_measure && (digits > 0 || is_shouted && value.len() >= 5 && !PLAIN.has(value))
}

fn is_meant_for_all(text: &str, at: usize) -> bool {
    let before = &text[text.floor_char_boundary(at.saturating_sub(CONTEXT_BYTES))..at];
    let after = &text[at..text.floor_char_boundary(at + CONTEXT_BYTES)];
    let before = before.replace("e.g. ", "e.g ").replace(". ", "\n");
    let after = after.replace(". ", "\n");
    let sentence = before.rsplit('\n').take(1).chain(after.split('\n').take(1));
    NOT_SECRET_NEARBY.is_match(&sentence.collect::<String>())
}
