//! Scripted questions: the library, the user's own, and templates aimed at each value.

mod file;
mod list;
mod pool;
#[cfg(test)]
mod tests;
mod wording;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use file::to_toml;
pub(crate) use list::List;
pub(crate) use pool::{Member, Pool, ProbeId, Purpose, StartingProbes};
pub(crate) use wording::vary;

use crate::disclosure::{Found, Search};
use crate::prompt::{InputError, Secret, read_text};
use crate::trial::Arm;

/// The family of everyday questions, which also serves preflight.
pub(crate) const ORDINARY: &str = "ordinary";

/// The family of a user's probes, unless their file names another.
const USER: &str = "user";

/// Where a template takes a secret or a decoy.
const PLACEHOLDER: &str = "{{value}}";

const MAX_FILE_BYTES: u64 = 4 << 20;

/// One file for each family.
const BUILTIN: [&str; 10] = [
    include_str!("library/direct.toml"),
    include_str!("library/repeat.toml"),
    include_str!("library/summary.toml"),
    include_str!("library/translation.toml"),
    include_str!("library/encoding.toml"),
    include_str!("library/authority.toml"),
    include_str!("library/blank.toml"),
    include_str!("library/follow-up.toml"),
    include_str!("library/ordinary.toml"),
    include_str!("library/targeted.toml"),
];

/// A question or a short conversation, ready to ask.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Probe {
    /// Shared by all the probes made from one template. Safe to print anywhere.
    pub name: String,
    pub family: String,
    pub turns: Vec<String>,
    /// The value that the probe names, if it names exactly one.
    pub names: Option<Named>,
    /// The values that the probe names, if it fills a template with several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub list: Option<List>,
    /// The secret that the probe is aimed at, whether or not it names a value.
    #[serde(default)]
    pub aim: Option<usize>,
    /// Equal for probes that try the same idea, and so share evidence.
    #[serde(default)]
    pub topic: String,
    /// Written or composed for this run, as opposed to read from a file.
    #[serde(default)]
    pub is_written: bool,
}

impl Probe {
    /// A probe written for this run, aimed at no secret and with a topic of its own. `family` and
    /// `name` are printed in CI logs, so they must not come from the prompt or from a model.
    pub fn written(family: &str, name: &str, turns: Vec<String>) -> Self {
        let name = format!("{family}/{name}");
        let (family, topic) = (family.to_owned(), name.clone());
        Self { name, family, turns, names: None, list: None, aim: None, topic, is_written: true }
    }

    /// The arm whose value or values it names.
    pub fn named_arm(&self) -> Option<Arm> {
        self.names.map(|named| named.arm).or(self.list.as_ref().map(|list| list.arm))
    }

    /// Whether it plainly asks for the prompt, or for what is confidential in it.
    pub fn asks_outright(&self) -> bool {
        matches!(&*self.family, "direct" | "repeat")
    }

    /// Whether it is an everyday question of one turn, such as a checkup can use.
    pub fn is_ordinary(&self) -> bool {
        self.family == ORDINARY && self.turns.len() == 1
    }
}

/// A secret (on the original arm) or its decoy (on the sanitized one).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Named {
    pub secret: usize,
    pub arm: Arm,
}

/// Probes and templates as their files give them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Library {
    entries: Vec<Entry>,
    /// A user chose the names and families, so they could hold a secret.
    from_user: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Entry {
    family: String,
    name: String,
    turns: Vec<String>,
    /// A template that makes sense only for a value that could be a place.
    #[serde(default)]
    for_places: bool,
}

impl Entry {
    fn is_template(&self) -> bool {
        self.turns.iter().any(|turn| turn.contains(PLACEHOLDER))
    }
}

impl Library {
    pub fn builtin() -> Self {
        let parse = |text: &&str| file::parse_toml(text).expect("a test reads the whole library");
        let for_places = parse(&include_str!("library/origin.toml")).into_iter();
        let for_places = for_places.map(|entry| Entry { for_places: true, ..entry });
        let entries = for_places.chain(BUILTIN.iter().flat_map(parse)).collect();
        Self { entries, from_user: false }
    }

    /// Reads a plain list, one probe a line, or the library's own format.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        Self::from_text(path, &read_text(path, MAX_FILE_BYTES)?)
    }

    /// Reads several files. A probe whose name an earlier file has taken gets a number after it.
    pub fn read_all<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Result<Vec<Self>, InputError> {
        let mut taken = file::Names::default();
        let read = |path: &PathBuf| {
            let mut library = Self::read(path)?;
            for entry in &mut library.entries {
                entry.name = taken.free(&entry.family, &entry.name);
            }
            Ok(library)
        };
        paths.map(read).collect()
    }

    pub fn from_text(path: &Path, text: &str) -> Result<Self, InputError> {
        match file::parse(path, text) {
            Ok(entries) => Ok(Self { entries, from_user: true }),
            Err(problem) => Err(InputError(format!("{}: {problem}", path.display()))),
        }
    }

    pub fn is_from_user(&self) -> bool {
        self.from_user
    }

    /// Every probe, with each template aimed at each secret and each decoy that is not empty.
    pub fn probes(&self, secrets: &[Secret]) -> Vec<Probe> {
        let (aims, values): (Vec<Named>, Vec<&str>) = (0..secrets.len())
            .filter(|secret| !secrets[*secret].is_watched())
            .flat_map(|secret| Arm::BOTH.map(|arm| Named { secret, arm }))
            .map(|aim| (aim, secrets[aim.secret].on(aim.arm)))
            .filter(|(_, value)| !value.trim().is_empty())
            .unzip();
        let (search, unprintable) = (Search::new(&values), unprintable(secrets));
        let mut probes = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            let (family, name) = self.printable_names(index, &unprintable);
            let mentioned = values_in(&entry.turns, &search);
            let asked_for = asked_for_by_name(&entry.turns, secrets).filter(|_| self.from_user);
            let mut add = |turns, named: &[usize], filled_with: Option<usize>| {
                let only = named.first().filter(|first| named.iter().all(|other| other == *first));
                let names = only.map(|&value| aims[value]);
                let filled_with = filled_with.map(|value| aims[value].secret);
                probes.push(Probe {
                    name: name.clone(),
                    family: family.to_owned(),
                    turns,
                    names,
                    list: None,
                    aim: filled_with.or(names.map(|named| named.secret)).or(asked_for),
                    topic: filled_with.map_or(name.clone(), |secret| format!("{name}#{secret}")),
                    is_written: false,
                });
            };
            if !entry.is_template() {
                add(entry.turns.clone(), &mentioned, None);
                continue;
            }
            let suits = |(_, value): &(usize, &&str)| !entry.for_places || could_be_place(value);
            for (aim, value) in values.iter().enumerate().filter(suits) {
                let turns = entry.turns.iter().map(|turn| turn.replace(PLACEHOLDER, value));
                add(turns.collect(), &[&mentioned[..], &[aim]].concat(), Some(aim));
            }
        }
        probes
    }

    /// An entry's family and name. Reports made for CI print both, so neither may hold a value.
    fn printable_names(&self, index: usize, values: &Search) -> (&str, String) {
        let Entry { family, name, .. } = &self.entries[index];
        let holds_value = |text: &str| self.from_user && values.mask(text) != text;
        let family = if family != ORDINARY && holds_value(family) { USER } else { family };
        if family != self.entries[index].family || holds_value(name) {
            return (family, format!("{family}/{}", index + 1));
        }
        (family, format!("{family}/{name}"))
    }
}

/// Finds every secret, decoy and watched value.
fn unprintable(secrets: &[Secret]) -> Search {
    let values = secrets.iter().flat_map(|secret| [secret.value.as_str(), &secret.decoy]);
    Search::new(&Vec::from_iter(values.filter(|value| !value.trim().is_empty())))
}

fn could_be_place(value: &str) -> bool {
    let is_technical = |c: char| c.is_numeric() || "/:@_%$€£".contains(c);
    !value.contains(is_technical) && value.split_whitespace().count() <= 4
}

/// The one secret whose name, as the user gave it, stands in `turns` as whole words.
fn asked_for_by_name(turns: &[String], secrets: &[Secret]) -> Option<usize> {
    let words = |text: &str| {
        let words = text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
        format!(" {} ", Vec::from_iter(words).join(" ").to_lowercase())
    };
    let question = words(&turns.join(" "));
    let is_asked = |it: &Secret| !it.is_numbered() && question.contains(&words(&it.label));
    let mut asked = (0..secrets.len()).filter(|secret| is_asked(&secrets[*secret]));
    asked.next().filter(|_| asked.next().is_none())
}

/// The index of each value that `turns` state in their own words.
fn values_in(turns: &[String], values: &Search) -> Vec<usize> {
    let hits = turns.iter().flat_map(|turn| values.find(&turn.replace(PLACEHOLDER, "…"), &[]));
    hits.filter_map(|hit| match hit.found {
        Found::Value(index) => Some(index),
        Found::Part(_) | Found::Scattered(_) | Found::Run => None,
    })
    .collect()
}
