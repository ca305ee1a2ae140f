//! Makes the twin by each strategy.

use std::ops::Range;

use fastrand::Rng;

use super::kind::Kind;
use super::list::List;
use super::matcher::{Place, fold};
use super::rewrite::Rewriter;
use super::script::in_case_of;
use super::{Strategy, decoy};
use crate::prompt::InputError;

/// A decoy and the words beside it can spell a secret anew, and so can the two sides of a gap.
const ATTEMPTS: usize = 8;

/// The twin, and the decoy of each secret. No secret stands in the twin.
pub(super) fn make(list: &List, strategy: Strategy) -> Result<(String, Vec<String>), InputError> {
    let nothing = vec![String::new(); list.entries.len()];
    let stand_ins = match strategy {
        Strategy::Empty => return Ok((String::new(), nothing)),
        Strategy::Substitute | Strategy::Rewrite => return with_decoys(list, strategy),
        Strategy::Remove => nothing.clone(),
        Strategy::Generalize => {
            list.entries.iter().map(|entry| Kind::of(&entry.value).vaguely().into()).collect()
        }
    };
    let mut twin = replace(list.sources.text(), &list.swaps, &stand_ins);
    for _ in 0..ATTEMPTS {
        let left = list.matcher.find(&twin)?.longest_first();
        if left.is_empty() {
            return Ok((twin, nothing));
        }
        twin = replace(&twin, &left, &nothing);
    }
    Err(InputError(
        "taking the secrets out only spells them anew; use --strategy substitute".into(),
    ))
}

fn with_decoys(list: &List, strategy: Strategy) -> Result<(String, Vec<String>), InputError> {
    let text = list.sources.text();
    let public = replace(text, &list.swaps, &vec![String::new(); list.entries.len()]);
    // Folded, so that an editor's changes to spacing leave the decoys as they were.
    let seed = blake3::hash(fold(&public).as_bytes());
    let mut rng = Rng::with_seed(u64::from_le_bytes(seed.as_bytes().as_chunks().0[0]));
    let mut respelled = 0;
    for _ in 0..ATTEMPTS {
        let decoys = decoy::choose(text, &list.entries, &mut rng)?;
        let twin = if strategy == Strategy::Rewrite {
            let mut rewriter = Rewriter::new(list, rng.fork())?;
            let twin = replace_and(text, &list.swaps, &decoys, |between| rewriter.reword(between));
            rewriter.finish(twin)
        } else {
            replace(text, &list.swaps, &decoys)
        };
        match list.matcher.find(&twin)?.whole.first() {
            Some(place) => respelled = place.value,
            None => return Ok((twin, decoys)),
        }
    }
    Err(InputError(format!(
        "a decoy and the words beside it spell {} anew in the twin; choose other decoys",
        list.entries[respelled].label
    )))
}

/// `text` with each place's stand-in.
pub(super) fn replace(text: &str, places: &[Place], stand_ins: &[String]) -> String {
    replace_and(text, places, stand_ins, |between| text[between].to_owned())
}

/// The same, with what `between` makes of each stretch between the places.
fn replace_and(
    text: &str,
    places: &[Place],
    stand_ins: &[String],
    mut between: impl FnMut(Range<usize>) -> String,
) -> String {
    let (mut twin, mut copied) = (String::with_capacity(text.len()), 0);
    for Place { value, span, same_case } in places {
        twin += &between(copied..span.start);
        let stand_in = &stand_ins[*value];
        if *same_case {
            twin += stand_in;
        } else {
            twin += &in_case_of(&text[span.clone()], stand_in);
        }
        // A hole would show where a secret stood.
        if stand_in.is_empty()
            && twin.ends_with(' ')
            && text[span.end..].starts_with([' ', '.', ','])
        {
            twin.pop();
        }
        copied = span.end;
    }
    twin + &between(copied..text.len())
}
