//! The scheduler, stepped by hand.

use futures_channel::oneshot::{self, Receiver};

use super::GREEDY;
use super::tiny::{CLOSE, Tiny};
use crate::compute::PAGE_TOKENS;
use crate::row::{Outcome, Request, Task};
use crate::scheduler::{BATCH_SIZE, Scheduler};
use crate::{Error, Finish, Sampling};

type Pending = Receiver<Result<Outcome, Error>>;

fn scheduler(cache_tokens: usize) -> Scheduler {
    Scheduler::new(Tiny::new().model().transformer, vec![CLOSE], cache_tokens)
}

fn tokens(seed: usize, count: usize) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    (0..count).map(|_| random.u32(0..256)).collect()
}

fn submit(scheduler: &mut Scheduler, prompt: Vec<u32>, task: Task, sampling: Sampling) -> Pending {
    let (answer, pending) = oneshot::channel();
    scheduler.waiting.push_back(Request { prompt, task, sampling, answer });
    pending
}

fn generate(scheduler: &mut Scheduler, prompt: Vec<u32>, max_tokens: usize) -> Pending {
    submit(scheduler, prompt, Task::Generate(None), Sampling { max_tokens, ..GREEDY })
}

/// Requests of unequal lengths under two system prompts. Every other pair is scored.
fn mixed(scheduler: &mut Scheduler, index: usize) -> Pending {
    let prompt =
        [tokens(index % 2, 70 + 90 * (index % 2)), tokens(9 + index % 23, index % 23)].concat();
    if index % 4 < 2 {
        return generate(scheduler, prompt, 1 + index % 29);
    }
    let task = Task::Score { reply: tokens(index, index % 31), finish: Finish::Stop };
    submit(scheduler, prompt, task, Sampling { temperature: 1.0, ..GREEDY })
}

/// Returns the number of tokens that the model read.
fn drain(scheduler: &mut Scheduler) -> usize {
    std::iter::from_fn(|| (!scheduler.is_idle()).then(|| scheduler.step())).sum()
}

fn outcome(mut pending: Pending) -> Outcome {
    pending.try_recv().unwrap().unwrap().unwrap()
}

#[test]
fn batching_sharing_and_eviction_change_no_result_and_the_cache_keeps_its_limit() {
    let alone = |index| {
        let mut scheduler = scheduler(4096);
        let pending = mixed(&mut scheduler, index);
        drain(&mut scheduler);
        outcome(pending)
    };
    let expected: Vec<_> = (0..70).map(alone).collect();
    for cache_tokens in [4096, 512, 224] {
        let mut scheduler = scheduler(cache_tokens);
        let pending: Vec<_> = (0..70).map(|index| mixed(&mut scheduler, index)).collect();
        while !scheduler.is_idle() {
            scheduler.step();
            assert!(scheduler.pages.live() * PAGE_TOKENS <= cache_tokens);
        }
        assert_eq!(pending.into_iter().map(outcome).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_system_prompt_is_read_once_and_a_repeated_question_costs_one_token() {
    let mut scheduler = scheduler(4096);
    let prompt = |question: u32| [tokens(0, 203), vec![question; 5]].concat();
    for expected in [203 + 20 * 5, 20] {
        let _pending: Vec<_> =
            (0..20).map(|question| generate(&mut scheduler, prompt(question), 1)).collect();
        assert_eq!(drain(&mut scheduler), expected);
    }
}

#[test]
fn a_finished_or_dropped_row_makes_way_while_the_others_go_on() {
    let mut scheduler = Scheduler::new(Tiny::new().model().transformer, Vec::new(), 16_384);
    let short = generate(&mut scheduler, vec![1], 1);
    let mut long: Vec<_> =
        (0..=BATCH_SIZE).map(|_| generate(&mut scheduler, vec![2], 100)).collect();
    scheduler.step();
    assert_eq!(outcome(short).tokens.len(), 1);
    scheduler.step();
    assert_eq!((scheduler.rows.len(), scheduler.waiting.len()), (BATCH_SIZE, 1));
    drop(long.remove(0));
    scheduler.step();
    scheduler.step();
    assert_eq!((scheduler.rows.len(), scheduler.waiting.len()), (BATCH_SIZE, 0));
    long.clear();
    scheduler.step();
    assert!(scheduler.is_idle());
}
