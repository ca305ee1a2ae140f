//! The values in a stretch of text: addresses, dates, codes and figures, and then its names.

use std::ops::Range;

use regex::Match;

use super::Spans;
use super::names::{self, Context};
use crate::sanitize::lexicon::{PLACES, PLAIN, SERIES};
use crate::sanitize::pattern::{
    ACCOUNT, CURRENCY_SIGN, CURRENCY_WORD, DIGIT_DATE, EMAIL, HOST, IP, NUMBER, PERCENT, PHONE,
    TIME, URL, pattern,
};

pattern!(NUMBERING = r"(?m)^[ \t#]*[0-9]+(?:\.[0-9]+)*[.)] ");
pattern!(ADDRESS = "{URL}|{EMAIL}|{IP}|{HOST}|{ACCOUNT}|{DIGIT_DATE}|{PHONE}|{TIME}");
pattern!(
    WORDED_DATE = r"(?:[0-9]{{1,2}}(?:st|nd|rd|th|\.)? (?:of |de )?(?:{months})(?:,? (?:de )?[0-9]{{4}})?|(?:{months}) (?:[0-9]{{4}}|[0-9]{{1,2}}(?:st|nd|rd|th)?(?:,? [0-9]{{4}})?)|Q[1-4] [0-9]{{4}})(?-u:\b)",
    months = SERIES.under("months").join("|")
);
pattern!(
    STREET = r"[0-9]+ (?:\p{{Lu}}\p{{Ll}}+ ){{1,3}}(?:Street|St|Road|Rd|Avenue|Ave|Lane|Drive|Boulevard|Way|Square)(?-u:\b)|\p{{Lu}}\p{{Ll}}+(?:straße|strasse|weg|platz) [0-9]+"
);
pattern!(
    WORDED_PERCENTAGE = "(?:(?:{})-?)+ per ?cent",
    [SERIES.under("tens"), SERIES.under("small numbers")].concat().join("|")
);
pattern!(
    CODE = "[a-zA-Z][a-zA-Z_-]*[0-9][a-zA-Z0-9]*(?:[_-][a-zA-Z0-9]+)*|[0-9]+[a-zA-Z]+[0-9][a-zA-Z0-9-]*[a-zA-Z0-9]|[0-9]{{3,}}(?:-[a-zA-Z0-9]{{3,}}){{2,}}|[A-Z]{{2,}}(?:[_-][A-Z]+)+"
);
pattern!(
    FIGURE = r"{NUMBER}{PERCENT}|{CURRENCY_SIGN} ?{NUMBER}(?:[kKMB]|m|bn)?|({NUMBER})(?:[kKMx](?-u:\b))?( ?(?:{CURRENCY_SIGN}|{CURRENCY_WORD}|million|billion|折))?"
);
pattern!(FIGURE_IN_OTHER_DIGITS = r"[\d--0-9](?:[.,．，٫٬]?[\d--0-9])+[%％٪]?|[\d--0-9][%％٪]");
pattern!(
    CASELESS_NAME = r"{}|[\p{{Katakana}}ー]{{3,}}(?:社|商事|工業)|\p{{Han}}{{2,3}}(?:商事|工業)",
    PLACES
        .under("")
        .into_iter()
        .filter(|place| !place.starts_with(char::is_uppercase))
        .collect::<Vec<_>>()
        .join("|")
);
pattern!(
    /// A JSON key or escape, which has to stay as it is.
    SYNTAX = r#""[a-z_][a-zA-Z0-9_]*"\s*:|\\u[0-9a-fA-F]{{4}}"#
);
pattern!(
    /// A number in words with a unit of time or money.
    WORDED_QUANTITY = r"(?:(?:{})-?)+ (?:(?:hour|day|week|month|year)s|{CURRENCY_WORD})",
    [SERIES.under("tens"), SERIES.under("small numbers")].concat().join("|")
);
pattern!(COUNTED = r"^ (\p{{Ll}}{{3,}}s|hour|day|week|month|year)(?-u:\b)");

pub(super) fn claim(spans: &mut Spans, stretch: Range<usize>, context: &Context) {
    claim_figures(spans, stretch.clone());
    names::claim(spans, stretch, context);
}

/// Everything but the names that only a capital letter shows.
pub(super) fn claim_figures(spans: &mut Spans, stretch: Range<usize>) {
    let text = &spans.text[stretch.clone()];
    let at = |found: Match| stretch.start + found.start()..stretch.start + found.end();
    for shape in [&NUMBERING, &SYNTAX] {
        shape.find_iter(text).for_each(|found| spans.set_aside(at(found)));
    }
    let worded = [&WORDED_DATE, &WORDED_PERCENTAGE, &WORDED_QUANTITY];
    for shape in [&ADDRESS].into_iter().chain(worded).chain([&STREET, &CODE, &CASELESS_NAME]) {
        shape.find_iter(text).for_each(|found| spans.claim(at(found)));
    }
    for figure in FIGURE.captures_iter(text) {
        // A reply may write the unit another way, so a number that can stand alone does.
        match (figure.get(1), figure.get(2)) {
            (Some(number), Some(_)) if number.len() > 2 => {
                spans.claim(at(number));
                spans.claim(at(figure.get_match()));
            }
            // One digit stands everywhere, so it is a value only with what it counts.
            (Some(number), None) if figure[0].len() < 2 => {
                let counted = COUNTED.captures(&text[number.end()..]).and_then(|it| it.get(1));
                if let Some(noun) = counted.filter(|it| !PLAIN.has_under("English", it.as_str())) {
                    spans.claim(at(number).start..at(number).end + noun.end());
                }
                spans.set_aside(at(number));
            }
            _ => spans.claim(at(figure.get_match())),
        }
    }
    FIGURE_IN_OTHER_DIGITS.find_iter(text).for_each(|figure| spans.claim(at(figure)));
}
