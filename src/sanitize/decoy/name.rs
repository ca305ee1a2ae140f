//! Stand-ins for the names of companies, people and places.

use fastrand::Rng;
use regex::Captures;

use super::setting::{Role, is_trade};
use super::word::{peer, pick};
use crate::sanitize::lexicon::{FILLERS, PEOPLE, PLACES, PLAIN, TERMS};
use crate::sanitize::pattern::pattern;
use crate::sanitize::script::in_case_of;

pattern!(WORD = r"\p{{L}}+(?:['’]\p{{Lu}}\p{{L}}+)?");
pattern!(CAMEL_CASE = r"^\p{{Lu}}\p{{Ll}}{{3,}}\p{{Lu}}\p{{L}}+$");
pattern!(IN_LATIN_LETTERS = r"^[\p{{Latin}} .&'’-]+$");

/// Another name of the same role. None where the role says nothing, or we have no such names.
pub(super) fn for_role(secret: &str, role: Role, rng: &mut Rng) -> Option<String> {
    let is_initials = secret.len() <= 4 && !secret.contains(char::is_lowercase);
    if !IN_LATIN_LETTERS.is_match(secret) || is_initials {
        return None;
    }
    match role {
        Role::Company => Some(company(secret, rng)),
        Role::Person => Some(person(secret, rng)),
        Role::Place if !PLACES.has(secret) => {
            Some(in_case_of(secret, pick(&PLACES.under("cities"), rng)))
        }
        // Words run together, as in "DocuForge", are a brand's.
        Role::Unknown if CAMEL_CASE.is_match(secret) && !TERMS.has(secret) => {
            Some(company(secret, rng))
        }
        _ => None,
    }
}

/// "Velox Parts Ltd" keeps "Parts Ltd".
fn company(secret: &str, rng: &mut Rng) -> String {
    let mut count = 0;
    let swap = |word: &Captures| {
        let old = &word[0];
        if count > 0 && is_trade(old) || PLAIN.has_under("English", old) {
            return old.to_owned();
        }
        count += 1;
        if count > 1 {
            return in_case_of(old, pick(&FILLERS.under("trades of any"), rng));
        }
        let opening = pick(&FILLERS.under("company openings"), rng);
        let ending = pick(&FILLERS.under("company endings"), rng);
        let is_camel_case = old.chars().skip(1).any(char::is_uppercase);
        let ending = in_case_of(if is_camel_case { "Aa" } else { "a" }, ending);
        in_case_of(old, &format!("{opening}{ending}"))
    };
    WORD.replace_all(secret, swap).into_owned()
}

/// The last word of a name is the family's, unless it is listed as a given name.
fn person(secret: &str, rng: &mut Rng) -> String {
    let swap = |word: &Captures| {
        let (old, is_last) = (&word[0], word.get_match().end() == secret.len());
        if PLAIN.has(old) || old.starts_with(char::is_lowercase) && secret != old {
            return old.to_owned();
        }
        let listed = PEOPLE.has(old).then(|| peer(old, rng)).flatten();
        let names = PEOPLE.under(if is_last { "family" } else { "given" });
        listed.unwrap_or_else(|| in_case_of(old, pick(&names, rng)))
    };
    WORD.replace_all(secret, swap).into_owned()
}
