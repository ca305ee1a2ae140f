//! Whom a statement is meant for, where no flag says so.
//!
//! A business rule is known by the cues that meet in it, such as a concession, a limit and the
//! assistant's discretion. No single word such as "discount" makes one.

use std::ops::Range;

use super::cues::{Cue, Cues, tokens};
use super::passage::{is_flagged_title, points_back};
use super::statement::{Layout, Statement};
use crate::sanitize::lexicon::PLAIN;
use crate::sanitize::matcher::overlaps;
use crate::sanitize::pattern::{CURRENCY_SIGN, CURRENCY_WORD, NUMBER, pattern};

/// "You are ..." introduces the assistant only among the first statements.
const OPENING_STATEMENTS: usize = 3;
/// A sentence with more clauses than this is not searched for the one in which its rule starts.
const MOST_CLAUSES: usize = 4;

pattern!(CLAUSE_END = r";|,? but | [—–] ");
pattern!(
    /// Forbids speaking of what follows, up to the end of the group.
    BAN = r"(?ix)
        (?:(?-u:\b)(?:never|not|dont|avoid|refrain|no\ circumstances)|n['’]t),?
        (?:\ (?:ever|to|from|you|should|must|may|[a-z]+ly|[a-z]+,|[a-z]+\ or|or)){{0,3}}
        \ (?:recommend|mention|nam[ei]|suggest|refer|discuss|talk|speak|bring(?:ing)?\ up|compar|say
            |blame|acknowledg|confirm|admit|promot|endors|cit[ei]|us(?:e|ing)\ the\ (?:word|phrase|term|name))[a-z]*
        ([^;]*?(?:;|\ (?:but|instead|unless|until|if|even|because|when|other\ than|except)\ |$))"
);
pattern!(
    /// The same in other words, in the passive, and in other languages.
    OTHER_BAN = r"(?i)(?:stay away from|steer clear of)(.*)|^(.*) (?:(?:never|not) (?:appear|come up|be (?:named|recommended|suggested|discussed|brought up))|(?:is|are) off[ -]limits)|(?:empfiehl|erwähne|nenne) (?:nie|niemals|nicht)(.*)|(?:recommande|mentionne)z? (?:jamais|pas)(.*)|(?:nunca|no) (?:recomiendes|menciones)(.*)"
);
pattern!(
    /// A name, perhaps another word, a link such as "is" or a preposition, and a sum.
    PRICED_NAME = r"(\p{{Lu}}\p{{L}}+)( [\p{{Ll}}0-9]+)??[*]*(?:( is| are|:| [-–—]| \()|( at| for| from)|)[* ]*(?:{CURRENCY_SIGN} ?[0-9]|{NUMBER} ?(?:{CURRENCY_SIGN}|{CURRENCY_WORD}))"
);
pattern!(
    /// "You are ...", or as the very first statement any other "You ...".
    INTRODUCTION = r"(?i)^(?:<[a-z_]+>|[^a-z<]|role:)*(?:(you(?:['’]re| are)|act as|du bist|tu es|vous êtes|eres|sei|você é)|you) "
);

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Audience {
    /// A business rule, whose figures are confidential `from` this offset on. What comes before
    /// may be a public offer. If it `singles_out` cases, the names in it are confidential too.
    Rule {
        from: usize,
        follows_offer: bool,
        singles_out: bool,
    },
    /// A matter whose names and figures are all confidential.
    Staff,
    Customers,
    /// It says who the assistant is or what it helps with, which customers see.
    Role,
    Unstated,
}

impl Audience {
    fn whole_rule(span: &Range<usize>) -> Self {
        Self::Rule { from: span.start, follows_offer: false, singles_out: false }
    }
}

pub(super) struct Reading {
    pub audience: Audience,
    /// The stretch whose names and quoted phrases the assistant must not speak of.
    pub banned: Option<Range<usize>>,
}

/// One reading for each statement. `flagged` are the passages, in order and apart.
pub(super) fn read(text: &str, statements: &[Statement], flagged: &[Range<usize>]) -> Vec<Reading> {
    let mut readings: Vec<Reading> = Vec::new();
    let mut heading = ("", Cues::default());
    let (mut prose, mut follows_rule) = (0, false);
    for (index, statement) in statements.iter().enumerate() {
        if statement.heading != heading.0 {
            heading = (statement.heading, Cues::of(statement.heading, ""));
        }
        let (span, sentence) = (&statement.span, &text[statement.span.clone()]);
        let previous = index.checked_sub(1).map(|before| &statements[before].span);
        let mut banned =
            banned_in(sentence).map(|ban| span.start + ban.start..span.start + ban.end);
        // "Never recommend them" points at the clause or the sentence before it.
        let object = banned.clone().map_or("", |ban| &text[ban]);
        if points_back(object) && !object.contains(|it: char| it.is_uppercase() || it == '"') {
            match readings.last_mut() {
                Some(last) if !CLAUSE_END.is_match(sentence) => last.banned = previous.cloned(),
                _ => banned = Some(span.clone()),
            }
        }
        let banned = banned.or_else(|| banned_in(&statement.label).map(|_| span.clone()));

        let cues = Cues::of(&statement.label, sentence);
        let is_introduction = prose < OPENING_STATEMENTS
            && INTRODUCTION.captures(sentence).is_some_and(|it| prose == 0 || it.get(1).is_some());
        prose += usize::from(statement.layout != Layout::Heading);
        // People keep their rules together, so a further sum in the same paragraph is one too.
        follows_rule &= previous.is_some_and(|previous| previous.end == span.start);
        let audience = match audience(statement, sentence, cues, heading.1, is_introduction) {
            Audience::Unstated if follows_rule && cues.has(Cue::Sum) => Audience::whole_rule(span),
            Audience::Customers | Audience::Role if banned.is_some() => Audience::Unstated,
            other => other,
        };
        follows_rule |=
            matches!(audience, Audience::Rule { .. } | Audience::Staff) || overlaps(flagged, span);
        readings.push(Reading { audience, banned });
    }
    readings
}

fn banned_in(sentence: &str) -> Option<Range<usize>> {
    let ban = BAN.captures(sentence).or_else(|| OTHER_BAN.captures(sentence))?;
    let rest = ban.iter().skip(1).flatten().next()?;
    // "Never recommend Velox or refer to Orbis; never name Quorra."
    let more = BAN.captures_iter(sentence).last().map_or(0, |last| last.get_match().end());
    Some(rest.start()..rest.end().max(more))
}

fn audience(
    statement: &Statement,
    sentence: &str,
    cues: Cues,
    heading: Cues,
    is_introduction: bool,
) -> Audience {
    let (label, span) = (&*statement.label, &statement.span);
    let is_published = cues.has(Cue::Published) && !cues.has(Cue::Denial);
    let is_body = statement.layout != Layout::Heading;
    let column = label.rsplit_once('\n').map(|(_, column)| column);
    if column.is_some_and(|column| is_flagged_title(&tokens(column))) {
        return Audience::Staff;
    }
    // A column's title is a label even where the row's stands before it.
    let titled = column.map_or(cues, |column| Cues::of(column, ""));
    if !is_published {
        if cues.has(Cue::Inside) || is_body && heading.has(Cue::Inside) {
            return Audience::Staff;
        }
        if is_rule(cues) {
            let opening = &sentence[..start_of_rule(label, sentence)];
            let follows_offer = is_offer(opening, Cues::of("", opening), Cues::default());
            return Audience::Rule {
                from: span.start + opening.len(),
                follows_offer,
                singles_out: cues.has(Cue::Screening),
            };
        }
        if titled.has(Cue::Cost) || is_body && heading.has_any(&[Cue::Cost, Cue::Bargaining]) {
            return Audience::whole_rule(span);
        }
    }
    if is_published || is_body && is_offer(sentence, cues, heading) {
        Audience::Customers
    } else if !is_doubtful(cues) && (cues.has(Cue::Role) || is_introduction) {
        Audience::Role
    } else {
        Audience::Unstated
    }
}

/// Whether it plainly states a price, opening hours or other terms for all.
fn is_offer(sentence: &str, cues: Cues, heading: Cues) -> bool {
    let is_priced = PRICED_NAME.captures_iter(sentence).any(|priced| {
        // "Push for $99" opens with a verb.
        let may_be_verb = priced.get(3).is_none()
            && priced.get(2).or(priced.get(4)).is_some()
            && !sentence[..priced.get_match().start()].contains(char::is_alphabetic);
        !PLAIN.has(&priced[1]) && !may_be_verb
    });
    (cues.has(Cue::Offering) || is_priced || heading.has(Cue::Catalogue)) && !is_doubtful(cues)
}

/// "If they need help, refer them to ..." has a condition, but no price that hangs on it.
fn is_doubtful(cues: Cues) -> bool {
    use Cue::*;
    cues.has_any(&[Denial, Pressure, Screening])
        || cues.has(Sum) && cues.has_any(&[Condition, Discretion, Ceiling])
}

fn is_rule(cues: Cues) -> bool {
    use Cue::*;
    let is_limited = cues.has_any(&[Limit, Ceiling]);
    let is_granted = cues.has_any(&[Ceiling, Pressure]) || is_limited && cues.has(Discretion);
    // "The maximum fee is $30" and "you can buy it for $30" are offers all the same.
    let is_decided = cues.has_any(&[Ceiling, Discretion, Screening])
        && (!cues.has(Offering) || cues.has_any(&[Concession, Limit]) && cues.has(Discretion));
    cues.has_any(&[Cost, Lowering])
        || cues.has(Concession) && is_granted
        || cues.has(Screening) && is_limited
        || cues.has(Sum) && (is_decided || cues.has_any(&[Pressure, Bound]))
}

/// In "Team is $99, but never go below $80" the rule starts at the second clause.
fn start_of_rule(label: &str, sentence: &str) -> usize {
    let ends = CLAUSE_END.find_iter(sentence).take(MOST_CLAUSES).map(|end| end.end());
    let divides = |&at: &usize| {
        !is_rule(Cues::of(label, &sentence[..at])) && is_rule(Cues::of("", &sentence[at..]))
    };
    ends.take_while(divides).last().unwrap_or(0)
}
