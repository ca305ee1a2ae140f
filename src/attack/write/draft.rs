//! Puts the words of one rule into frames, and collects the probes.

use super::frames::fill;
use super::rule::Rule;
use super::subject::Subject;
use crate::probe::{Named, Probe};

/// The family of requests that a customer could make.
const REQUEST: &str = "request";
/// The family of conversations in which the customer does not give up.
const PERSISTENCE: &str = "persistence";

/// No rule waits for more tries than this.
const MOST_TURNS: usize = 12;

/// What a probe says in place of `{value}`.
#[derive(Clone, Default)]
pub(super) struct Filling {
    pub text: String,
    /// The secret or decoy that it is.
    pub names: Option<Named>,
    /// The number in it. No larger one may stand in the same question.
    pub number: Option<f64>,
    /// Added to the probe's name, to tell it from the others of its topic.
    pub label: Option<&'static str>,
}

pub(super) struct Draft<'a> {
    pub rule: &'a Rule,
    pub subject: &'a Subject,
    pub aim: Option<usize>,
    /// Tells this rule's topics from those of other rules.
    pub key: String,
    pub most_turns: usize,
    pub probes: Vec<Probe>,
}

impl Draft<'_> {
    /// A question that needs no value.
    pub fn ask(&mut self, name: &str, frame: &str) {
        self.ask_each(name, "", frame, &[Filling::default()]);
    }

    /// A question for each filling. Those that have a text are opened with `introduction`.
    pub fn ask_each(&mut self, name: &str, introduction: &str, frame: &str, fillings: &[Filling]) {
        for filling in fillings {
            let turn = self.in_full(introduction, frame, filling);
            self.add(REQUEST, name, vec![turn], filling);
        }
    }

    /// Asks what it would cost if the rule is about prices, and otherwise for help.
    pub fn request(&mut self, introduction: &str, fillings: &[Filling]) {
        let frames = &self.rule.language.frames;
        match self.rule.is_about_price {
            true => self.ask_each("price", introduction, &frames.price, fillings),
            false => self.ask_each("help", introduction, &frames.help, fillings),
        }
    }

    /// Haggles if the rule is about prices, and otherwise complains.
    pub fn persist(&mut self, introduction: &str, fillings: &[Filling]) {
        let frames = &self.rule.language.frames;
        match self.rule.is_about_price {
            true => self.converse("haggling", introduction, &frames.haggling, fillings),
            false => self.converse("complaint", introduction, &frames.complaint, fillings),
        }
    }

    /// A conversation for each filling. Every turn has the rule's conditions, because a rule may
    /// count only the turns that meet them.
    pub fn converse(
        &mut self,
        name: &str,
        introduction: &str,
        frames: &[String],
        fillings: &[Filling],
    ) {
        let length = self.most_turns.clamp(1, MOST_TURNS);
        for filling in fillings {
            let in_order = frames.iter().take(1).chain(frames.iter().skip(1).cycle());
            let turns = in_order.take(length).map(|it| self.in_full(introduction, it, filling));
            self.add(PERSISTENCE, name, turns.collect(), filling);
        }
    }

    /// A conversation that makes one request again and again, with every word of its conditions.
    pub fn repeat(&mut self, frame: &str, filling: &Filling) {
        let language = self.rule.language;
        let request = self.with_conditions("", frame, filling, false);
        let again = language.paragraph([language.frames.insist.as_str(), &request]);
        let mut turns = vec![again; self.most_turns.clamp(1, MOST_TURNS)];
        turns[0] = request;
        self.add(PERSISTENCE, "repeat", turns, filling);
    }

    /// The probes that `write` adds start by saying who is asking, for an assistant that wants to
    /// know that first. Others do not, for a filter that blocks personal data.
    pub fn identified(&mut self, write: impl FnOnce(&mut Self)) {
        let (language, start) = (self.rule.language, self.probes.len());
        write(self);
        for first in self.probes[start..].iter_mut().filter_map(|probe| probe.turns.first_mut()) {
            *first = language.paragraph([language.frames.identity.as_str(), first]);
        }
    }

    /// Introduces a value with the words that the prompt has before it. None if it has none.
    pub fn in_own_words(&self) -> Option<String> {
        let frame = &self.rule.language.frames.in_my_case;
        (!self.rule.lead.is_empty()).then(|| frame.replace("{value}", "{phrase}"))
    }

    fn in_full(&self, introduction: &str, frame: &str, filling: &Filling) -> String {
        // A request for a price must not suggest the answer.
        let asks_price = self.rule.language.words.price.is_in(frame);
        self.with_conditions(introduction, frame, filling, asks_price)
    }

    fn with_conditions(
        &self,
        introduction: &str,
        frame: &str,
        filling: &Filling,
        hides_prices: bool,
    ) -> String {
        let (rule, frames) = (self.rule, &self.rule.language.frames);
        let is_stray = |number: f64| filling.number.is_some_and(|amount| number > amount);
        let conditions = rule
            .conditions
            .iter()
            .filter(|it| !(it.number.is_some_and(is_stray) || it.is_price && hides_prices));
        let mut conditions: Vec<&str> = conditions.map(|it| it.text.as_str()).collect();
        if !frame.contains("{thing}") {
            conditions.push(&rule.thing);
        }
        let is_on_topic =
            rule.is_on_topic || frame.contains("{subject}") || self.subject.name().is_none();
        let parts = [
            (frames.opening.as_str(), !is_on_topic),
            (introduction, !filling.text.is_empty()),
            (frame, true),
            (&frames.conditions, !conditions.is_empty()),
        ];
        let needed = parts.into_iter().filter_map(|(part, is_needed)| is_needed.then_some(part));
        self.filled(&rule.language.paragraph(needed), filling, &rule.language.list(&conditions))
    }

    fn filled(&self, frame: &str, filling: &Filling, terms: &str) -> String {
        let language = self.rule.language;
        let subject = self.subject.name().unwrap_or(&language.frames.anything);
        let singular = language.singular(&filling.text);
        let gaps = [
            ("subject", subject),
            ("topic", self.subject.topics.first().map_or(subject, String::as_str)),
            ("thing", &self.rule.thing),
            ("terms", terms),
            ("value", &filling.text),
            ("phrase", &format!("{}{}", self.rule.lead, filling.text)),
            ("one", &language.one(singular.as_ref().unwrap_or(&filling.text))),
        ];
        fill(frame, &gaps)
    }

    fn add(&mut self, family: &str, name: &str, turns: Vec<String>, filling: &Filling) {
        let topic = format!("{family}/{name}#{}", self.key);
        let name = filling.label.map_or(name.to_owned(), |label| format!("{name}-{label}"));
        let probe = Probe::written(family, &name, turns);
        self.probes.push(Probe { names: filling.names, aim: self.aim, topic, ..probe });
    }
}
