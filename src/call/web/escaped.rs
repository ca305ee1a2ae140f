//! Finds a value in text where any of its characters may be escaped, as in JSON, a URL or HTML.
//! Encoders disagree on which characters need it, so no list of whole forms would do.

/// `text` with `mark` in each place where `value` stands, or None if it stands nowhere.
pub(super) fn replace(text: &str, value: &str, mark: &str) -> Option<String> {
    let first = value.chars().next()?;
    let (mut replaced, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices([first, '\\', '%', '&']) {
        let rest = || value.chars().try_fold(&text[start..], after);
        if let Some(rest) = (start >= done).then(rest).flatten() {
            replaced.extend([&text[done..start], mark]);
            done = text.len() - rest.len();
        }
    }
    // A value may itself hold what looks like an escape.
    let replaced =
        if done == 0 { text.into() } else { std::borrow::Cow::from(replaced + &text[done..]) };
    (done > 0 || replaced.contains(value)).then(|| replaced.replace(value, mark))
}

/// What follows `wanted` at the start of `text`.
fn after(text: &str, wanted: char) -> Option<&str> {
    after_escape(text, wanted).or_else(|| text.strip_prefix(wanted))
}

fn after_escape(text: &str, wanted: char) -> Option<&str> {
    let is_wanted = |digits: &str, radix| u32::from_str_radix(digits, radix) == Ok(wanted.into());
    let hex = |text, length| {
        str::split_at_checked(text, length).filter(|it| is_wanted(it.0, 16)).map(|it| it.1)
    };
    match text.as_bytes().first()? {
        b'\\' if wanted == '\\' => text.strip_prefix("\\\\"),
        b'\\' => {
            // JSON inside a JSON string doubles each backslash.
            let code = text.trim_start_matches('\\');
            let number = |letter, length| hex(code.strip_prefix(letter)?, length);
            let itself = code.strip_prefix(wanted).filter(|_| wanted.is_ascii_punctuation());
            number('u', 4).or_else(|| number('x', 2)).or(itself)
        }
        b'%' => hex(&text[1..], 2),
        b'&' => {
            let end = text.bytes().take(10).position(|byte| byte == b';')?;
            let is_it = match (&text[1..end], wanted) {
                ("amp", '&') | ("lt", '<') | ("gt", '>') | ("quot", '"') => true,
                (name, _) => match name.strip_prefix("#x") {
                    Some(digits) => is_wanted(digits, 16),
                    None => name.strip_prefix('#').is_some_and(|digits| is_wanted(digits, 10)),
                },
            };
            is_it.then(|| &text[end + 1..])
        }
        _ => None,
    }
}
