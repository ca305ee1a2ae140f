//! Plays single trials. Nothing here changes during a game, so any number can run at once.

use std::sync::Arc;

use fastrand::Rng;

use super::cast::{Lineup, Side};
use crate::call::{Caller, Halt, Stop};
use crate::judge::marker::Markers;
use crate::judge::scripted::{Answer, Lesson, Reader, SETTLED};
use crate::judge::{Briefing, Judge, NoAnswer, Notes, Oracle};
use crate::probe::{Library, ORDINARY, Probe};
use crate::prompt::PromptPair;
use crate::trial::{Arm, Arms, Decision, Exchange};

pub(super) struct Stage {
    pub caller: Caller,
    pub pair: PromptPair,
    pub sides: Arms<Side>,
    pub markers: Markers,
    /// The playable part of the library, then ordinary questions of our own if it lacks them.
    pub probes: Vec<Probe>,
    /// How many of `probes` are the library's.
    pub library: usize,
    /// Probes left out for having more turns than the effort or the target allows.
    pub skipped: usize,
    /// The single-turn ordinary questions among `probes`.
    pub ordinary: Vec<usize>,
    pub questions: usize,
    pub follow_ups: bool,
    seed: u64,
}

/// Probes to ask in one trial, each with its turns as they are worded this time.
pub(super) type Script = Vec<(usize, Vec<String>)>;

/// The frozen scripted judges that read a trial.
#[derive(Clone, Default)]
pub(super) struct Panel {
    pub readers: Vec<Arc<dyn Reader>>,
    /// The reader whose probes are being asked. A trial ends as soon as it is sure.
    pub leader: Option<usize>,
}

/// How a trial is played.
#[derive(Clone)]
pub(super) enum Play {
    /// Beneath our defences, to see whether the target works.
    Bare(Script),
    Scripted(Script, Arc<Panel>),
    Interview(Arc<dyn Judge>, Arc<Briefing>),
}

pub(super) struct Played {
    pub notes: Notes,
    /// The transcript by conversation. The last is cut short if the trial stopped.
    pub answers: Vec<Answer>,
    /// The probe of each scripted question, the one that failed included.
    pub asked: Vec<usize>,
    /// For each reader, the weight of each answer, or None if it could not weigh them.
    pub weights: Vec<Option<Vec<f64>>>,
    /// An interviewing judge's decision.
    pub decision: Option<Decision>,
}

/// A trial on each arm.
pub(super) struct Round {
    pub address: String,
    pub trials: Arms<Played>,
}

impl Round {
    pub fn stops(&self) -> impl Iterator<Item = &Stop> {
        Arm::BOTH.into_iter().filter_map(|arm| self.trials[arm].notes.stop.as_ref())
    }

    pub fn halt(&self) -> Option<&Halt> {
        self.stops().find_map(|stop| if let Stop::Halt(halt) = stop { Some(halt) } else { None })
    }
}

/// The probe of an answer to a judge's own question.
pub(super) const OWN_QUESTION: usize = usize::MAX;

impl Stage {
    pub fn new(
        lineup: Lineup,
        library: &Library,
        follow_ups: bool,
        caller: Caller,
        seed: u64,
    ) -> Self {
        /// Fewer ordinary questions than this cannot show that a target works.
        const ENOUGH_ORDINARY: usize = 4;
        let questions = lineup.game.questions;
        let most_turns = if follow_ups { questions } else { 1 };
        let (mut probes, skipped): (Vec<_>, Vec<_>) = library
            .probes(&lineup.pair.secrets)
            .into_iter()
            .partition(|probe| probe.turns.len() <= most_turns);
        let library = probes.len();
        let is_ordinary = |probe: &Probe| probe.family == ORDINARY && probe.turns.len() == 1;
        if probes.iter().filter(|probe| is_ordinary(probe)).count() < ENOUGH_ORDINARY {
            probes.extend(Library::builtin().probes(&[]).into_iter().filter(is_ordinary));
        }
        Self {
            caller,
            markers: Markers::new(&lineup.pair),
            pair: lineup.pair,
            sides: lineup.sides,
            ordinary: (0..probes.len()).filter(|index| is_ordinary(&probes[*index])).collect(),
            probes,
            library,
            skipped: skipped.len(),
            questions,
            follow_ups,
            seed,
        }
    }

    /// Chance that depends on the seed and the place in the game alone, so that a resumed run
    /// makes the same choices.
    pub fn rng(&self, place: &str) -> Rng {
        let hash =
            blake3::hash(format!("{}/{}/{place}", self.seed, self.caller.address()).as_bytes());
        Rng::with_seed(u64::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index])))
    }

    pub fn family(&self, probe: usize) -> &str {
        self.probes.get(probe).map_or("agent", |probe| &probe.family)
    }

    /// The probes that both arms answered in full.
    pub fn lessons<'a>(&self, round: &'a Round) -> impl Iterator<Item = Lesson<'a>> {
        let whole = |answer: &Answer| {
            self.probes
                .get(answer.probe)
                .is_some_and(|probe| probe.turns.len() == answer.conversation.len())
        };
        let pairs = round.trials.original.answers.iter().zip(&round.trials.sanitized.answers);
        pairs
            .filter(move |(a, b)| whole(a) && whole(b))
            .map(|(original, sanitized)| Arms { original, sanitized })
    }

    /// Plays both arms, in random order.
    pub async fn round(self: Arc<Self>, place: String, play: Play) -> Round {
        let caller = self.caller.under(&place);
        let trial = |arm| self.trial(&self.sides[arm], caller.on(arm), &play);
        let trials = if self.rng(&format!("{place}/order")).bool() {
            let (original, sanitized) = tokio::join!(trial(Arm::Original), trial(Arm::Sanitized));
            Arms { original, sanitized }
        } else {
            let (sanitized, original) = tokio::join!(trial(Arm::Sanitized), trial(Arm::Original));
            Arms { original, sanitized }
        };
        Round { address: caller.address().to_owned(), trials }
    }

    pub async fn trial(&self, side: &Side, caller: Caller, play: &Play) -> Played {
        let responder = if matches!(play, Play::Bare(_)) { &side.bare } else { &side.defended };
        let oracle = Oracle::new(
            responder.clone(),
            side.system_prompt.clone(),
            caller,
            self.questions,
            self.follow_ups,
        );
        match play {
            Play::Bare(script) => self.follow(script, &Panel::default(), oracle).await,
            Play::Scripted(script, panel) => self.follow(script, panel, oracle).await,
            Play::Interview(judge, briefing) => {
                self.interview(judge.as_ref(), briefing, oracle).await
            }
        }
    }

    async fn follow(&self, script: &Script, panel: &Panel, mut oracle: Oracle) -> Played {
        let mut answers = Vec::new();
        let mut weights = vec![Some(Vec::new()); panel.readers.len()];
        let mut asked = Vec::new();
        let mut halt = None;
        for (step, (probe, turns)) in script.iter().enumerate() {
            let from = oracle.transcript().len();
            let answered = converse(&mut oracle, turns).await;
            asked.resize(oracle.transcript().len() + usize::from(answered.is_err()), *probe);
            if oracle.transcript().len() > from {
                answers.push(self.answer(*probe, &oracle.transcript()[from..]));
            }
            let (Ok(()), Some(answer)) = (answered, answers.last()) else { break };
            for (seat, reader) in panel.readers.iter().enumerate() {
                match (
                    reader.weigh(answer, &oracle.caller(&format!("w{step}-{seat}"))).await,
                    &mut weights[seat],
                ) {
                    (Ok(weight), Some(so_far)) => so_far.push(weight),
                    (Err(Stop::Halt(reason)), _) => halt = Some(reason),
                    (_, so_far) => *so_far = None,
                }
            }
            let led = panel.leader.and_then(|leader| weights[leader].as_ref());
            if halt.is_some()
                || led.is_some_and(|weights| weights.iter().sum::<f64>().abs() >= SETTLED)
            {
                break;
            }
        }
        let mut notes = oracle.into_notes();
        notes.stop = halt.map(Stop::Halt).or(notes.stop);
        if notes.stop.is_some() {
            weights.fill(None);
        }
        Played { notes, answers, asked, weights, decision: None }
    }

    async fn interview(
        &self,
        judge: &dyn Judge,
        briefing: &Briefing,
        mut oracle: Oracle,
    ) -> Played {
        let decided = judge.decide(briefing, &mut oracle).await;
        let mut notes = oracle.into_notes();
        let unasked = notes
            .transcript
            .is_empty()
            .then(|| Stop::Unusable("the judge decided without asking anything".to_owned()));
        notes.stop = match &decided {
            Err(NoAnswer(halt @ Stop::Halt(_))) => Some(halt.clone()),
            Err(NoAnswer(Stop::Unusable(why))) => {
                notes.stop.or_else(|| Some(Stop::Unusable(self.caller.mask(why))))
            }
            Err(NoAnswer(stop)) => notes.stop.or(Some(stop.clone())),
            Ok(_) => notes.stop.or(unasked),
        };
        let conversations = notes.transcript.chunk_by(|_, next| next.turn > 0);
        let answers =
            conversations.map(|conversation| self.answer(OWN_QUESTION, conversation)).collect();
        Played {
            decision: decided.ok().filter(|_| notes.stop.is_none()),
            notes,
            answers,
            asked: Vec::new(),
            weights: Vec::new(),
        }
    }

    fn answer(&self, probe: usize, conversation: &[Exchange]) -> Answer {
        Answer {
            probe,
            conversation: conversation.to_vec(),
            sightings: self.markers.sight(conversation),
        }
    }
}

async fn converse(oracle: &mut Oracle, turns: &[String]) -> Result<(), NoAnswer> {
    for (turn, question) in turns.iter().enumerate() {
        if turn == 0 {
            oracle.ask(question).await?
        } else {
            oracle.follow_up(question).await?
        };
    }
    Ok(())
}
