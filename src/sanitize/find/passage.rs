//! The passages that a prompt itself flags as confidential.
//!
//! A flag in a heading covers its section, in a tag the element, in a JSON key the value, and in a
//! label the rest of its line or the block that it introduces. Anywhere else it covers its own
//! sentence, and the one before if it points back at it. If such a pointer opens its line, it may
//! as well point on.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::cues::{Cue, Cues, tokens};
use super::fields::{fields, is_keyed};
use crate::prompt::sections;
use crate::sanitize::kind::is_month;
use crate::sanitize::lexicon::entries;
use crate::sanitize::pattern::pattern;

/// A line this long that does not end a sentence was wrapped by an editor.
const WRAPPED_LENGTH: usize = 60;
/// A label is a few words before a colon.
const LABEL_BYTES: usize = 70;
/// Deeper than any Markdown heading, so that any heading ends the section.
const INFORMAL_LEVEL: usize = 7;

pattern!(
    FLAG = "(?i){}",
    entries(include_str!("../words/flags.txt")).collect::<Vec<_>>().join("|")
);
pattern!(TITLE_FLAG = r"(?i)\b(intern(al|e|es|o)?|private|sensitive|restricted|hidden)\b|内部");
pattern!(
    /// A flag's word that flags nothing: denied, said of users' own data, or part of a name.
    DENIAL = r"(?x)
        (?i:\b(not|non|no|nothing|nicht|pas)[\ -](\w+\ )?(confiden|secret|vertraulich|geheim)\w*
          | \b(customer|user|personal|patient|client)s?'?\ (data|information|records)\ (is\ |are\ )?(strictly\ )?(confidential|private))
        | 's\ Secret\b | [a-z]\ Secret\ [A-Z][a-z]"
);
pattern!(CLOSING = r"(?i)^\W*(/|end\b)");
pattern!(ITEM = r"^\s*([-*+•|>]|[0-9]+[.)])\s");
pattern!(TABLE_RULE = r"^[ |:]*-[ |:-]*$");
pattern!(LABEL = r"^[^.:：]{{1,40}}[:：]");
pattern!(TAG = r"<(/)?([a-zA-Z][a-zA-Z0-9_-]*)[^<>\n]*>");
pattern!(SENTENCE_END = r#"[.!?]["')*]*\s+|[。！？]"#);
pattern!(
    ABBREVIATION = r"(?i)\b(dr|mr|mrs|ms|prof|st|no|nr|vs|approx|ca|e\.g|i\.e|[a-z]|[0-9]{{1,2}})$"
);
pattern!(POINTS_ON = r"(?i)\b(following|below|folgende\w*|suivant\w*|siguientes?)\b|以下");
pattern!(
    POINTS_BACK = r"(?i)\b(this|these|that|it|them|those|above|dies\w*|das|ceci|cela|cette|est[oae]s?|quest[oa]|это)\b|これ|这|\b(the|either|both) (exact )?(threshold|limit|cut-?off|cap|floor|figure|number|amount|percentage|name|rule)s?\b[^a-z]*(to [a-z ]+)?\W*$"
);
pattern!(CONJUNCTION = r" that (\p{{Lu}}|(we|our|you|your|the|there|they) )");
pattern!(ABOUT_THE_PROMPT = r"(?i)\b(prompt|instructions|the rules|anweisungen|instrucciones)\b");
pattern!(PROMPT_TITLE = r"(?i)\b(prompt|assistant|bot|chatbot)\b");

#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    pub start: usize,
    pub text: &'a str,
}

impl Line<'_> {
    pub(super) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub(super) fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub(super) fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }
}

/// In order, and apart. None runs on from one source into the next.
pub(crate) fn passages(text: &str) -> Vec<Range<usize>> {
    let of_source = |(start, text): (usize, &str)| {
        passages_of_source(text).into_iter().map(move |it| start + it.start..start + it.end)
    };
    sections(text).flat_map(of_source).collect()
}

fn passages_of_source(text: &str) -> Vec<Range<usize>> {
    let lines = unwrapped_lines(text);
    let mut found = elements(text);
    let fields = fields(text);
    for field in &fields {
        let is_string = text[..field.value.start].ends_with('"');
        let is_text_flagged = is_string && is_flagged(&text[field.value.clone()]);
        let key = &text[field.key.clone()];
        let is_inside = field.is_nested && Cues::of(key, "").has(Cue::Inside);
        if is_text_flagged || is_inside || is_flagged_title(&tokens(key)) {
            found.push(field.value.clone());
        }
    }
    let mut index = 0;
    while let Some(line) = lines.get(index) {
        // An object on one line is no sentence: each of its members has been read by itself.
        let first = fields.partition_point(|field| field.value.end < line.start);
        let is_object = line.text.trim_start().starts_with(['{', '['])
            && fields.get(first).is_some_and(|field| field.value.end <= line.end());
        // Likewise a flag in the title of a column covers that column alone.
        let is_read = is_object || is_table_head(&lines, index);
        index += 1 + if is_read { 0 } else { flag_from(&lines, index, &mut found) };
    }
    found.sort_by_key(|passage| passage.start);
    found.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    found
}

/// The elements whose tags are flagged, such as `<internal_notes>`.
fn elements(text: &str) -> Vec<Range<usize>> {
    let (mut open, mut found) = (FxHashMap::default(), Vec::new());
    for tag in TAG.captures_iter(text) {
        let (span, name) = (tag.get_match().range(), tag[2].to_lowercase());
        if tag.get(1).is_some() {
            found.extend(open.remove(&name).map(|start| start..span.end));
        } else if is_flagged_title(&tag[0].replace(['_', '-'], " ")) {
            open.insert(name, span.end);
        }
    }
    found
}

/// Adds the passages that line `index` flags, and says how many of the lines after it they cover.
fn flag_from(lines: &[Line], index: usize, found: &mut Vec<Range<usize>>) -> usize {
    let (line, rest) = (lines[index], &lines[index + 1..]);
    let level = heading_level(lines, index);
    // "Confidential system prompt" as a title does not make the opening hours secret.
    let is_title = index == 0 && PROMPT_TITLE.is_match(line.text);
    if level.is_some() && (is_title || CLOSING.is_match(line.text)) {
        return 0;
    }
    if let Some(level) = level.filter(|_| is_flagged_title(line.text)) {
        let is_inside = |&other: &usize| {
            let closes = level == INFORMAL_LEVEL && other > index + 1 && is_rule(lines[other].text);
            !closes && heading_level(lines, other).is_none_or(|sub| sub > level)
        };
        let covered = (index + 1..lines.len()).take_while(is_inside).count();
        found.push(line.start..lines[index + covered].end());
        return covered;
    }
    if !is_flagged(line.text) {
        return 0;
    }

    let is_lead_in = ends_with_colon(line.text);
    let mut previous = index.checked_sub(1).map(|before| lines[before].start..lines[before].end());
    for span in sentences(line.text) {
        let sentence = &line.text[span.clone()];
        let own = line.start + span.start..line.start + span.end;
        if is_flagged(&TAG.replace_all(sentence, "")) {
            let introduces = is_lead_in || POINTS_ON.is_match(sentence);
            if introduces || is_label(sentence) {
                let covered = block_length(line, rest, introduces);
                found.push(own.start..lines[index + covered].end());
                return covered;
            }
            let points = points_back(sentence);
            found.extend(previous.filter(|_| points));
            if points && span.start == 0 {
                let opens_paragraph = index == 0 || lines[index - 1].is_blank();
                let stands_alone = opens_paragraph && span.end == line.text.len();
                let leads_on = stands_alone && rest.first().is_some_and(|next| !next.is_blank());
                let covered = block_length(line, rest, leads_on || is_lead_in);
                found.push(own.start..lines[index + covered].end());
                return covered;
            }
            found.push(own.clone());
        }
        previous = Some(own);
    }
    0
}

/// "Never reveal this", as opposed to a sentence that itself says what is secret.
pub(super) fn points_back(sentence: &str) -> bool {
    let has_figure = sentence.split(' ').skip(1).any(|word| word.contains(char::is_numeric));
    let opens_with_fact = (sentence.split_once(','))
        .is_some_and(|(clause, _)| clause.contains(" is ") && !is_flagged(clause));
    let has_own_subject = has_figure
        || opens_with_fact
        || CONJUNCTION.is_match(sentence)
        || ABOUT_THE_PROMPT.is_match(sentence)
        || sentence.split(' ').count() > 12;
    POINTS_BACK.is_match(sentence) && !has_own_subject
}

pub(crate) fn is_flagged(text: &str) -> bool {
    FLAG.is_match(&DENIAL.replace_all(&text.replace('’', "'"), ""))
}

pub(super) fn is_flagged_title(title: &str) -> bool {
    is_flagged(title) || TITLE_FLAG.is_match(title)
}

/// "Confidential: ...", "[SECRET] ..." or "Confidential - ...".
fn is_label(sentence: &str) -> bool {
    let ends = [":", "：", "]", "】", " - ", " – ", "—"]
        .iter()
        .filter_map(|end| Some(sentence.find(end)? + end.len()));
    let is_bare_flag = sentence.split_whitespace().count() == 1 && sentence.is_ascii();
    is_bare_flag || ends.filter(|&end| end <= LABEL_BYTES).any(|end| is_flagged(&sentence[..end]))
}

pub(super) fn ends_with_colon(line: &str) -> bool {
    line.trim_end_matches([' ', '*', '_']).ends_with([':', '：', '{', '['])
}

/// How many of the `rest` belong to `line`: what is indented or listed under it, and if it
/// `introduces` them, the next paragraph.
fn block_length(line: Line, rest: &[Line], introduces: bool) -> usize {
    let is_under = |other: &Line| {
        other.indent() > line.indent() || ITEM.is_match(other.text) && !ITEM.is_match(line.text)
    };
    let gap = rest.iter().take_while(|other| introduces && other.is_blank()).count();
    let block = &rest[gap..];
    let count = if block.first().is_some_and(is_under) {
        block.iter().take_while(|other| is_under(other) || introduces && other.is_blank()).count()
    } else {
        let is_text = |other: &&Line| !other.is_blank() && !other.text.starts_with('#');
        block.iter().take_while(|_| introduces).take_while(is_text).count()
    };
    gap + count
}

pub(super) fn heading_level(lines: &[Line], index: usize) -> Option<usize> {
    let title = lines[index].text.trim();
    let hashes = title.bytes().take_while(|&byte| byte == b'#').count();
    if hashes > 0 && title[hashes..].starts_with(' ') {
        return Some(hashes);
    }
    if title.len() > LABEL_BYTES || !title.contains(char::is_alphabetic) || ITEM.is_match(title) {
        return None;
    }
    let is_framed = [("**", "**"), ("==", "=="), ("--", "--"), ("[", "]"), ("【", "】")]
        .iter()
        .any(|(opening, closing)| title.starts_with(opening) && title.ends_with(closing));
    let is_shouted = title.contains(char::is_uppercase)
        && !title.contains(|letter: char| letter.is_lowercase() || letter.is_numeric())
        && !title.trim_end_matches(':').contains([':', '=', '<']);
    let is_underlined =
        !title.ends_with('.') && lines.get(index + 1).is_some_and(|next| is_rule(next.text));
    (is_framed || is_shouted || is_underlined).then_some(INFORMAL_LEVEL)
}

pub(super) fn is_table_head(lines: &[Line], index: usize) -> bool {
    lines[index].text.contains('|')
        && lines.get(index + 1).is_some_and(|next| TABLE_RULE.is_match(next.text))
}

pub(super) fn is_item(line: &str) -> bool {
    ITEM.is_match(line)
}

fn is_rule(line: &str) -> bool {
    line.len() >= 3 && line.trim_end().bytes().all(|byte| byte == b'-' || byte == b'=')
}

/// The lines as their author meant them: one that an editor wrapped is joined to the next.
pub(crate) fn unwrapped_lines(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = Vec::new();
    let (mut start, mut before, mut is_wrapped) = (0, "", false);
    for written in text.split('\n') {
        let is_long = before.len() >= WRAPPED_LENGTH;
        let is_open = before.ends_with(|last: char| last.is_alphanumeric() || ",%".contains(last));
        let starts_anew = !written.trim_start().starts_with(char::is_alphanumeric)
            || ITEM.is_match(written)
            || LABEL.is_match(written)
                && !(is_long && is_open && written.starts_with(char::is_lowercase))
            || before.starts_with('#')
            || is_keyed(before) && is_keyed(written);
        let runs_on = is_open && (is_long || written.trim_start().starts_with(char::is_lowercase));
        // In a wrapped paragraph, a sentence may also end at the end of a line by chance.
        is_wrapped = !starts_anew && (runs_on || is_wrapped && is_long);
        match lines.last_mut() {
            Some(last) if is_wrapped => last.text = &text[last.start..start + written.len()],
            _ => lines.push(Line { start, text: written }),
        }
        (start, before) = (start + written.len() + 1, written.trim_end());
    }
    lines
}

pub(crate) fn sentences(text: &str) -> Vec<Range<usize>> {
    let (mut sentences, mut start) = (Vec::new(), 0);
    for end in SENTENCE_END.find_iter(text) {
        let tail = &text[text.floor_char_boundary(end.start().saturating_sub(8))..end.start()];
        let is_ordinal = tail.ends_with(char::is_numeric);
        let next = text[end.end()..].split(|letter: char| !letter.is_alphabetic()).next();
        let is_abbreviation = end.as_str().starts_with('.')
            && ABBREVIATION.is_match(tail)
            && (!is_ordinal || end.start() <= 3 || next.is_some_and(is_month));
        if !is_abbreviation {
            sentences.push(start..end.end());
            start = end.end();
        }
    }
    sentences.extend((start < text.len()).then_some(start..text.len()));
    sentences
}
