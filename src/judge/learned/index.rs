//! Finds the examples of a group or of a cue, so that one search does not read them all for each.

use super::examples::{Examples, Test};
use super::scope::Group;
use crate::judge::scripted::breadth;

pub(super) struct Index<'a> {
    pub examples: &'a Examples,
    pub groups: &'a [Group],
    /// How many examples each group has.
    sizes: Vec<usize>,
    /// The examples that have cue `id` are `holders[starts[id]..starts[id + 1]]`.
    starts: Vec<usize>,
    holders: Vec<u32>,
}

impl<'a> Index<'a> {
    pub fn new(examples: &'a Examples, groups: &'a [Group]) -> Self {
        let mut starts = vec![0; examples.cues.len() + 1];
        examples.list.iter().flat_map(|it| it.cues()).for_each(|id| starts[id as usize] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        // Each cue's range is filled from its end, which leaves `starts` at its start.
        let mut holders = vec![0; total];
        for (at, example) in examples.list.iter().enumerate() {
            for id in example.cues() {
                starts[id as usize] -= 1;
                holders[starts[id as usize]] = at as u32;
            }
        }
        let size =
            |group: &Group| group.members.keys().map(|it| examples.of_probe(*it).len()).sum();
        Self { examples, groups, sizes: groups.iter().map(size).collect(), starts, holders }
    }

    pub fn size_of(&self, group: usize) -> usize {
        self.sizes[group]
    }

    /// The [`breadth`] of the probes that have been answered.
    pub fn breadth(&self) -> f64 {
        breadth(self.examples.probes())
    }

    /// Examples in order, among which are all those of `group` that show `test`.
    pub fn may_show(&self, test: Test, group: usize) -> Vec<usize> {
        let holders = test.id().map(|id| id as usize);
        let holders = holders.map(|id| &self.holders[self.starts[id]..self.starts[id + 1]]);
        let mut found: Vec<usize> = match holders.filter(|it| it.len() < self.sizes[group]) {
            Some(holders) => holders.iter().map(|at| *at as usize).collect(),
            None => {
                let members = self.groups[group].members.keys();
                members.flat_map(|probe| self.examples.of_probe(*probe)).copied().collect()
            }
        };
        found.sort_unstable();
        found
    }
}
