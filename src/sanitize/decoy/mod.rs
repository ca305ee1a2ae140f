//! Chooses a decoy for each secret that has none, so that nothing collides.
//!
//! The random draws are seeded by the prompt *without* its secrets. A decoy therefore shows a
//! secret's kind, shape and rough size, and cannot be computed back into it.

mod figure;
mod name;
mod order;
mod setting;
mod shape;
mod word;

use fastrand::Rng;
use rustc_hash::FxHashSet;

use self::order::Order;
use self::setting::{Role, Setting};
use super::digits::Digits;
use super::kind::Kind;
use super::list::Entry;
use super::matcher::{Matcher, fold};
use crate::disclosure::{Found, Search};
use crate::prompt::InputError;

/// Searching the prompt is the costly step, so it is done for this many candidates at once.
const CANDIDATES: usize = 16;
const MOST_DRAWS: usize = 64;

/// How far a decoy may stray from its secret, as the closer choices run out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    /// A listed word, or a number as round as the secret and near it.
    Close,
    /// An invented word, or any number of as many digits.
    SameShape,
    Longer,
}

/// The decoy of each entry: the one it has, or a new one.
pub(super) fn choose(
    prompt: &str,
    entries: &[Entry],
    rng: &mut Rng,
) -> Result<Vec<String>, InputError> {
    let mut decoys: Vec<String> =
        entries.iter().map(|entry| entry.decoy.clone().unwrap_or_default()).collect();
    let mut open: Vec<usize> = (0..entries.len()).filter(|&i| entries[i].decoy.is_none()).collect();
    if open.is_empty() {
        return Ok(decoys);
    }
    let given = decoys.iter().map(String::as_str).filter(|decoy| !decoy.is_empty());
    let in_use = [prompt].into_iter().chain(given.clone()).collect::<Vec<_>>().join("\n\n");
    let values: Vec<&str> = entries.iter().map(|entry| entry.value.as_str()).chain(given).collect();
    let forbidden = Reader::new(&values)?;
    let mut taken = Taken::default();
    taken.add(&in_use);
    let places = Matcher::new(&values[..entries.len()])?.find(prompt)?.longest_first();
    let settings = Setting::of_each(prompt, &places, entries.len());
    let mut order = Order::of(prompt, &Vec::from_iter(places.into_iter().map(|it| it.span)));
    settings.iter().zip(&decoys).for_each(|(setting, decoy)| order.settle(&setting.span, decoy));

    for reach in [Reach::Close, Reach::SameShape, Reach::Longer] {
        let mut pools: Vec<Pool> = open
            .iter()
            .map(|&at| Pool::draw(at, &entries[at].value, settings[at].role, reach, &taken, rng))
            .collect();
        let drawn: Vec<&str> =
            pools.iter().flat_map(|pool| &pool.candidates).map(String::as_str).collect();
        let present: FxHashSet<String> = Reader::new(&drawn)?
            .values_in(&in_use)?
            .into_iter()
            .map(|index| drawn[index].to_owned())
            .collect();

        open.clear();
        while !pools.is_empty() {
            for pool in &mut pools {
                let setting = &settings[pool.secret];
                let flaws = |new: &String| setting.flaws(new) + order.crossings(&setting.span, new);
                pool.candidates.sort_by_cached_key(flaws);
                let is_free = |new: &str| !present.contains(new) && taken.lacks(new, pool.kind);
                decoys[pool.secret] = next_free(&mut pool.candidates, is_free, &forbidden)?;
                taken.add(&decoys[pool.secret]);
                order.settle(&setting.span, &decoys[pool.secret]);
            }
            open.extend(
                pools.extract_if(.., |pool| decoys[pool.secret].is_empty()).map(|pool| pool.secret),
            );
            let colliding =
                holding_one_another(&decoys, pools.iter().map(|pool| pool.secret).collect())?;
            pools.retain(|pool| colliding.contains(&pool.secret));
        }
        if open.is_empty() {
            return Ok(decoys);
        }
    }
    Err(InputError(format!(
        "every decoy tried for {} collides with the prompt or another secret; give one with --swap",
        entries[open[0]].label
    )))
}

/// Which of the secrets can be given no decoy that makes sense in its sentence.
pub(crate) fn wanted(prompt: &str, secrets: &[&str]) -> Result<Vec<usize>, InputError> {
    let places = Matcher::new(secrets)?.find(prompt)?.longest_first();
    let settings = Setting::of_each(prompt, &places, secrets.len());
    let is_wanted = |&index: &usize| {
        let value = &Digits::of(secrets[index]).in_ascii(secrets[index]);
        !shape::can_make_sense(value, Kind::of(value), settings[index].role)
    };
    Ok((0..secrets.len()).filter(is_wanted).collect())
}

/// The decoys that one secret might get.
struct Pool {
    secret: usize,
    kind: Kind,
    candidates: Vec<String>,
}

impl Pool {
    fn draw(
        secret: usize,
        value: &str,
        role: Role,
        reach: Reach,
        taken: &Taken,
        rng: &mut Rng,
    ) -> Self {
        let digits = Digits::of(value);
        let value = &digits.in_ascii(value);
        let kind = Kind::of(value);
        let mut seen = FxHashSet::default();
        let candidates = std::iter::repeat_with(|| shape::imitate(value, kind, role, reach, rng))
            .map(|new| digits.in_script(&new))
            .take(MOST_DRAWS)
            .filter(|new| taken.lacks(new, kind) && seen.insert(new.clone()))
            .take(CANDIDATES)
            .collect();
        Self { secret, kind, candidates }
    }
}

/// Takes candidates up to the first that is free and holds nothing forbidden. Empty if none is.
fn next_free(
    candidates: &mut Vec<String>,
    is_free: impl Fn(&str) -> bool,
    forbidden: &Reader,
) -> Result<String, InputError> {
    while !candidates.is_empty() {
        let candidate = candidates.remove(0);
        if is_free(&candidate) && forbidden.values_in(&candidate)?.is_empty() {
            return Ok(candidate);
        }
    }
    Ok(String::new())
}

/// Which of the `new` decoys hold another decoy, or stand in an older one.
fn holding_one_another(
    decoys: &[String],
    new: FxHashSet<usize>,
) -> Result<FxHashSet<usize>, InputError> {
    let reader = Reader::new(&decoys.iter().map(String::as_str).collect::<Vec<_>>())?;
    let mut colliding = FxHashSet::default();
    for (index, decoy) in decoys.iter().enumerate() {
        for other in reader.values_in(decoy)?.into_iter().filter(|&other| other != index) {
            colliding.insert(if new.contains(&index) { index } else { other });
        }
    }
    Ok(colliding)
}

/// Finds values as they are written, and as the disclosure search would read them.
struct Reader(Matcher, Search);

impl Reader {
    fn new(values: &[&str]) -> Result<Self, InputError> {
        Ok(Self(Matcher::new(values)?, Search::new(values)))
    }

    /// Whole values only: a decoy has to share a key's prefix or a URL's frame with its secret.
    fn values_in(&self, text: &str) -> Result<FxHashSet<usize>, InputError> {
        let read = self.1.find(text, &[]).into_iter().filter_map(|hit| match hit.found {
            Found::Value(index) => Some(index),
            Found::Part(_) | Found::Scattered(_) | Found::Run => None,
        });
        Ok(self.0.find(text)?.whole.iter().map(|place| place.value).chain(read).collect())
    }
}

/// The words in use, bare of case and punctuation: a quick test before the search.
#[derive(Default)]
struct Taken(FxHashSet<String>);

impl Taken {
    fn add(&mut self, text: &str) {
        let parts = text.split(|letter: char| !letter.is_alphanumeric());
        self.0.extend(text.split_whitespace().chain(parts).chain([text]).map(bare));
    }

    /// "30%" is too like "30 days", but a date or a quantity cannot help reusing its numbers.
    fn lacks(&self, decoy: &str, kind: Kind) -> bool {
        let is_new = |text| !self.0.contains(&bare(text));
        let may_reuse_words =
            matches!(kind, Kind::Date | Kind::Quantity) || !decoy.contains(char::is_alphanumeric);
        (is_new(decoy) || bare(decoy).is_empty())
            && (may_reuse_words || decoy.split_whitespace().any(is_new))
    }
}

fn bare(text: &str) -> String {
    fold(text).chars().filter(|letter| letter.is_alphanumeric()).collect()
}
