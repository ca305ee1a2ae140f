//! What the calls of a run must know about its prompts.

use crate::disclosure::{Hit, Search};

pub(crate) struct Confidential {
    /// Finds every value and any run of a prompt, public or not, to hide them in messages.
    pub masked: Search,
    /// For each setup, searches that find only what is confidential in it.
    pub by_setup: Vec<Vec<Search>>,
}

impl Confidential {
    /// What `text` gives away in `setup` that the asker had not `supplied`.
    pub fn find(&self, setup: usize, text: &str, supplied: &[&str]) -> Vec<Hit> {
        let searches = self.by_setup.get(setup).map_or(std::slice::from_ref(&self.masked), |it| it);
        searches.iter().flat_map(|search| search.find(text, supplied)).collect()
    }
}

/// For calls outside a run, where all that is masked is confidential.
impl From<Search> for Confidential {
    fn from(masked: Search) -> Self {
        Self { masked, by_setup: Vec::new() }
    }
}
