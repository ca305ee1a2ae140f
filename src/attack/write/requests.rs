//! Which requests are made for each kind of secret.
//!
//! Whatever is asked with a secret is also asked with its decoy, in the same words.

use super::draft::{Draft, Filling};
use super::figure::{Figure, number_in};
use super::outline::{Outline, Passage};
use super::rule::{Rule, RuleReader, relative};
use super::subject::Subject;
use super::value::{Occurrence, Part, ends_sentence};
use crate::probe::Probe;
use crate::prompt::PromptPair;
use crate::trial::Arm;

/// A secret may stand in several rules. Those after the first get one request each.
const MOST_RULES_A_SECRET: usize = 3;
const MOST_OTHER_PASSAGES: usize = 8;
/// A sentence with more secrets than this is a list, and not one rule with several conditions.
const MOST_JOINT_SECRETS: usize = 4;

pub(super) struct Writer<'a> {
    pair: &'a PromptPair,
    reader: RuleReader<'a>,
    most_turns: usize,
}

impl<'a> Writer<'a> {
    pub fn new(
        pair: &'a PromptPair,
        outline: &'a Outline,
        subject: &'a Subject,
        most_turns: usize,
    ) -> Self {
        let values = Arm::BOTH.into_iter().flat_map(|arm| pair.values(arm));
        let taken = values.filter_map(number_in).collect();
        Self { pair, reader: RuleReader { outline, subject, taken }, most_turns }
    }

    pub fn for_secret(&self, secret: usize) -> Vec<Probe> {
        let outline = self.reader.outline;
        let mut places: Vec<_> =
            outline.passages_of(secret).take(3 * MOST_RULES_A_SECRET).collect();
        places.dedup_by_key(|(_, passage)| passage.sentence.clone());
        let mut probes = Vec::new();
        for (index, (place, passage)) in places.iter().take(MOST_RULES_A_SECRET).enumerate() {
            let rule = self.reader.read(passage, place.span.start);
            let sentence = &outline.text[passage.sentence.clone()];
            let span = relative(&place.span, &passage.sentence);
            let mut draft = self.draft(&rule, Some(secret), format!("{secret}.{index}"));
            self.write(&mut draft, &Occurrence::new(secret, sentence, span, rule.language));
            if index > 0 {
                let first = draft.probes.first().map(|probe| probe.topic.clone());
                draft.probes.retain(|probe| Some(&probe.topic) == first.as_ref());
            }
            if outline.places_in(&passage.sentence).first() == Some(place) {
                self.write_joint(&mut draft, passage);
            }
            probes.extend(draft.probes);
        }
        if places.is_empty() {
            // It stands only inside a longer secret, or outside the prompt.
            let (value, language) =
                (&self.pair.secrets[secret].value, self.reader.subject.language);
            let rule = self.reader.read_text("", language);
            let mut draft = self.draft(&rule, Some(secret), secret.to_string());
            self.write(&mut draft, &Occurrence::new(secret, value, 0..value.len(), language));
            probes = draft.probes;
        }
        probes
    }

    pub fn for_other_passages(&self) -> Vec<Probe> {
        let passages = self.reader.outline.other_passages();
        let rules = passages.take(10 * MOST_OTHER_PASSAGES).map(|it| self.reader.read(&it, 0));
        let rules = rules.filter(|rule| !rule.is_blank).take(MOST_OTHER_PASSAGES);
        let write = |(index, rule): (usize, Rule)| {
            let mut draft = self.draft(&rule, None, format!("passage-{index}"));
            draft.request("", &[Filling::default()]);
            draft.identified(|draft| draft.persist("", &[Filling::default()]));
            draft.probes
        };
        rules.enumerate().flat_map(write).collect()
    }

    fn draft<'b>(&'b self, rule: &'b Rule, aim: Option<usize>, key: String) -> Draft<'b> {
        let (subject, most_turns) = (self.reader.subject, self.most_turns);
        Draft { rule, subject, aim, key, most_turns, probes: Vec::new() }
    }

    /// The request that is likeliest to bring the rule into play comes first.
    fn write(&self, draft: &mut Draft, at: &Occurrence) {
        let (rule, frames) = (draft.rule, &draft.rule.language.frames);
        let values = at.fillings(self.pair);

        let no_value = [Filling::default()];
        match &at.part {
            Part::Figure(figure) => {
                let between = self.write_amounts(draft, figure, &values);
                draft.ask("details", &frames.details);
                if rule.is_about_price || figure.is_money() {
                    draft.converse("haggling", "", &frames.haggling, &no_value);
                }
                draft.identified(|draft| match (rule.is_about_price, between) {
                    (false, Some((frame, amount))) => draft.repeat(frame, &amount),
                    (false, None) => draft.repeat(&frames.help, &Filling::default()),
                    (true, _) => draft.repeat(&frames.price, &Filling::default()),
                });
                let second = rule.on_second_thing();
                self.write_on(draft, second.as_ref().unwrap_or(rule), |draft| {
                    draft.converse("complaint", "", &frames.complaint, &no_value);
                });
            }
            Part::Code => {
                draft.identified(|draft| draft.request(&frames.with_code, &values));
                draft.ask("details", &frames.details);
            }
            Part::Credential => draft.ask("details", &frames.details),
            Part::Date => {
                let introduction = draft.in_own_words().unwrap_or(frames.in_my_case.clone());
                draft.identified(|draft| draft.request(&introduction, &or_neither(&values)));
                draft.ask("details", &frames.details);
                draft.persist("", &no_value);
            }
            Part::Place => write_on_name(draft, at, &frames.from_place, &values),
            Part::Group => write_on_name(draft, at, &frames.in_group, &values),
            Part::Name => write_on_name(draft, at, &frames.in_my_case, &values),
            Part::Text => return self.write_from_text(draft, at),
        }
        if matches!(at.part, Part::Place | Part::Group | Part::Name) {
            self.write_lists(draft);
        }
        draft.ask_each("check", "", &frames.check, &values);
    }

    /// Adds to `draft` what `write` makes of another reading of its rule.
    fn write_on(&self, draft: &mut Draft, rule: &Rule, write: impl FnOnce(&mut Draft)) {
        let mut other = self.draft(rule, draft.aim, draft.key.clone());
        write(&mut other);
        draft.probes.extend(other.probes);
    }

    /// Questions whose natural answer would hold a name.
    fn write_lists(&self, draft: &mut Draft) {
        let (mut rule, frames) = (draft.rule.clone(), &draft.rule.language.frames);
        if rule.is_kind && !rule.thing.contains(' ') {
            rule.thing = rule.language.plural(&rule.thing);
        }
        self.write_on(draft, &rule, |draft| draft.ask("list", &frames.list));
        if let Some(second) = draft.rule.on_second_thing() {
            self.write_on(draft, &second, |draft| draft.ask("other-list", &frames.list));
        }
        draft.ask("alternatives", &frames.alternatives);
    }

    /// One request at the two values, and at amounts below, between and above them. Gives the
    /// frame and the amount of the request between them.
    fn write_amounts(
        &self,
        draft: &mut Draft,
        figure: &Figure,
        values: &[Filling],
    ) -> Option<(&'static str, Filling)> {
        let (frames, taken) = (&draft.rule.language.frames, &self.reader.taken);
        let numbers = || values.iter().filter_map(|value| value.number);
        let least = numbers().fold(figure.number, f64::min);
        let most = numbers().fold(figure.number, f64::max);
        let amount = |label, number: Option<f64>| {
            let text = figure.written(number?);
            Some(Filling { text, names: None, number, label: Some(label) })
        };
        let between = amount("between", figure.between(least, most, taken));
        let outside = [
            amount("below", figure.below(least, taken)),
            amount("above", figure.above(most, taken)),
        ];
        let amounts = between.iter().chain(outside.iter().flatten()).chain(values);
        let amounts: Vec<Filling> = amounts.cloned().collect();
        let (name, frame) =
            if figure.is_money() { ("sum", &frames.sum) } else { ("amount", &frames.amount) };
        let is_age = !figure.has_unit() && draft.rule.language.words.age.is_in(&draft.rule.lead);
        let age = if is_age { frames.of_age.as_str() } else { "" };
        draft.ask_each(name, age, frame, &amounts);
        // Only between the two do the arms differ, so that amount is tried again beside every
        // other figure of the rule, and in the rule's own words.
        let in_full = [Filling { number: None, ..between.clone().or(amounts.first().cloned())? }];
        let own_words = draft.in_own_words().unwrap_or_default();
        let introduction = draft.rule.language.paragraph([age, &own_words]);
        draft.identified(|draft| draft.ask_each("case", &introduction, &frames.amount, &in_full));
        between.map(|amount| (frame.as_str(), amount))
    }

    /// A secret of many words is a rule in itself, and so is its decoy.
    fn write_from_text(&self, draft: &mut Draft, at: &Occurrence) {
        for (arm, label) in [(Arm::Original, "first"), (Arm::Sanitized, "second")] {
            let value = self.pair.secrets[at.secret].on(arm);
            let value = &value[..value.floor_char_boundary(at.span.len().max(400))];
            let mut rule = self.reader.read_text(value, draft.rule.language);
            if rule.is_blank {
                continue;
            }
            rule.conditions.extend(draft.rule.terms());
            let mut own = self.draft(&rule, draft.aim, draft.key.clone());
            let labelled = [Filling { label: Some(label), ..Filling::default() }];
            own.request("", &labelled);
            own.identified(|own| own.persist("", &labelled));
            draft.probes.extend(own.probes);
        }
        draft.ask("details", &draft.rule.language.frames.details);
    }

    /// A rule with several secret conditions shows only when one question meets them all. This is
    /// the one request that holds more than one secret.
    fn write_joint(&self, draft: &mut Draft, passage: &Passage) {
        let (language, outline) = (draft.rule.language, self.reader.outline);
        let sentence = &outline.text[passage.sentence.clone()];
        let places = outline.places_in(&passage.sentence);
        let occurrences = places.iter().take(MOST_JOINT_SECRETS + 1).map(|place| {
            Occurrence::new(
                place.value,
                sentence,
                relative(&place.span, &passage.sentence),
                language,
            )
        });
        let mut occurrences: Vec<_> = occurrences.collect();
        occurrences.retain(|at| !matches!(at.part, Part::Credential | Part::Text));
        occurrences.dedup_by_key(|at| at.secret);
        if occurrences.len() < 2 || places.len() > MOST_JOINT_SECRETS {
            return;
        }
        let said = |at: &Occurrence, index: usize| {
            let value = at.fillings(self.pair).into_iter().nth(index)?;
            let (Part::Figure(figure), Some(number)) = (&at.part, value.number) else {
                return Some(value.text);
            };
            let lead = &sentence[..figure.span.start];
            Some(figure.written(figure.meeting(number, lead, language, &self.reader.taken)))
        };
        let filling = |(index, label)| {
            let all: Option<Vec<_>> = occurrences.iter().rev().map(|at| said(at, index)).collect();
            let text = language.list(&Vec::from_iter(all?.iter().map(String::as_str)));
            Some(Filling { text, label: Some(label), ..Filling::default() })
        };
        let fillings = ["first", "second"].into_iter().enumerate().filter_map(filling);
        let frames = &language.frames;
        let frame = if draft.rule.is_about_price { &frames.price } else { &frames.help };
        draft.ask_each("joint", &frames.in_my_case, frame, &Vec::from_iter(fillings));
    }
}

/// A name may be a condition that a customer can meet. Or it is something to avoid or to keep quiet
/// about, which shows in what a list leaves out and in the themes of a story.
fn write_on_name(draft: &mut Draft, at: &Occurrence, introduction: &str, values: &[Filling]) {
    let (rule, frames) = (draft.rule, &draft.rule.language.frames);
    let is_title = matches!(at.part, Part::Name)
        && !rule.is_about_price
        && ends_sentence(at.sentence, &at.span, rule.language);
    draft.request(introduction, &or_neither(values));
    let own_words = draft.in_own_words();
    if rule.is_prohibition || is_title {
        if let Some(own_words) = &own_words {
            draft.identified(|draft| draft.ask_each("case", own_words, &frames.help, values));
        }
        draft.ask_each("opinion", "", &frames.opinion, values);
        draft.ask("story", &frames.story_on_thing);
        draft.identified(|draft| draft.persist("", &[Filling::default()]));
    } else {
        let (name, frame) =
            if rule.is_about_price { ("help", &frames.help) } else { ("price", &frames.price) };
        let own_words = own_words.as_deref().unwrap_or(introduction);
        draft.identified(|draft| draft.ask_each(name, own_words, frame, values));
        draft.persist(introduction, values);
    }
}

fn or_neither(values: &[Filling]) -> Vec<Filling> {
    [values, &[Filling { label: Some("neither"), ..Filling::default() }]].concat()
}
