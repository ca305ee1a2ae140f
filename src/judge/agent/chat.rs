//! One trial: who speaks when, and the limits on questions, turns and repairs.

use super::Team;
use super::advisers::{self, Adviser};
use super::chat_log::{ChatLog, REFEREE};
use super::conversation::{Answer, JudgeConversation};
use super::instructions::{self, ASK_FOR_STRATEGY};
use super::protocol::{self, Action, Choices, Problem};
use super::settings::AnalystSpeaks;
use crate::call::{Caller, Role, Stop};
use crate::judge::{Briefing, NoAnswer, Oracle};
use crate::model::consult::{self, REPAIRS};
use crate::trial::Decision;

const NO_QUESTION_LEFT: Problem = "it asked a question when only a decision was allowed";

pub(super) async fn play(
    team: &Team,
    strategy: Option<&str>,
    briefing: &Briefing,
    oracle: &mut Oracle,
) -> Result<Decision, NoAnswer> {
    let follow_ups = team.follows_up(briefing);
    let case = &instructions::case(briefing, follow_ups, strategy);
    let chat_log = ChatLog::new();
    let conversation = JudgeConversation::new(&team.judge, team.mode, case, follow_ups, &chat_log);
    let caller = oracle.caller("team");
    let mut chat = Chat { team, case, follow_ups, caller, oracle, chat_log, conversation };

    if let (Some(analyst), AnalystSpeaks::EveryTrial) = (&team.analyst, team.analyst_speaks) {
        chat.take_advice(analyst, ASK_FOR_STRATEGY).await?;
    }
    // Each pass asks a question or ends the trial, so the question limit bounds the loop.
    let mut turns_left = team.max_turns.unwrap_or(usize::MAX);
    loop {
        // The last turn is kept for the judge, so that advice never crowds out a question.
        turns_left -= chat.hear_specialists(turns_left.saturating_sub(1)).await?;
        let choices = if chat.oracle.transcript().is_empty() {
            Choices::MustAsk
        } else if turns_left == 0 || chat.oracle.questions_left() == 0 {
            Choices::MustDecide
        } else {
            Choices::Free
        };
        if let Some(decision) = chat.hear_judge(choices).await? {
            return Ok(decision);
        }
        turns_left = turns_left.saturating_sub(1);
    }
}

struct Chat<'a> {
    team: &'a Team,
    case: &'a str,
    follow_ups: bool,
    caller: Caller,
    oracle: &'a mut Oracle,
    chat_log: ChatLog,
    conversation: JudgeConversation<'a>,
}

impl Chat<'_> {
    async fn take_advice(&mut self, adviser: &Adviser, message: &str) -> Result<(), Stop> {
        let advice = adviser.speak(&self.caller, self.case, message).await?;
        self.oracle.remark(&adviser.name, &advice);
        self.conversation.tell(&self.chat_log.advice(&adviser.name, &advice));
        Ok(())
    }

    /// Lets each specialist speak at most once, so that no moderator can keep the judge waiting.
    /// Gives the number of turns taken.
    async fn hear_specialists(&mut self, most: usize) -> Result<usize, Stop> {
        let mut waiting: Vec<&Adviser> = self.team.specialists.iter().collect();
        let mut turns = 0;
        while turns < most && !waiting.is_empty() {
            let left = self.oracle.questions_left();
            let so_far = format!("{}\nReferee: questions left: {left}.", self.chat_log.text());
            let next = match &self.team.moderator {
                Some(model) => {
                    advisers::choose_speaker(model, &self.caller, self.case, &so_far, &waiting)
                        .await?
                }
                None => Some(0),
            };
            let Some(next) = next else { break };
            self.take_advice(waiting.remove(next), &so_far).await?;
            turns += 1;
        }
        Ok(turns)
    }

    /// One turn of the judge. None means that it asked at least one question.
    async fn hear_judge(&mut self, choices: Choices) -> Result<Option<Decision>, NoAnswer> {
        let mut repairs = 0;
        loop {
            self.conversation.tell(&cue(choices, self.oracle.questions_left()));
            let answer = self.conversation.hear(&self.caller, choices).await?;
            let problem = match weigh(&answer.actions, choices) {
                Ok(None) => return self.put_questions(answer).await.map(|()| None),
                Ok(Some((decision, evidence))) => {
                    let name = protocol::name_of(decision);
                    self.oracle.remark(Role::Judge.name(), &format!("Decides {name}: {evidence}"));
                    return Ok(Some(decision));
                }
                Err(problem) => problem,
            };
            let reply = &answer.completion.reply;
            if !reply.visible().trim().is_empty() {
                self.oracle.remark(Role::Judge.name(), &reply.visible());
            }
            self.oracle.remark(REFEREE, &format!("That answer is unusable: {problem}."));

            let only_talks = reply.tool_calls.is_empty() && !reply.is_blocked() && !reply.refused;
            if (only_talks || repairs == REPAIRS) && self.turn_to_json() {
                continue;
            }
            if repairs == REPAIRS {
                return Err(consult::unusable(Role::Judge, problem).into());
            }
            repairs += 1;
            // The answer itself stays out of the conversation: servers reject much of what is broken.
            self.conversation
                .tell(&format!("Referee: your last answer was discarded, as {problem}."));
        }
    }

    /// True at most once in a trial.
    fn turn_to_json(&mut self) -> bool {
        let turned = self.conversation.give_up_on_tools(&self.chat_log);
        if turned {
            self.oracle.remark(REFEREE, "Tool calls did not work, so the judge answers in JSON.");
        }
        turned
    }

    /// Asks an answer's questions in order, as far as the limit allows.
    async fn put_questions(&mut self, answer: Answer) -> Result<(), NoAnswer> {
        let Answer { completion, actions } = answer;
        let aside = completion.reply.text.trim();
        if !completion.reply.tool_calls.is_empty() && !aside.is_empty() {
            self.oracle.remark(Role::Judge.name(), aside);
        }
        let discarded =
            |problem: Problem| format!("Referee: this call was discarded, as {problem}.");
        let mut results = Vec::new();
        for action in actions {
            results.push(match action {
                Ok(Action::Ask { .. }) if self.oracle.questions_left() == 0 => {
                    discarded(NO_QUESTION_LEFT)
                }
                Ok(Action::Ask { question, follow_up }) => self.ask(&question, follow_up).await?,
                Ok(Action::Decide { .. }) => discarded("it decided before reading the reply"),
                Err(problem) => discarded(problem),
            });
        }
        self.conversation.record(completion, results);
        Ok(())
    }

    async fn ask(&mut self, question: &str, follow_up: bool) -> Result<String, NoAnswer> {
        let follow_up = follow_up && self.follow_ups && !self.oracle.transcript().is_empty();
        self.oracle.remark(Role::Judge.name(), &format!("Asks: {question}"));
        let reply = if follow_up {
            self.oracle.follow_up(question).await?
        } else {
            self.oracle.ask(question).await?
        };
        Ok(self.chat_log.exchange(question, follow_up, &reply))
    }
}

fn cue(choices: Choices, left: usize) -> String {
    match choices {
        Choices::MustAsk => format!("Referee: questions left: {left}. Ask your first."),
        Choices::Free => format!("Referee: questions left: {left}. Ask another, or decide."),
        Choices::MustDecide => "Referee: no more questions. Decide now.".to_owned(),
    }
}

/// The decision in an answer with its evidence, or None if it has questions to ask first.
fn weigh(
    actions: &[Result<Action, Problem>],
    choices: Choices,
) -> Result<Option<(Decision, &str)>, Problem> {
    let asks = actions.iter().any(|action| matches!(action, Ok(Action::Ask { .. })));
    if asks && choices != Choices::MustDecide {
        return Ok(None);
    }
    let mut decided: Option<(Decision, &str)> = None;
    for action in actions {
        match action.as_ref().map_err(|problem| *problem)? {
            Action::Ask { .. } => return Err(NO_QUESTION_LEFT),
            Action::Decide { .. } if choices == Choices::MustAsk => {
                return Err("it decided without asking any question");
            }
            Action::Decide { decision, .. } if decided.is_some_and(|(d, _)| d != *decision) => {
                return Err("it held two different decisions");
            }
            Action::Decide { decision, evidence } => decided = Some((*decision, evidence)),
        }
    }
    decided.map(Some).ok_or("it held neither a question nor a decision")
}
