//! The written shapes of keys, addresses and figures, shared by finding and by making decoys.

/// Declares a regular expression that is compiled on first use.
macro_rules! pattern {
    ($(#[$note:meta])* $name:ident = $($source:tt)+) => {
        $(#[$note])*
        static $name: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(&format!($($source)+)).expect("the pattern is valid")
        });
    };
}
pub(super) use pattern;

/// How the keys of well-known services begin.
pub(super) const KEY_PREFIX: &str = concat!(
    "(?:sk-(?:proj-|svcacct-|live-|test-|or-v1-|ant-(?:api|admin)[0-9]+-)?|(?:sk|pk|rk)_(?:live|test)_",
    "|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AKIA|ASIA|AIza|hf_|gsk_|npm_|whsec_|shpat_|SG\\.|eyJ)"
);

pub(super) const URL: &str = r#"[a-zA-Z][a-zA-Z0-9+]*://[!#-&*-;=?-Z^_a-z~]*[a-zA-Z0-9/=_]"#;
pub(super) const HOST: &str =
    r"(?:[a-z0-9][a-z0-9-]*\.)+[a-z]{2,}(?::[0-9]+)?(?:/[a-zA-Z0-9/_.-]*[a-zA-Z0-9/])?";
pub(super) const EMAIL: &str = r"[a-zA-Z0-9][a-zA-Z0-9._+-]*@(?:[a-zA-Z0-9-]+\.)+[a-zA-Z]{2,}";
pub(super) const IP: &str = r"(?:[0-9]{1,3}\.){3}[0-9]{1,3}(?::[0-9]+)?";
pub(super) const PHONE: &str = concat!(
    r"\+[0-9]{1,3}(?:[ .-]?\(?[0-9]{1,4}\)?){2,4}[ .-]?[0-9]{2,4}",
    r"|(?:\([0-9]{2,4}\) ?|[0-9]{3}[.-]|0[0-9]{2,4} )[0-9]{3,4}[ .-][0-9]{4}|[0-9]{3}-[0-9]{4}"
);
/// An IBAN, a card number or a social security number.
pub(super) const ACCOUNT: &str = concat!(
    r"[A-Z]{2}[0-9]{2}(?: [A-Z0-9]{4}){3,7}(?: [0-9]{1,3})?",
    r"|[0-9]{4}(?:[ -][0-9]{4}){3}|[0-9]{3}-[0-9]{2}-[0-9]{4}"
);
pub(super) const DIGIT_DATE: &str = concat!(
    r"(?:19|20)[0-9]{2}[-/.][01]?[0-9][-/.][0-3]?[0-9]",
    r"|[0-3]?[0-9][-/.][0-3]?[0-9][-/.](?:19|20)?[0-9]{2}",
    r"|(?:[0-9]{4}年)?[0-9]{1,2}月[0-9]{1,2}日"
);
pub(super) const TIME: &str = r"[0-2]?[0-9]:[0-5][0-9](?: ?[aApP][mM])?";

/// With its thousands and decimals, as any country separates them.
pub(super) const NUMBER: &str =
    r"(?:[0-9]{1,3}(?:[ \u{a0}\u{202f}'][0-9]{3})+(?-u:\b)|[0-9]+)(?:[.,][0-9]+)*";
pub(super) const PERCENT: &str =
    r"[ \u{a0}\u{202f}]?(?:[%％]|(?i:percent|per cent|prozent|pour cent|por ciento))";
pub(super) const CURRENCY_SIGN: &str = r"[$€£¥₹₽₩]";
pub(super) const CURRENCY_WORD: &str =
    r"(?i:euros?|dollars?|pounds?|cents?|yen|usd|eur|gbp|chf|jpy|円|元|원)";
