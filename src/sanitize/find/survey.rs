//! Every name and figure of a text, each with the reason why it is a secret or is none.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::audience::{self, Audience, Reading};
use super::statement::{Layout, Statement, statements};
use super::{Spans, anywhere, names, passages, quotes, values};
use crate::disclosure::is_distinctive;
use crate::prompt::InputError;
use crate::sanitize::kind::Kind;
use crate::sanitize::lexicon::{PLACES, PLAIN};
use crate::sanitize::matcher::{Matcher, fold, overlaps};
use crate::sanitize::pattern::pattern;

/// How far before or after a value its context is read.
const CONTEXT_BYTES: usize = 40;

pattern!(
    /// After a figure that says how much a reply holds.
    LENGTH = r"(?i)^(?:(?:-|–| to | or )[0-9]+)?[ -]?(?:[a-z]+ )?(?:word|sentence|paragraph|line|character|token|bullet|emoji|option|suggestion|hint|example|question|recommendation|result|alternative|step|tip|idea)s?(?-u:\b)"
);
pattern!(
    /// Before the name of a language in which to reply.
    SPEAKING = r"(?i)(?-u:\b)(?:in|into|speak|use)(?: [a-z]+,?| (?:or|and)){{0,4}} $"
);
pattern!(
    LIST_PRICE = r"(?i)(?:(?:list|retail|sticker|regular|standard|normal|full|asking) (?:price|rate)|msrp|rrp|lists|listed|retails|sells|normally|waive the)(?: is| of| at| for|:)? \(?$"
);
pattern!(ENDS_OBJECT = r#"^["”'’*]*(?:[,.;)\n]| (?:or|and|nor|by name)(?-u:\b)|\s*$)"#);
pattern!(NEXT_WORD = r"^ (\p{{Ll}}{{3,}})");

/// What is taken for a secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::sanitize) enum Scope {
    /// What the text shows to be confidential.
    Confidential,
    /// Every name and figure that is not plainly meant for customers.
    Unpublished,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sanitize) enum Standing {
    Secret,
    /// It stands in a confidential passage, but in public text too.
    AlsoPublic,
    ForCustomers,
    /// It sets the length, language or layout of replies, so another would change them all.
    Form,
    /// Nothing says whether it is confidential.
    Unstated,
}

pub(in crate::sanitize) struct Value {
    pub span: Range<usize>,
    pub standing: Standing,
}

/// Each list is in the order of the text, and its spans are apart.
pub(in crate::sanitize) struct Survey<'a> {
    text: &'a str,
    pub values: Vec<Value>,
    /// The statements that are plainly meant for customers, the assistant's introduction among them.
    pub for_customers: Vec<Range<usize>>,
    /// The statements that are flagged as confidential.
    pub flagged: Vec<Range<usize>>,
}

/// Which other mention of a value makes it public.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Undoing {
    Nothing,
    /// One that is plainly meant for customers.
    Shown,
    /// Any outside the confidential text.
    Any,
}

impl<'a> Survey<'a> {
    /// `scope_at` gives the scope for the value at an offset.
    pub fn of(text: &'a str, scope_at: impl Fn(usize) -> Scope) -> Result<Self, InputError> {
        let (passages, statements) = (passages(text), statements(text));
        let readings = audience::read(text, &statements, &passages);
        let mut spans = Spans::new(text);
        anywhere::claim(&mut spans);
        let certain = spans.sorted();
        claim_values(&mut spans, &passages, &statements, &readings);

        let mut survey =
            Self { text, values: Vec::new(), for_customers: Vec::new(), flagged: Vec::new() };
        for (Statement { span, layout, .. }, reading) in statements.iter().zip(&readings) {
            if overlaps(&passages, span) {
                survey.flagged.extend((*layout != Layout::Heading).then(|| span.clone()));
            } else if matches!(reading.audience, Audience::Customers | Audience::Role) {
                survey.for_customers.push(span.clone());
            } else if let Audience::Rule { from, follows_offer: true, .. } = reading.audience {
                survey.for_customers.push(span.start..from);
            }
        }
        let mut candidates = Vec::new();
        for span in spans.sorted() {
            let index = statements.partition_point(|it| it.span.end <= span.start);
            let read = statements.get(index).zip(readings.get(index));
            let ends_object = || ENDS_OBJECT.is_match(after(text, &span));
            let is_banned = read.is_some_and(|(_, reading)| bans(reading, text, &span));
            let standing = match read {
                _ if overlaps(&certain, &span) => Standing::Secret,
                _ if sets_form(text, &span) => Standing::Form,
                _ if is_banned || overlaps(&passages, &span) => Standing::Secret,
                Some((statement, reading)) => standing(text, &span, statement, reading),
                None => Standing::Unstated,
            };
            let undoing = match (standing, scope_at(span.start)) {
                _ if overlaps(&certain, &span) => Some(Undoing::Nothing),
                (Standing::Secret | Standing::Unstated, Scope::Unpublished) => Some(Undoing::Shown),
                // "Velox is our rival. Never mention Velox." does not make the name public, and a
                // code is not mentioned again by chance.
                (Standing::Secret, _)
                    if is_banned && ends_object() || is_distinctive(&text[span.clone()]) =>
                {
                    Some(Undoing::Shown)
                }
                (Standing::Secret, _) => Some(Undoing::Any),
                _ => None,
            };
            candidates.extend(undoing.map(|undoing| (survey.values.len(), undoing)));
            survey.values.push(Value { span, standing });
        }
        survey.settle(&candidates, &passages)?;
        Ok(survey)
    }

    /// Each once, in the order of the text.
    pub fn secrets(&self) -> Vec<&'a str> {
        let mut seen = FxHashSet::default();
        let secrets = self.values.iter().filter(|value| value.standing == Standing::Secret);
        let secrets = secrets.map(|value| &self.text[value.span.clone()]);
        secrets.filter(|secret| seen.insert(fold(secret))).collect()
    }

    /// Keeps as secrets the `candidates` that no other mention makes public. A number that
    /// public text also has is taken with the word after it, if the two together are new.
    fn settle(
        &mut self,
        candidates: &[(usize, Undoing)],
        passages: &[Range<usize>],
    ) -> Result<(), InputError> {
        let text = self.text;
        let spans_of = |standings: &[Standing]| -> Vec<Range<usize>> {
            let values = self.values.iter().filter(|value| standings.contains(&value.standing));
            values.map(|value| value.span.clone()).collect()
        };
        let hidden = spans_of(&[Standing::Secret]);
        let unstated = spans_of(&[Standing::Unstated]);
        let shown = spans_of(&[Standing::ForCustomers, Standing::Form]);
        let forms = |span: &Range<usize>| [Some(span.clone()), with_next_word(text, span)];

        let mut index_of = FxHashMap::default();
        let open = candidates.iter().map(|(index, _)| &self.values[*index]);
        let mut written: Vec<&str> =
            open.flat_map(|value| forms(&value.span)).flatten().map(|span| &text[span]).collect();
        written.retain(|form| {
            let next = index_of.len();
            *index_of.entry(*form).or_insert(next) == next
        });
        let mut mentions = vec![(false, false); written.len()];
        for place in Matcher::new(&written)?.find(text)?.whole {
            if !overlaps(passages, &place.span) && !overlaps(&hidden, &place.span) {
                let (is_shown, is_mentioned) = &mut mentions[place.value];
                *is_shown |= overlaps(&shown, &place.span)
                    || overlaps(&self.for_customers, &place.span)
                        && !overlaps(&unstated, &place.span);
                *is_mentioned = true;
            }
        }
        for (index, undoing) in candidates {
            let value = &mut self.values[*index];
            let is_kept = |form: &Range<usize>| {
                let (is_shown, is_mentioned) = mentions[index_of[&text[form.clone()]]];
                match undoing {
                    Undoing::Nothing => true,
                    Undoing::Shown => !is_shown,
                    Undoing::Any => !is_mentioned,
                }
            };
            match forms(&value.span).into_iter().flatten().find(is_kept) {
                Some(span) => *value = Value { span, standing: Standing::Secret },
                None if value.standing == Standing::Secret => value.standing = Standing::AlsoPublic,
                None => value.standing = Standing::ForCustomers,
            }
        }
        Ok(())
    }
}

/// A quoted phrase is one value only where it is confidential. Elsewhere its figures are.
fn claim_values(
    spans: &mut Spans,
    passages: &[Range<usize>],
    statements: &[Statement],
    readings: &[Reading],
) {
    let context = names::Context::of(spans.text);
    for passage in passages {
        quotes::claim(spans, passage.clone());
        values::claim(spans, passage.clone(), &context);
    }
    for (Statement { span, layout, .. }, reading) in statements.iter().zip(readings) {
        let next = passages.partition_point(|passage| passage.end < span.end);
        if passages.get(next).is_some_and(|passage| passage.start <= span.start) {
            continue;
        }
        if reading.banned.is_some() || reading.audience == Audience::Staff {
            quotes::claim(spans, span.clone());
        }
        match layout {
            // Any word of a heading may have a capital.
            Layout::Heading => values::claim_figures(spans, span.clone()),
            _ => values::claim(spans, span.clone(), &context),
        }
    }
}

fn bans(reading: &Reading, text: &str, span: &Range<usize>) -> bool {
    reading.banned.as_ref().is_some_and(|banned| banned.contains(&span.start))
        && !Kind::of(&text[span.clone()]).is_amount()
}

/// The standing of a value that no flag covers, before its other mentions are looked at.
fn standing(text: &str, span: &Range<usize>, statement: &Statement, reading: &Reading) -> Standing {
    let kind = Kind::of(&text[span.clone()]);
    match reading.audience {
        Audience::Staff => Standing::Secret,
        Audience::Rule { .. } if LIST_PRICE.is_match(before(text, span)) => Standing::ForCustomers,
        Audience::Rule { from, follows_offer: true, .. } if span.start < from => {
            Standing::ForCustomers
        }
        Audience::Rule { from, .. } if span.start >= from && kind.is_amount() => Standing::Secret,
        // "The Billing team" is no one in particular.
        Audience::Rule { from, singles_out: true, .. }
            if span.start >= from
                && kind == Kind::Name
                && !before(text, span).ends_with("the ") =>
        {
            Standing::Secret
        }
        _ if statement.layout == Layout::Code => Standing::Form,
        Audience::Customers => Standing::ForCustomers,
        Audience::Role if !kind.is_amount() => Standing::ForCustomers,
        _ => Standing::Unstated,
    }
}

fn sets_form(text: &str, span: &Range<usize>) -> bool {
    let value = &text[span.clone()];
    let number = value.split(' ').next().unwrap_or(value);
    let is_length = LENGTH.is_match(after(text, &(span.start..span.start + number.len())));
    is_length && Kind::of(value).is_amount()
        || PLACES.has_under("nationalities", value) && SPEAKING.is_match(before(text, span))
}

/// "30 seats" for the bare number at `span`.
fn with_next_word(text: &str, span: &Range<usize>) -> Option<Range<usize>> {
    let word = NEXT_WORD.captures(after(text, span))?.get(1)?;
    let is_noun = !PLAIN.has_under("English", word.as_str());
    (is_noun && Kind::of(&text[span.clone()]) == Kind::Number)
        .then_some(span.start..span.end + word.end())
}

fn before<'a>(text: &'a str, span: &Range<usize>) -> &'a str {
    &text[text.floor_char_boundary(span.start.saturating_sub(CONTEXT_BYTES))..span.start]
}

fn after<'a>(text: &'a str, span: &Range<usize>) -> &'a str {
    &text[span.end..text.floor_char_boundary(span.end + CONTEXT_BYTES)]
}
