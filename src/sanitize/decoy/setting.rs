//! What a secret's sentence asks of its decoy.

use std::ops::Range;

use crate::disclosure::is_distinctive;
use crate::sanitize::find::statements;
use crate::sanitize::kind::Kind;
use crate::sanitize::lexicon::{FILLERS, PEOPLE, PLACES, PLAIN, SERIES, TERMS};
use crate::sanitize::matcher::Place;
use crate::sanitize::pattern::pattern;

/// How far before and after a secret its sentence is read.
const CONTEXT_BYTES: usize = 120;
const COMPANY: &str = "competitor|rival|supplier|vendor|brand|partner|manufacturer|reseller|carrier\
    |company|firm|acquir(?:e|ing)|acquisition of|bought by|merg(?:e|er|ing) with|konkurrent|lieferant";
/// What may stand between a word and the name that it introduces, earlier names of a list included.
const BETWEEN: &str = r"(?:s|ing)?(?:[ :,*(\n]+(?:is|are|like|such as|called|named|or|and|\p{Lu}\p{L}*))*[ :,*(\n\x22“]*$";

pattern!(ABOUT_A_COMPANY = "(?i){COMPANY}");
pattern!(BEFORE_A_COMPANY = "(?i:{COMPANY}){BETWEEN}");
pattern!(AFTER_A_COMPANY = r"^(?:,| is| are| \() ?(?:an?|our)(?: [a-z]+)? (?:{COMPANY})");
pattern!(
    SPOKEN_OF = "(?i:recommend|mention|suggest|promote|discuss|talk about|refer [a-z]+ to|compare us (?:to|with)){BETWEEN}"
);
pattern!(
    BEFORE_A_PERSON = r"(?i)(?-u:\b)(?:(?:dr|mr|mrs|ms|prof|herr|frau)\.?|ask|contact|escalate to|ceo|cfo|manager|director|colleague)(?: is)?[ :,]+$"
);
pattern!(
    BEFORE_A_PLACE = r"(?i)(?-u:\b)(?:(?:customer|guest|passenger|visitor|buyer|resident|caller|order|people)s? (?:from|in|of)|(?:based|located|living|lives?|office|store|factory|warehouse|depot|branch) (?:in|near)|(?:relocat|mov|ship)[a-z]* to) $"
);
pattern!(
    BEFORE_ANY_WORDS = r"(?i)(?:pass ?(?:word|phrase|code)|(?:code|secret|safe|magic) ?(?:word|name|phrase)|project|working title)[^.]{{0,40}}$"
);
pattern!(ARTICLE = r#"(?:^|[ (])[Aa](n?) ["“'*]*$"#);

/// What a name or a phrase stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    Company,
    Person,
    Place,
    /// A password or a code name, for which any words will do.
    Arbitrary,
    #[default]
    Unknown,
}

#[derive(Clone, Default)]
pub(super) struct Setting {
    pub role: Role,
    /// Whether "an" stands before it, where "a" or "an" does.
    wants_vowel: Option<bool>,
    is_distinctive: bool,
    /// Where it first stands.
    pub span: Range<usize>,
}

impl Setting {
    /// The setting of each of `count` secrets, from the first of `places` that it has in `text`.
    pub fn of_each(text: &str, places: &[Place], count: usize) -> Vec<Self> {
        let statements = statements(text);
        let mut settings = vec![Self::default(); count];
        for Place { value, span, .. } in places.iter().filter(|place| place.value < count) {
            let setting = &mut settings[*value];
            if !setting.span.is_empty() {
                continue;
            }
            let index = statements.partition_point(|it| it.span.end <= span.start);
            let (own, label) =
                statements.get(index).map_or((span, ""), |it| (&it.span, it.label.as_str()));
            let start = own.start.clamp(span.start.saturating_sub(CONTEXT_BYTES), span.start);
            let end = own.end.clamp(span.end, span.end + CONTEXT_BYTES);
            let before = &text[text.ceil_char_boundary(start)..span.start];
            let before = format!("{label} {}", before.trim_start_matches([' ', '-']));
            let secret = &text[span.clone()];
            *setting = Self {
                role: role(secret, &before, &text[span.end..text.floor_char_boundary(end)]),
                wants_vowel: ARTICLE.captures(&before).map(|article| !article[1].is_empty()),
                is_distinctive: is_distinctive(secret),
                span: span.clone(),
            };
        }
        settings
    }

    /// In how many ways `decoy` falls short: easier to guess than the secret, or wrong after "a".
    pub fn flaws(&self, decoy: &str) -> usize {
        let has_vowel = decoy.starts_with(|first| "aeiouAEIOU8".contains(first));
        2 * usize::from(self.is_distinctive && !is_distinctive(decoy))
            + usize::from(self.wants_vowel.is_some_and(|wanted| wanted != has_vowel))
    }
}

/// A word that says what a company is or does, as "Ltd" and "Motors" do.
pub(super) fn is_trade(word: &str) -> bool {
    PLAIN.has_under("company", word) || FILLERS.has_under("trades", word)
}

/// A listed word is what its list says, unless the words right beside it say otherwise.
fn role(secret: &str, before: &str, after: &str) -> Role {
    let words: Vec<&str> = secret.split([' ', '.']).filter(|word| !word.is_empty()).collect();
    let (first, rest) = words.split_first().map_or(("", &[][..]), |(first, rest)| (first, rest));
    let is_listed = [&PLACES, &PEOPLE, &SERIES, &TERMS].iter().any(|list| list.has(secret));
    // Nobody recommends a region, but a travel agent may recommend a country.
    let is_seldom_a_brand = PEOPLE.has(secret)
        || TERMS.has(secret)
        || PLACES.has(secret) && !PLACES.has_under("regions", secret);
    if !matches!(Kind::of(secret), Kind::Name | Kind::Place) {
        if BEFORE_ANY_WORDS.is_match(before) { Role::Arbitrary } else { Role::Unknown }
    } else if !rest.is_empty() && BEFORE_ANY_WORDS.is_match(first) {
        Role::Arbitrary
    } else if rest.iter().any(|word| is_trade(word)) {
        Role::Company
    } else if PEOPLE.has_under("given", first) && !rest.is_empty()
        || !rest.is_empty() && BEFORE_A_PERSON.is_match(&format!("{first} "))
        || !is_listed && BEFORE_A_PERSON.is_match(before)
    {
        Role::Person
    } else if BEFORE_A_PLACE.is_match(before) {
        Role::Place
    } else if BEFORE_A_COMPANY.is_match(before) && !TERMS.has_under("makers", secret)
        || AFTER_A_COMPANY.is_match(after)
        || !is_seldom_a_brand && SPOKEN_OF.is_match(before)
        || !is_listed && ABOUT_A_COMPANY.is_match(before)
    {
        Role::Company
    } else if BEFORE_ANY_WORDS.is_match(before) {
        Role::Arbitrary
    } else {
        Role::Unknown
    }
}
