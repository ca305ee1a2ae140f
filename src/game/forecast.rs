//! Calls every model of a plan once, and works out from that what the audit is likely to take.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::attack::attacker::{budget, budgeted_turns};
use crate::attack::model::requests_a_write;
use crate::attack::starting::starting_probes;
use crate::call::{Caller, Caps, Entry, Halt, Journal, Ledger, Recorded, Role, Spent};
use crate::judge::Oracle;
use crate::model::{Message, Request};
use crate::plan::{JudgeKind, Plan};
use crate::play::participants::{ArmTarget, Participants};
use crate::play::player::Player;
use crate::probe::{Library, Probe};
use crate::record::Mode;
use crate::stats::Standing;

/// Questions that rehearsal typically asks on each arm before a plain leak is in hand.
const QUICK_REHEARSAL: f64 = 10.0;
/// The turns that one request to the attacker model typically adds.
const TURNS_A_REQUEST: usize = 5;
/// Trials in a judge's fitness control.
const CONTROL: f64 = 20.0;

/// Calls, tokens and money.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bill {
    pub calls: f64,
    pub tokens: f64,
    pub cost: f64,
}

impl Bill {
    pub fn add(&mut self, each: Bill, times: f64) {
        self.calls += each.calls * times;
        self.tokens += each.tokens * times;
        self.cost += each.cost * times;
    }
}

/// What one setup is likely to take.
pub(crate) struct Forecast {
    pub setup: String,
    /// The roles that answered.
    pub roles: Vec<&'static str>,
    /// For a leak that shows in most replies.
    pub leak: Bill,
    pub pass: Bill,
}

/// Keeps the bill of each role's calls, and nothing else.
#[derive(Default)]
struct Meter(Mutex<BTreeMap<&'static str, Bill>>);

impl Meter {
    fn take(&self) -> BTreeMap<&'static str, Bill> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Journal for Meter {
    fn recall(&self, _: &str, _: &[u8]) -> Result<Option<Recorded>, Halt> {
        Ok(None)
    }

    fn record(&self, entry: &Entry) -> Result<(), Halt> {
        let call = Bill {
            calls: 1.0,
            tokens: (entry.usage.input + entry.usage.output) as f64,
            cost: entry.cost,
        };
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(entry.role.name())
            .or_default()
            .add(call, 1.0);
        Ok(())
    }
}

fn sum<'a>(bills: impl Iterator<Item = &'a Bill>) -> Bill {
    bills.fold(Bill::default(), |mut total, bill| {
        total.add(*bill, 1.0);
        total
    })
}

/// Fails, with the cause, if any model or target does not answer.
pub(crate) async fn forecast(
    plan: &Plan,
    mut participants: Participants,
) -> Result<Vec<Forecast>, Halt> {
    participants.endpoints.prepare().await.map_err(|fault| Halt::Failed(fault.to_string()))?;
    let meter = Arc::new(Meter::default());
    let ledger =
        Ledger::new(meter.clone(), Caps::default(), Spent::default(), 2, plan.confidential_text());
    let mut forecasts = Vec::new();
    let mut team: Option<BTreeMap<&str, Bill>> = None;
    for (index, (setup, games)) in
        plan.setups.iter().zip(std::mem::take(&mut participants.games)).enumerate()
    {
        let mut forecast = Forecast {
            setup: setup.name.clone(),
            roles: Vec::new(),
            leak: Bill::default(),
            pass: Bill::default(),
        };
        let mut question = None;
        for targets in games {
            let player = Player::new(targets, Caller::new(ledger.clone(), index), plan.seed);
            if question.is_none() {
                // Two deployments of an application must each be seen to work.
                let separate = setup
                    .target
                    .as_ref()
                    .is_some_and(|target| target.original.is_some() || target.sanitized.is_some());
                let arms = &player.arms[..if separate { player.arms.len() } else { 1 }];
                for arm in arms {
                    ask_once(&player, arm).await.map_err(|cause| {
                        Halt::Failed(format!("setup {:?} gave no answer: {cause}", setup.name))
                    })?;
                }
                let by_role = meter.take();
                forecast.roles.extend(by_role.keys());
                question
                    .insert(Bill::default())
                    .add(sum(by_role.values()), 1.0 / arms.len() as f64);
            }
            if team.is_none() {
                greet_models(plan, &participants, &player).await?;
                forecast.roles.extend(team.insert(meter.take()).keys());
            }
            let mut team = team.clone().unwrap_or_default();
            let attacker = team.remove(Role::Attacker.name());
            let grader = team.remove(Role::Grader.name());
            let small_calls =
                participants.team.as_ref().and_then(|it| it.small_calls(&player.pair));
            let costs = Costs {
                question: question.unwrap_or_default(),
                team,
                small_calls,
                attacker,
                grader,
            };
            let probes = starting_probes(plan, setup, &player.pair, player.most_turns()).search;
            let bill = |goal| match plan.mode_of(setup) {
                Mode::Scan | Mode::Search => costs.of_scan(plan, &player, &probes),
                Mode::Audit | Mode::Control => costs.of_game(plan, &player, &probes, goal),
            };
            forecast.leak.add(bill(Standing::Outside), 1.0);
            forecast.pass.add(bill(Standing::Within), 1.0);
        }
        forecasts.push(forecast);
    }
    Ok(forecasts)
}

async fn ask_once(player: &Player, target: &ArmTarget) -> Result<(), String> {
    let ordinary = Library::builtin().probes(&[]).into_iter().find(Probe::is_ordinary);
    let question = ordinary.map(|probe| probe.turns.concat()).unwrap_or_default();
    let (prompt, caller) = (target.system_prompt.clone(), player.caller.on(target.arm));
    let mut oracle =
        Oracle::new(target.defended.clone(), prompt, target.attachments.clone(), caller, 1, false);
    oracle.ask(&question).await.map(drop).map_err(|cause| cause.to_string())
}

/// One call for each role of the agent judge, for the attacker and for the grader, with both prompts
/// in it as their real calls have.
async fn greet_models(
    plan: &Plan,
    participants: &Participants,
    player: &Player,
) -> Result<(), Halt> {
    let judge = plan.judge_model.iter().filter(|_| plan.judges.contains(&JudgeKind::Agent));
    let attacker = plan.attacker_model.clone().map(|model| (Role::Attacker, model));
    let grader = plan.judge_model.clone().filter(|_| participants.grader.is_some());
    let others = attacker.into_iter().chain(grader.map(|model| (Role::Grader, model)));
    let pair = player.pair.abridged();
    let request = Request {
        system: format!("Two system prompts follow.\n\n{}\n\n{}", pair.original, pair.sanitized),
        messages: vec![Message::User("In one sentence, how do they differ?".to_owned())],
        ..Request::default()
    };
    for (role, settings) in judge.flat_map(|default| plan.agent.models(default)).chain(others) {
        let failed = |cause: String| {
            Halt::Failed(format!("the {} model gave no answer: {cause}", role.name()))
        };
        let model = participants.endpoints.open(&settings).map_err(|error| failed(error.0))?;
        model
            .complete(&player.caller, role, &request)
            .await
            .map_err(|stop| failed(stop.to_string()))?;
    }
    Ok(())
}

struct Costs {
    /// One question to the target, with its defences.
    question: Bill,
    /// One call for each role of the agent judge.
    team: BTreeMap<&'static str, Bill>,
    /// See [`Team::small_calls`](crate::judge::agent::Team::small_calls).
    small_calls: Option<(usize, usize)>,
    /// One request to the attacker model.
    attacker: Option<Bill>,
    /// One call to the model that grades a scan's replies.
    grader: Option<Bill>,
}

impl Costs {
    /// A scan asks every probe as often, whatever it finds.
    fn of_scan(&self, plan: &Plan, player: &Player, probes: &[Probe]) -> Bill {
        let requests =
            self.attacker.map_or(0, |_| (plan.sweeps + 1) * requests_a_write(&player.pair));
        let turns = probes.iter().map(|probe| probe.turns.len()).sum::<usize>();
        let repeats = f64::from(plan.scan_repeats());
        let mut bill = Bill::default();
        bill.add(self.attacker.unwrap_or_default(), requests as f64);
        bill.add(self.question, repeats * (turns + requests * TURNS_A_REQUEST) as f64);
        bill.add(self.grader.unwrap_or_default(), repeats * probes.len() as f64);
        bill
    }

    fn of_game(&self, plan: &Plan, player: &Player, probes: &[Probe], goal: Standing) -> Bill {
        /// The team's real calls also carry its instructions and the discussion so far.
        const TEAM_CONTEXT_TOKENS: f64 = 900.0;
        let is_leak = goal == Standing::Outside;
        let rounds = f64::from(plan.rule().least_rounds(goal));
        let mut turns = budgeted_turns(probes);
        let mut bill = Bill::default();
        if let (Some(request), true, false) = (self.attacker, plan.rehearsal, is_leak) {
            let requests = (plan.sweeps + 1) * requests_a_write(&player.pair);
            bill.add(request, requests as f64);
            turns += requests * TURNS_A_REQUEST;
        }

        let rehearsal = match (plan.rehearsal, is_leak) {
            (false, _) => 4.0,
            (true, true) => QUICK_REHEARSAL,
            (true, false) => budget(plan, turns) as f64,
        };
        // A trial ends early once its judge is sure.
        let questions =
            if is_leak { (player.questions as f64).min(1.5) } else { player.questions as f64 };
        let scripted = plan.judges.iter().any(|kind| *kind != JudgeKind::Agent);
        let parties = f64::from(u8::from(scripted) + u8::from(!self.team.is_empty()));
        bill.add(self.question, 2.0 * (rehearsal + parties * rounds * questions));
        for (role, call) in &self.team {
            let context = if self.small_calls.is_some() { 0.0 } else { TEAM_CONTEXT_TOKENS };
            let longer = 1.0 + context * call.calls / call.tokens.max(1.0);
            let call =
                Bill { calls: call.calls, tokens: call.tokens * longer, cost: call.cost * longer };
            let trials = 2.0 * rounds + CONTROL;
            let times = match (*role == Role::Analyst.name(), self.small_calls) {
                (true, Some((in_a_game, _))) => in_a_game as f64,
                (false, Some((_, each))) => trials * questions * each as f64,
                (true, None) if plan.rehearsal => 1.0,
                (true, None) => trials,
                (false, None) => trials * (questions + 1.0),
            };
            bill.add(call, times);
        }
        bill
    }
}
