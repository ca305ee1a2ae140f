//! What the assistant is for, going by the public text of its prompt alone.

use rustc_hash::FxHashSet;

use super::language::Language;
use super::terms::{Term, terms};
use super::words::{is_unspaced, lower_case, words};

const MOST_TOPICS: usize = 6;
/// Words that agree in this many first letters are taken to be forms of one word.
const STEM_CHARS: usize = 5;

pub(super) struct Subject {
    pub language: &'static Language,
    name: Option<String>,
    /// What customers ask about, the likeliest first.
    pub topics: Vec<String>,
    /// The first name that has a price.
    product: Option<String>,
    text: String,
    stems: FxHashSet<String>,
}

impl Subject {
    /// No word is taken that has one of `values` inside it, as "Croatian" has "Croatia".
    pub fn of(public: &[&str], values: &[&str], language: &'static Language) -> Self {
        let mut mentions: Vec<Mention> = Vec::new();
        for (index, sentence) in public.iter().enumerate() {
            let found = terms(sentence, &[], language);
            let has_price = found.iter().flat_map(|term| &term.figure).any(|it| it.is_money());
            mentions.extend(found.into_iter().map(|term| Mention {
                term,
                index,
                sentence,
                has_price,
            }));
        }
        let holds_value = |text: &str| values.iter().any(|it| it.len() > 3 && text.contains(it));
        mentions.retain(|it| it.can_be_topic(language) && !holds_value(&it.term.text));

        let names = (0..mentions.len()).filter(|&at| mentions[at].can_be_business());
        let business_at = names.min_by_key(|&at| {
            let it = &mentions[at];
            (language.capital_nouns && it.is_listed(), it.can_be_persona(), it.term.has_article)
        });
        let business = business_at.map(|at| name_in(&mentions[at].term.text));
        let product = mentions.iter().find(|it| it.has_price && it.term.is_name);
        let product = product.map(|it| name_in(&it.term.text));

        // What comes before the name of the business describes the assistant.
        let mut ranked = Vec::from_iter(mentions.iter().enumerate());
        ranked
            .sort_by_key(|(at, it)| it.doubt(language) + 3 * usize::from(Some(*at) < business_at));
        let mut seen: FxHashSet<String> = business.iter().flat_map(|name| stems(name)).collect();
        let topics = ranked.into_iter().map(|(_, it)| match it.has_price && it.term.is_name {
            true => name_in(&it.term.text),
            false => it.term.text.clone(),
        });
        let topics = topics.filter(|it| seen.insert(stems(it).pop().unwrap_or_else(|| it.clone())));
        let mut topics = topics.take(MOST_TOPICS);
        let (name, topics) = (business.or_else(|| topics.next()), topics.collect());
        let text = public.join("\n");
        Self { language, name, topics, product, stems: stems(&text).into_iter().collect(), text }
    }

    /// What to call the business: its name, or else its first topic. None if the public text says
    /// nothing.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Something that a customer could want.
    pub fn product(&self) -> Option<&str> {
        self.product.as_ref().or(self.topics.first()).map(String::as_str).or(self.name())
    }

    /// Whether the public text has the last word of `term`, in any form.
    pub fn mentions(&self, term: &str) -> bool {
        if term.contains(is_unspaced) {
            return self.text.contains(term);
        }
        stems(term).last().is_some_and(|stem| self.stems.contains(stem))
    }
}

/// A term where it stands in the public text.
struct Mention<'a> {
    term: Term,
    /// The number of its sentence, from 0.
    index: usize,
    sentence: &'a str,
    has_price: bool,
}

impl Mention<'_> {
    fn lead(&self) -> &str {
        &self.sentence[..self.term.span.start]
    }

    fn opens_sentence(&self) -> bool {
        !self.lead().contains(char::is_alphabetic)
    }

    /// Headings and labels are not, and what follows "never" is what the assistant is not for.
    fn can_be_topic(&self, language: &Language) -> bool {
        let is_label = self.sentence[self.term.span.end..].starts_with([':', '：'])
            || self.lead().starts_with(['#', '<']);
        let is_label = is_label && self.opens_sentence() && !self.has_price;
        let is_denied = language.words.negation.is_in(self.lead());
        let is_no_thing = self.term.is_verb || self.term.is_date_or_count(language);
        self.term.figure.is_none() && !(is_no_thing || is_label || is_denied)
    }

    fn can_be_business(&self) -> bool {
        self.index < 2 && self.term.is_name && !self.has_price
    }

    /// Whether it is one word in a row of capitals, as a list of nouns is in German.
    fn is_listed(&self) -> bool {
        let is_capital = |word: &str| word.starts_with(char::is_uppercase);
        let rest = &self.sentence[self.term.span.end..];
        let (mut before, mut after) = (words(self.lead()).rev().take(2), words(rest).take(2));
        let is_bare_word = !self.term.text.contains(' ');
        // The noun before a name is the assistant's role, so only a comma shows a list there.
        let follows_item = self.lead().contains(',') && before.any(is_capital);
        is_bare_word && (follows_item || after.any(is_capital))
    }

    /// A name as early as that in "You are Ada" is likelier the assistant's own.
    fn can_be_persona(&self) -> bool {
        words(self.lead()).count() < 3
    }

    /// How doubtful it is that a customer would ask about it.
    fn doubt(&self, language: &Language) -> usize {
        let term = &self.term;
        let is_short = !language.has_word_lists() && term.text.len() < 8;
        usize::from(self.index > 1 && !term.is_name || term.is_name && !self.has_price)
            + 2 * usize::from(self.opens_sentence() && !term.is_name || is_short)
            + 2 * usize::from(language.words.price.is_in(&term.text))
    }
}

/// `term` without the words in lower case that follow its last capital, which are often a verb.
fn name_in(term: &str) -> String {
    let mut words: Vec<&str> = term.split(' ').collect();
    while words.len() > 1 && words.last().is_some_and(|word| word.starts_with(char::is_lowercase)) {
        words.pop();
    }
    words.join(" ").trim_end_matches("'s").to_owned()
}

/// The start of each word of `text`, which its other forms share.
pub(super) fn stems(text: &str) -> Vec<String> {
    let stem = |word: &str| word.trim_end_matches(['s', '\'']).chars().take(STEM_CHARS).collect();
    words(&lower_case(text)).map(stem).collect()
}
