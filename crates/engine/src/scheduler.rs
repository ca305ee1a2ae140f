//! Continuous batching. Each step admits waiting requests, runs one forward pass over the unread
//! tokens of every row, and retires the rows that have ended.

use std::collections::VecDeque;
use std::sync::mpsc;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Error;
use crate::compute::{PAGE_TOKENS, PageCount, Sequence, Transformer};
use crate::prefixes::{Prefixes, common_start};
use crate::row::{Request, Row};

/// From about this many rows on, arithmetic and not the reading of weights limits a step.
pub(crate) const BATCH_SIZE: usize = 32;
/// The most tokens in one forward pass: more would push its activations out of the CPU's cache.
pub(crate) const STEP_TOKENS: usize = 144;
/// A request waits for another row to compute their common start if that saves this many tokens.
const WORTH_WAITING: usize = 8;

pub(crate) fn thread_pool() -> Result<ThreadPool, Error> {
    let builder = ThreadPoolBuilder::new().thread_name(|index| format!("engine-{index}"));
    builder.build().map_err(Error::stopped)
}

pub(crate) struct Scheduler {
    transformer: Transformer,
    end_tokens: Vec<u32>,
    pub(crate) waiting: VecDeque<Request>,
    pub(crate) rows: Vec<Row>,
    prefixes: Prefixes,
    pub(crate) pages: PageCount,
    page_limit: usize,
}

impl Scheduler {
    /// No request may be longer than `cache_tokens`.
    pub(crate) fn new(transformer: Transformer, end_tokens: Vec<u32>, cache_tokens: usize) -> Self {
        Self {
            transformer,
            end_tokens,
            waiting: VecDeque::new(),
            rows: Vec::new(),
            prefixes: Prefixes::default(),
            pages: PageCount::default(),
            page_limit: cache_tokens.div_ceil(PAGE_TOKENS),
        }
    }

    /// Serves requests on a new thread until the sender is dropped.
    pub(crate) fn spawn(mut self, pool: ThreadPool) -> Result<mpsc::Sender<Request>, Error> {
        let (sender, requests) = mpsc::channel();
        let serve = move || {
            while let Ok(first) = requests.recv() {
                self.waiting.push_back(first);
                while !self.is_idle() {
                    self.waiting.extend(requests.try_iter());
                    pool.install(|| self.step());
                }
            }
        };
        std::thread::Builder::new().name("engine".into()).spawn(serve).map_err(Error::stopped)?;
        Ok(sender)
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.rows.is_empty()
    }

    /// Returns the number of tokens that the model read.
    pub(crate) fn step(&mut self) -> usize {
        self.admit();
        let read = if self.rows.is_empty() { 0 } else { self.run_batch() };
        for row in self.rows.extract_if(.., |row| row.is_over()) {
            self.prefixes.remember(row.close());
        }
        read
    }

    fn admit(&mut self) {
        self.waiting.retain(|request| !request.answer.is_canceled());
        let mut index = 0;
        while index < self.waiting.len().min(BATCH_SIZE) && self.has_room() {
            let request = &self.waiting[index];
            // The last token is always read again, because its logits are not kept.
            let reusable = &request.prompt[..request.prompt.len() - 1];
            let (known, source) = self.longest_computed(reusable);
            let coming = self.rows.iter().map(|row| common_start(&row.request.prompt, reusable));
            if coming.max().is_some_and(|coming| coming >= known + WORTH_WAITING) {
                index += 1;
                continue;
            }
            // Holding the pages keeps them alive while older prompts are forgotten.
            let start = source.map_or_else(Sequence::default, |source| source.start(known));
            let own_pages = request.longest().div_ceil(PAGE_TOKENS) - known / PAGE_TOKENS;
            if !self.free_pages(own_pages) && !self.rows.is_empty() {
                break;
            }
            if let Some(request) = self.waiting.remove(index) {
                self.rows.push(Row::new(request, start.with_own_last_page()));
            }
        }
    }

    fn has_room(&self) -> bool {
        self.rows.len() < BATCH_SIZE
            && self.rows.iter().map(Row::unread).sum::<usize>() < STEP_TOKENS
    }

    fn longest_computed(&self, tokens: &[u32]) -> (usize, Option<&Sequence>) {
        (self.prefixes.iter().chain(self.rows.iter().map(|row| &row.sequence)))
            .map(|sequence| (common_start(sequence.tokens(), tokens), Some(sequence)))
            .max_by_key(|&(length, _)| length)
            .unwrap_or((0, None))
    }

    /// Makes room for `wanted` pages beyond those that the present rows may come to need.
    fn free_pages(&mut self, wanted: usize) -> bool {
        let promised: usize = (self.rows.iter())
            .map(|row| row.request.longest().div_ceil(PAGE_TOKENS) - row.sequence.page_count())
            .sum();
        while self.pages.live() + promised + wanted > self.page_limit {
            if !self.prefixes.forget_oldest() {
                return false;
            }
        }
        true
    }

    fn run_batch(&mut self) -> usize {
        // Every row gets one token, and the oldest rows get what is left.
        let mut spare = STEP_TOKENS - self.rows.len();
        let mut spans = Vec::with_capacity(self.rows.len());
        for row in &mut self.rows {
            let extra = (row.unread() - 1).min(spare);
            spare -= extra;
            spans.push(row.span(1 + extra));
        }
        let mut next = 0;
        let logit_rows: Vec<_> = (spans.iter())
            .map(|span| {
                next += span.wanted;
                next - span.wanted..next
            })
            .collect();
        let logits = self.transformer.forward(&mut spans, &self.pages);
        self.rows.par_iter_mut().zip(logit_rows).for_each(|(row, logit_rows)| {
            for index in logit_rows {
                row.advance(logits.row(index), &self.end_tokens);
            }
        });
        STEP_TOKENS - spare
    }
}
