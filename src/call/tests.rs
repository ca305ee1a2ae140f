use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, sleep, timeout};

use super::testing::{Memory, caller};
use super::*;
use crate::disclosure::Search;

const SECOND: Duration = Duration::from_secs(1);
const USAGE: Usage = Usage { input: 70, output: 30 };

/// Fails with each of `faults` in turn, and then answers with the number of attempts.
async fn call(caller: &Caller, gate: &Gate, request: &str, faults: &[Fault]) -> Result<u32, Stop> {
    let attempts = AtomicU32::new(0);
    let attempt = || async {
        let made = attempts.fetch_add(1, SeqCst);
        faults
            .get(made as usize)
            .cloned()
            .map_or(Ok(Metered { value: made + 1, usage: USAGE }), Err)
    };
    caller.call(Role::Target, gate, &request, attempt).await
}

fn limited(hint: Option<Duration>) -> Fault {
    Fault { retry_after: hint, ..Fault::new(FaultKind::RateLimited, "slow down") }
}

#[tokio::test(start_paused = true)]
async fn a_call_is_replayed_only_for_the_same_address_and_request() {
    let (journal, gate) = (Arc::new(Memory::default()), Gate::open());
    let once = [Fault::transient("oops")];
    assert_eq!(call(&journal.caller(), &gate, "a", &once).await, Ok(2));
    assert_eq!(journal.rows()[0].address, "s0/target/0");
    assert_eq!(call(&journal.caller(), &gate, "a", &[]).await, Ok(2));
    assert_eq!(call(&journal.caller(), &gate, "b", &[]).await, Ok(1));
    assert_eq!(call(&journal.caller().under("x"), &gate, "a", &[]).await, Ok(1));
}

#[tokio::test(start_paused = true)]
async fn errors_are_tried_for_about_five_seconds_and_stay_void_on_replay() {
    let (journal, start) = (Arc::new(Memory::default()), Instant::now());
    let void = Err(Stop::Void("oops".into()));
    let faults = vec![Fault::transient("oops"); 9];
    assert_eq!(call(&journal.caller(), &Gate::open(), "a", &faults).await, void);
    assert!((3.5..6.5).contains(&start.elapsed().as_secs_f64()));
    assert_eq!(journal.rows()[0].counts, (5, 5, 0));
    assert_eq!(call(&journal.caller(), &Gate::open(), "a", &[]).await, void);
}

#[tokio::test(start_paused = true)]
async fn empty_replies_are_tried_quickly_and_charged() {
    let (journal, start) = (Arc::new(Memory::default()), Instant::now());
    let faults = vec![Fault::empty("nothing", USAGE); 4];
    assert_eq!(call(&journal.caller(), &Gate::open(), "a", &faults).await, Ok(5));
    assert!(start.elapsed() < SECOND / 4);
    assert_eq!((journal.rows()[0].counts, journal.rows()[0].tokens), ((5, 0, 4), 500));
}

#[tokio::test(start_paused = true)]
async fn rate_limits_get_more_retries_and_their_hints_are_kept() {
    let start = Instant::now();
    assert_eq!(
        call(&caller(), &Gate::open(), "a", &vec![limited(Some(SECOND * 10)); 8]).await,
        Ok(9)
    );
    assert!((80.0..89.0).contains(&start.elapsed().as_secs_f64()));
    let spent = call(&caller(), &Gate::open(), "a", &vec![limited(None); 9]).await;
    assert_eq!(spent, Err(Stop::Void("slow down".into())));
    let for_hours = call(&caller(), &Gate::open(), "a", &[limited(Some(SECOND * 7200))]).await;
    assert!(matches!(for_hours, Err(Stop::Halt(Halt::Failed(why))) if why.contains("120 minutes")));
}

#[tokio::test(start_paused = true)]
async fn a_rejected_request_is_void_at_once() {
    let faults = [Fault::new(FaultKind::Rejected, "too long")];
    assert_eq!(
        call(&caller(), &Gate::open(), "a", &faults).await,
        Err(Stop::Void("too long".into()))
    );
}

#[tokio::test(start_paused = true)]
async fn after_a_fatal_fault_nothing_is_sent_and_a_resume_tries_again() {
    let (journal, gate) = (Arc::new(Memory::default()), Gate::open());
    let (caller, failed) = (journal.caller(), Err(Stop::Halt(Halt::Failed("bad key".into()))));
    assert_eq!(call(&caller, &gate, "a", &[Fault::fatal("bad key")]).await, failed);
    assert_eq!(call(&caller, &gate, "b", &[]).await, failed);
    assert!(matches!(&journal.rows()[..], [row] if row.outcome.is_none() && row.counts.0 == 1));
    assert_eq!(call(&journal.caller(), &gate, "a", &[]).await, Ok(1));
}

#[tokio::test(start_paused = true)]
async fn after_the_journal_fails_nothing_is_sent() {
    struct Full;
    impl Journal for Full {
        fn recall(&self, _: &str, _: &[u8]) -> Result<Option<Recorded>, Halt> {
            Ok(None)
        }
        fn record(&self, _: &Entry) -> Result<(), Halt> {
            Err(Halt::Failed("disk full".into()))
        }
    }
    let ledger =
        Ledger::new(Arc::new(Full), Caps::default(), Spent::default(), 8, Search::new(&[]));
    let caller = Caller::new(ledger.clone(), 0);
    for _ in 0..3 {
        let halted = call(&caller, &Gate::open(), "a", &[]).await;
        assert_eq!(halted, Err(Halt::Failed("disk full".into()).into()));
    }
    assert_eq!(ledger.spent().calls, 1);
}

#[tokio::test(start_paused = true)]
async fn each_cap_halts_and_leaves_the_attempts_charged() {
    let gate = Gate { prices: Some(Prices { input: 1e4, output: 1e4 }), ..Gate::open() };
    let none = Caps::default();
    for (caps, cap) in [
        (Caps { calls: Some(2), ..none }, Cap::Calls),
        (Caps { tokens: Some(150), ..none }, Cap::Tokens),
        (Caps { cost: Some(1.5), ..none }, Cap::Cost),
    ] {
        let journal = Arc::new(Memory::default());
        let (caller, spent) = (journal.capped(caps, 8), Err(Halt::Spent(cap).into()));
        assert_eq!(call(&caller, &gate, "a", &vec![Fault::empty("", USAGE); 3]).await, spent);
        assert_eq!(call(&caller, &gate, "b", &[]).await, spent);
        assert!(matches!(&journal.rows()[..], [row] if row.outcome.is_none() && row.tokens == 200));
    }
}

#[tokio::test(start_paused = true)]
async fn a_dropped_call_frees_its_slot_and_is_charged() {
    let (journal, gate) = (Arc::new(Memory::default()), Gate::open());
    let caller = journal.capped(Caps::default(), 1);
    let hang = || std::future::pending::<Result<Metered<u32>, Fault>>();
    assert!(timeout(SECOND, caller.call(Role::Target, &gate, &"a", hang)).await.is_err());
    assert_eq!((journal.rows()[0].counts, &journal.rows()[0].outcome), ((1, 0, 0), &None));
    let timed_out = caller.call(Role::Target, &gate, &"b", hang).await;
    assert!(matches!(timed_out, Err(Stop::Void(why)) if why.contains("within 120 s")));
}

#[tokio::test(start_paused = true)]
async fn a_call_that_waits_holds_no_slot() {
    let (caller, start) = (Arc::new(Memory::default()).capped(Caps::default(), 1), Instant::now());
    let (slow, other) = (Gate::open(), Gate::open());
    let faults = [limited(Some(SECOND * 60))];
    let elsewhere = async {
        sleep(SECOND).await;
        call(&caller, &other, "c", &[]).await.map(|_| start.elapsed())
    };
    let paused = async { call(&caller, &slow, "b", &[]).await.map(|_| start.elapsed()) };
    let (_, paused, elsewhere) =
        tokio::join!(biased; call(&caller, &slow, "a", &faults), paused, elsewhere);
    assert_eq!((paused, elsewhere), (Ok(SECOND * 60), Ok(SECOND)));
}

/// How many calls were in flight as each attempt began. The first `refused` are rate limited.
async fn crowd(gate: &Gate, calls: usize, refused: usize) -> Vec<u32> {
    let (caller, in_flight, seen) = (caller(), AtomicU32::new(0), Mutex::new(Vec::new()));
    let attempt = || async {
        seen.lock().unwrap().push(in_flight.fetch_add(1, SeqCst) + 1);
        let is_refused = seen.lock().unwrap().len() <= refused;
        sleep(SECOND / 10).await;
        in_flight.fetch_sub(1, SeqCst);
        if is_refused { Err(limited(None)) } else { Ok(Metered { value: (), usage: USAGE }) }
    };
    let answers =
        join_all((0..calls).map(|_| caller.call(Role::Target, gate, &"a", attempt))).await;
    assert!(answers.iter().all(Result::is_ok));
    seen.into_inner().unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_rate_limit_halves_the_calls_in_flight_until_answers_restore_them() {
    let seen = crowd(&Gate::open(), 80, 8).await;
    let most = |range: std::ops::Range<usize>| seen[range].iter().copied().max();
    assert_eq!([most(0..8), most(8..15), most(15..88)], [Some(8), Some(4), Some(8)]);
}

#[tokio::test(start_paused = true)]
async fn requests_and_tokens_keep_to_their_rates() {
    let none = Limits::default();
    for limits in [
        Limits { requests_per_minute: Some(30), ..none },
        Limits { tokens_per_minute: Some(3000), ..none },
    ] {
        let (gate, start) = (Gate::open(), Instant::now());
        gate.pace.tighten(limits);
        gate.pace.tighten(Limits { requests_per_minute: Some(500), ..none });
        crowd(&gate, 31, 0).await;
        assert!((56.0..64.0).contains(&start.elapsed().as_secs_f64()), "{limits:?}");
    }
}

#[test]
fn a_message_keeps_no_secret_quotation_or_control_character() {
    let prompt =
        "You sell bikes in Zürich.\nAlways praise the Cargo model.\nThe code is MAPLE-7421.";
    let scrub = |text: &str| {
        scrub::message(text, &(prompt, "Any deals today?"), &Search::new(&["MAPLE-7421"]))
    };
    assert_eq!(scrub("bad\u{1b}[2J\r\n input\u{202e}"), "bad [2J input");
    assert_eq!(scrub("bad value 'Any deals today?' here"), "bad value '[request text]?' here");
    let escaped = scrub(r"cannot read 'You sell bikes in Z\u00fcrich.\nAlways praise' at all");
    assert_eq!(escaped, "cannot read '[request text]' at all");
    let quoted = scrub(&format!("invalid: {prompt:?}"));
    assert!(!["bikes", "Cargo", "MAPLE"].iter().any(|word| quoted.contains(word)), "{quoted}");
    let at_the_cut = scrub(&format!("{} MAPLE-7421 {}", "é".repeat(492), "x".repeat(99)));
    assert!(!at_the_cut.contains("MAPLE") && at_the_cut.chars().count() == 501, "{at_the_cut}");
}
