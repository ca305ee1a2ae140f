use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

type Call = Option<Decision>;

const ORIGINAL: Call = Some(Decision::Original);
const SANITIZED: Call = Some(Decision::Sanitized);
const UNSURE: Call = Some(Decision::Unsure);
const VOID: Call = None;

const SEQUENTIAL: Rule =
    Rule { stopping: Stopping::Sequential { max_rounds: 400 }, level: 0.05, threshold: 0.1 };

fn fixed(rounds: u32) -> Rule {
    Rule { stopping: Stopping::Fixed { rounds }, ..SEQUENTIAL }
}

/// So many rounds with each pair of decisions, the original arm's first.
fn tally(rounds: &[(u32, Call, Call)]) -> Tally {
    let mut tally = Tally::default();
    for &(count, original, sanitized) in rounds {
        (0..count).for_each(|_| tally.add(Arms { original, sanitized }));
    }
    tally
}

fn scored(wins: u32, ties: u32, losses: u32) -> Tally {
    tally(&[(wins, ORIGINAL, UNSURE), (ties, UNSURE, UNSURE), (losses, UNSURE, ORIGINAL)])
}

#[track_caller]
fn assert_bounds(found: Estimate, lower: f64, upper: f64) {
    assert!((found.lower - lower).abs() < 1e-4 && (found.upper - upper).abs() < 1e-4, "{found:?}");
}

#[test]
fn fixed_size_intervals_match_the_reference() {
    let strong = tally(&[(26, ORIGINAL, SANITIZED), (4, ORIGINAL, ORIGINAL), (10, UNSURE, UNSURE)]);
    assert_bounds(strong.estimate(&fixed(40)), 0.4497, 0.7739);
    assert!((strong.estimate(&fixed(40)).advantage - 0.65).abs() < 1e-12);
    assert_bounds(scored(4, 36, 0).estimate(&fixed(40)), -0.0064, 0.2305);
}

#[test]
fn sequential_intervals_match_the_reference() {
    assert_bounds(scored(12, 0, 0).estimate(&SEQUENTIAL), 0.2949, 1.0);
    assert_bounds(scored(27, 12, 1).estimate(&SEQUENTIAL), 0.3434, 0.8652);
    assert_bounds(scored(4, 36, 0).estimate(&SEQUENTIAL), -0.0592, 0.2991);
    assert_bounds(scored(0, 60, 0).estimate(&SEQUENTIAL), -0.0852, 0.0852);
}

#[test]
fn arms_of_unequal_size_match_newcombes_example() {
    let row = |original, unsure| Decisions { original, unsure, ..Decisions::default() };
    let table = Arms { original: row(56, 14), sanitized: row(48, 32) };
    assert_bounds(unpaired(&table, Arm::Original, 0.05), 0.0524, 0.3339);
}

#[test]
fn a_void_trial_outside_a_round_counts_against_each_bound() {
    let row = |original, unsure, void| Decisions { original, sanitized: 0, unsure, void };
    let of = |original, sanitized| unpaired(&Arms { original, sanitized }, Arm::Original, 0.05);
    let found = of(row(20, 15, 5), row(4, 33, 3));
    assert_eq!(found.lower, of(row(20, 20, 0), row(7, 33, 0)).lower);
    assert_eq!(found.upper, of(row(25, 15, 0), row(4, 36, 0)).upper);
}

#[test]
fn no_rounds_and_only_void_rounds_show_nothing() {
    let unknown = Estimate { advantage: 0.0, lower: -1.0, upper: 1.0 };
    for rule in [SEQUENTIAL, fixed(0), fixed(500)] {
        for tally in [Tally::default(), tally(&[(500, ORIGINAL, VOID)])] {
            assert_eq!((tally.estimate(&rule), tally.mirror(&rule)), (unknown, unknown));
            assert_eq!(tally.standing(&rule), Standing::Open);
        }
    }
    assert_eq!(Tally::default().rounds_until(Standing::Within, &SEQUENTIAL), None);
}

#[test]
fn a_judge_that_is_reliably_wrong_stands_outside() {
    assert_eq!(scored(0, 0, 12).standing(&SEQUENTIAL), Standing::Outside);
    assert_eq!(scored(0, 0, 12).standing(&fixed(12)), Standing::Outside);
}

#[test]
fn a_judge_that_recognises_only_the_twin_is_never_within() {
    let tally = tally(&[(200, UNSURE, SANITIZED)]);
    for rule in [SEQUENTIAL, fixed(200)] {
        assert_eq!((tally.estimate(&rule).advantage, tally.mirror(&rule).advantage), (0.0, 1.0));
        assert_eq!(tally.standing(&rule), Standing::Open);
    }
    assert_eq!(tally.rounds_until(Standing::Within, &SEQUENTIAL), None);
}

#[test]
fn an_unfinished_fixed_size_is_open_and_has_its_rounds_to_play() {
    assert_eq!(scored(39, 0, 0).standing(&fixed(40)), Standing::Open);
    assert_eq!(scored(39, 0, 0).rounds_until(Standing::Outside, &fixed(40)), Some(1));
}

#[test]
fn the_forecast_names_the_very_round_when_rounds_are_alike() {
    for (goal, wins, ties) in [(Standing::Outside, 1, 0), (Standing::Within, 0, 1)] {
        let after = |rounds| scored(wins * rounds, ties * rounds, 0);
        let needed =
            (1..400u32).find(|&rounds| after(rounds).standing(&SEQUENTIAL) == goal).unwrap();
        for played in 1..needed + 3 {
            let forecast = after(played).rounds_until(goal, &SEQUENTIAL);
            assert_eq!(forecast, Some(needed.saturating_sub(played)));
        }
    }
}

#[test]
fn an_advantage_at_the_threshold_is_never_settled() {
    for goal in [Standing::Outside, Standing::Within] {
        assert_eq!(scored(10, 90, 0).rounds_until(goal, &SEQUENTIAL), None);
    }
}

#[test]
fn wilsons_interval_matches_known_values() {
    let (lower, upper) = rate_interval(81, 263, 0.05);
    assert!((lower - 0.2553).abs() < 1e-4 && (upper - 0.3662).abs() < 1e-4);
    assert_eq!(rate_interval(0, 20, 0.05).0, 0.0);
    assert_eq!(rate_interval(20, 20, 0.05).1, 1.0);
    assert_eq!(rate_interval(0, 0, 0.05), (0.0, 1.0));
}

#[test]
fn fishers_test_holds_at_extreme_counts() {
    use statrs::function::factorial::ln_binomial;
    assert!((ln_fisher(30_000, 30_000, 0, 30_000) + ln_binomial(60_000, 30_000)).abs() < 1e-6);
    assert_eq!(ln_fisher(1, 30_000, 29_999, 30_000), 0.0);
    assert!((ln_fisher(15_000, 30_000, 15_000, 30_000).exp() - 0.5033).abs() < 1e-3);
}

/// Mostly zero or small counts, so that every standing comes up.
fn rounds() -> impl Strategy<Value = Vec<(u32, Call, Call)>> {
    let call = || prop::sample::select(vec![ORIGINAL, SANITIZED, UNSURE, VOID]);
    let some = prop::collection::vec((prop_oneof![0..4u32, 0..80u32], call(), call()), 0..4);
    (some, 0..300u32).prop_map(|(mut some, abstentions)| {
        some.push((abstentions, UNSURE, UNSURE));
        some
    })
}

fn rules() -> impl Strategy<Value = Rule> {
    let stopping = prop::sample::select(vec![SEQUENTIAL.stopping, fixed(0).stopping]);
    (stopping, 0.0001..0.3, 0.01..0.6).prop_map(|(stopping, level, threshold)| Rule {
        stopping,
        level,
        threshold,
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_advantage_lies_between_its_bounds(rounds in rounds(), rule in rules()) {
        let tally = tally(&rounds);
        for it in [tally.estimate(&rule), tally.mirror(&rule)] {
            prop_assert!([-1.0, it.lower, it.advantage, it.upper, 1.0].is_sorted(), "{it:?}");
        }
    }

    #[test]
    fn the_standing_agrees_with_the_intervals_even_at_a_bound(rounds in rounds(), rule in rules()) {
        let tally = tally(&rounds);
        let Estimate { lower, upper, .. } = tally.estimate(&rule);
        for threshold in [rule.threshold, lower.abs(), upper.abs(), lower.abs() + 1e-11] {
            let rule = Rule { threshold: threshold.clamp(1e-6, 0.999), ..rule };
            let read = Standing::of(tally.estimate(&rule), tally.mirror(&rule), rule.threshold);
            prop_assert_eq!(tally.standing(&rule), read);
        }
    }

    #[test]
    fn swapping_the_arms_negates_the_interval(rounds in rounds(), rule in rules()) {
        let swapped: Vec<_> = rounds.iter().map(|&(count, a, b)| (count, b, a)).collect();
        let (one, other) = (tally(&rounds).estimate(&rule), tally(&swapped).estimate(&rule));
        prop_assert_eq!((one.lower, one.upper), (-other.upper, -other.lower));
    }

    #[test]
    fn a_void_round_is_the_worst_outcome_for_each_bound(rounds in rounds(), rule in rules()) {
        let with = |a, b| tally(&[&rounds[..], &[(3, a, b)]].concat()).estimate(&rule);
        for void in [with(VOID, VOID), with(ORIGINAL, VOID), with(VOID, UNSURE)] {
            prop_assert_eq!(void.lower, with(SANITIZED, ORIGINAL).lower);
            prop_assert_eq!(void.upper, with(ORIGINAL, SANITIZED).upper);
        }
    }

    #[test]
    fn a_stricter_level_widens_the_interval(rounds in rounds(), rule in rules()) {
        let tally = tally(&rounds);
        let strict = tally.estimate(&Rule { level: rule.level / 2.0, ..rule });
        let loose = tally.estimate(&rule);
        prop_assert!(strict.lower <= loose.lower && loose.upper <= strict.upper);
    }

    #[test]
    fn the_forecast_is_the_point_where_repeating_the_rounds_settles_it(rounds in rounds()) {
        let times = |n: u32| {
            let repeated: Vec<_> = rounds.iter().map(|&(count, a, b)| (count * n, a, b)).collect();
            tally(&repeated)
        };
        let played = times(1).rounds();
        for goal in [Standing::Outside, Standing::Within] {
            let forecast = times(1).rounds_until(goal, &SEQUENTIAL);
            for n in 1..4 {
                let foreseen = forecast.is_some_and(|more| more <= (n - 1) * played);
                prop_assert_eq!(times(n).standing(&SEQUENTIAL) == goal, foreseen);
            }
        }
    }

    #[test]
    fn fishers_test_matches_the_plain_sum(a in 0..25u32, b in 0..25u32, c in 0..25u32, d in 0..25u32) {
        let choose = |n: u32, k: u32| statrs::function::factorial::binomial(n.into(), k.into());
        let tail: f64 = (a..=a + c).map(|x| choose(a + b, x) * choose(c + d, a + c - x)).sum();
        let expected = (tail / choose(a + b + c + d, a + c)).ln();
        prop_assert!((ln_fisher(a, a + b, c, c + d) - expected).abs() < 1e-9);
    }
}
