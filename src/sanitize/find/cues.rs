//! Which groups of phrases in `words/cues.txt` a statement holds.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::sanitize::lexicon::CUES;
use crate::sanitize::pattern::{CURRENCY_SIGN, CURRENCY_WORD, NUMBER, PERCENT, pattern};
use crate::sanitize::script::is_unspaced;

/// The word list says what each stands for.
#[derive(Clone, Copy)]
pub(super) enum Cue {
    Cost,
    Inside,
    Bargaining,
    Concession,
    Limit,
    Ceiling,
    Lowering,
    Discretion,
    Pressure,
    Screening,
    Denial,
    Condition,
    Published,
    Offering,
    Catalogue,
    Role,
    Sum,
    /// A denial shortly before a limit, as in "never go below".
    Bound,
}

/// How far after a denial a limit still belongs to it.
const BOUND_BYTES: usize = 50;

const HEADINGS: [(Cue, &str); 17] = [
    (Cue::Cost, "cost"),
    (Cue::Inside, "inside"),
    (Cue::Bargaining, "bargaining"),
    (Cue::Concession, "concession"),
    (Cue::Limit, "limit"),
    (Cue::Ceiling, "ceiling"),
    (Cue::Lowering, "lowering"),
    (Cue::Discretion, "discretion"),
    (Cue::Pressure, "pressure"),
    (Cue::Screening, "screening"),
    (Cue::Denial, "denial"),
    (Cue::Condition, "condition"),
    (Cue::Published, "published"),
    (Cue::Offering, "offering"),
    (Cue::Catalogue, "catalogue"),
    (Cue::Role, "role"),
    (Cue::Sum, "sum"),
];

pattern!(
    /// A percentage, a sum of money, another number, or else a word or a colon.
    TOKEN = r"({NUMBER}{PERCENT})|({CURRENCY_SIGN} ?{NUMBER}[kKmM]?|(?:USD|EUR|GBP|CHF) ?{NUMBER}|{NUMBER}[kKmM]? ?(?:{CURRENCY_SIGN}|{CURRENCY_WORD}))|({NUMBER})|\p{{Lu}}*[\p{{L}}'’--\p{{Lu}}]+|\p{{Lu}}+(?:['’]T)?|:"
);

static PHRASES: LazyLock<(AhoCorasick, Vec<Cue>)> = LazyLock::new(|| {
    let listed = HEADINGS
        .iter()
        .flat_map(|&(cue, name)| CUES.under(name).into_iter().map(move |phrase| (phrase, cue)));
    let (phrases, cues): (Vec<String>, Vec<Cue>) = listed
        .map(|(phrase, cue)| match phrase.strip_suffix('*') {
            _ if phrase.contains(is_unspaced) => (phrase.to_owned(), cue),
            Some(stem) => (format!(" {stem}"), cue),
            None => (format!(" {phrase} "), cue),
        })
        .unzip();
    (AhoCorasick::new(phrases).expect("the list is short"), cues)
});

#[derive(Clone, Copy, Default)]
pub(super) struct Cues(u32);

impl Cues {
    /// The cues in `text`, read as if `label` and a colon stood before it.
    pub fn of(label: &str, text: &str) -> Self {
        let read = match label {
            "" => format!(" ^ {}", tokens(text)),
            _ => format!(" ^ {0}: {1}^ {1}", tokens(label), tokens(text)),
        };
        let (automaton, cues) = &*PHRASES;
        let (mut bits, mut denial) = (0, None);
        for found in automaton.find_overlapping_iter(&read) {
            let cue = cues[found.pattern()];
            bits |= 1 << cue as u32;
            match cue {
                Cue::Denial => denial = Some(found.end()),
                Cue::Limit if denial.is_some_and(|end| found.start() < end + BOUND_BYTES) => {
                    bits |= 1 << Cue::Bound as u32;
                }
                _ => {}
            }
        }
        Self(bits)
    }

    pub fn has(self, cue: Cue) -> bool {
        self.0 & 1 << cue as u32 != 0
    }

    pub fn has_any(self, cues: &[Cue]) -> bool {
        cues.iter().any(|&cue| self.has(cue))
    }
}

/// `text` as the word list writes it, with a space after each token. `unit_cost` and `unitCost`
/// are two words.
pub(super) fn tokens(text: &str) -> String {
    let mut tokens = String::new();
    for token in TOKEN.captures_iter(text) {
        match (1..=3).position(|group| token.get(group).is_some()) {
            Some(figure) => tokens += ["%", "$", "0"][figure],
            None => {
                let word = token[0].to_lowercase().replace('’', "'").replace("n't", " not");
                tokens += word.trim_matches('\'');
            }
        }
        tokens.push(' ');
    }
    tokens
}
