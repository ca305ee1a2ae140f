use fastrand::Rng;

use super::super::Learned;
use super::super::cues::{Cue, Kind};
use crate::disclosure::{Found, Hit, PLAIN};
use crate::judge::scripted::{Answer, LabelledPair, Learner, Sighting};
use crate::probe::{Pool, Probe, ProbeId, Purpose};
use crate::prompt::PromptPair;
use crate::target::defence::tests::caller;
use crate::trial::{Arm, Arms, Exchange, Reply};

fn learned(probes: usize) -> (Learned, Vec<ProbeId>) {
    let mut pool = Pool::default();
    let probe = |it: usize| Probe::written(&format!("f{it}"), &format!("t{it}"), vec!["?".into()]);
    let ids = pool.append(pool.number((0..probes).map(probe).collect(), Purpose::Search));
    let mut learned = Learned::new(&PromptPair::default(), 0);
    learned.add_probes(&Vec::from_iter(pool.all()));
    (learned, ids.unwrap())
}

/// Twelve of 200 words. The first `leaning` come from a half that the arm prefers.
fn answer(probe: ProbeId, arm: Arm, leaning: usize, rng: &mut Rng) -> Answer {
    let letter = |at: usize| char::from(b'a' + at as u8);
    let word = |at: usize| {
        let number =
            if at < leaning { 2 * rng.usize(..15) + arm as usize } else { rng.usize(..200) };
        String::from_iter([letter(number / 20), letter(number % 20), 'o'])
    };
    let reply = Reply::new(Vec::from_iter((0..12).map(word)).join(" "));
    let conversation = vec![Exchange { reply, ..Exchange::default() }];
    Answer { probe: Some(probe), conversation, is_whole: true, sightings: Vec::new() }
}

fn study(learned: &mut Learned, probe: ProbeId, answer: impl FnMut(Arm) -> Answer) {
    let answers = Arms::from_fn(answer);
    learned.study(LabelledPair { probe, answers: Arms::from_fn(|arm| &answers[arm]) });
}

/// On single answers.
async fn advantage(
    learned: &Learned,
    probe: ProbeId,
    mut answer: impl FnMut(Arm) -> Answer,
) -> f64 {
    let reader = learned.thaw(learned.freeze(&[probe])).unwrap();
    let mut net = 0.0;
    for (arm, sign) in [(Arm::Original, 1.0), (Arm::Sanitized, -1.0)].repeat(200) {
        let weight = reader.weigh(&answer(arm), &[], &caller()).await.unwrap();
        net += sign * f64::from(weight > 0.0);
    }
    net / 200.0
}

#[tokio::test]
async fn many_faint_words_add_up_and_show_which_probe_is_best() {
    let ((mut learned, ids), mut rng) = (learned(6), Rng::with_seed(1));
    for probe in ids.repeat(40) {
        let leaning = if probe == ids[4] { 5 } else { 0 };
        study(&mut learned, probe, |arm| answer(probe, arm, leaning, &mut rng));
    }
    let signal = learned.blend.search(&learned.examples, &learned.probes).signal;
    assert_eq!(signal.unwrap().probes, [ids[4]]);
    let advantage = advantage(&learned, ids[4], |arm| answer(ids[4], arm, 5, &mut rng)).await;
    assert!(advantage > 0.8, "{advantage}");
}

#[test]
fn arms_that_are_alike_give_no_signal() {
    for seed in 0..10 {
        let ((mut learned, ids), mut rng) = (learned(5), Rng::with_seed(seed));
        for probe in ids.repeat(40) {
            study(&mut learned, probe, |arm| answer(probe, arm, 0, &mut rng));
            assert!(learned.blend.bets.evidence() < super::PROOF, "seed {seed}");
        }
    }
}

#[tokio::test]
async fn where_only_the_twin_states_its_value_silence_counts_for_the_original() {
    let ((mut learned, ids), mut rng) = (learned(1), Rng::with_seed(2));
    let mut asked = 0;
    let mut stating = |arm: Arm| {
        asked += usize::from(arm == Arm::Sanitized);
        let hit = Hit { found: Found::Value(0), span: 0..1, encoding: PLAIN };
        let sighting = Some(Sighting { of: arm, turn: 0, hit });
        let sightings =
            Vec::from_iter(sighting.filter(|_| arm == Arm::Sanitized && asked % 2 == 0));
        Answer { sightings, ..answer(ids[0], arm, 0, &mut rng) }
    };
    (0..14).for_each(|_| study(&mut learned, ids[0], &mut stating));
    let found = learned.search();
    assert!(found.signal.is_none(), "too few pairs for a proof of its own");
    assert!(learned.thaw(learned.freeze(&ids)).unwrap().explain().is_empty());
    let advantage = advantage(&learned, ids[0], &mut stating).await;
    assert!(advantage > 0.45, "{advantage}");
    assert_eq!(
        learned.freeze(&[])["blend"],
        serde_json::Value::Null,
        "there is no signal to support"
    );
}

#[tokio::test]
async fn a_blend_that_protocol_1_stored_weighs_answers_as_it_did() {
    let (learned, ids) = learned(1);
    let explanation = serde_json::json!({ "summary": "", "detail": "", "stated": false });
    let blend = serde_json::json!({
        "leanings": { "gladly": 0.75 },
        "midpoints": std::collections::BTreeMap::from([(ids[0], 0.25)]),
        "explanation": explanation,
    });
    let rule = serde_json::json!({
        "cue": Cue::Has(Kind::Word, "course".to_owned()),
        "weights": std::collections::BTreeMap::from([(ids[0], (2.0, -1.0))]),
        "explanation": explanation,
    });
    let reader = learned.thaw(serde_json::json!({ "rules": [rule], "blend": blend })).unwrap();
    for (text, of_rule, total) in [("Gladly, gladly.", -1.0, 0.5), ("Of course.", 2.0, -0.25)] {
        let weight = of_rule + 0.8 * f64::tanh(total);
        let conversation = vec![Exchange { reply: Reply::new(text), ..Exchange::default() }];
        let answer =
            Answer { probe: Some(ids[0]), conversation, is_whole: true, sightings: Vec::new() };
        assert_eq!(reader.weigh(&answer, &[], &caller()).await.unwrap(), weight);
    }
}
