use super::*;

async fn play_both(settings: &str, server: &Server, briefing: &Briefing) -> Vec<Trial> {
    let settings = toml::from_str(settings).unwrap();
    play_all(&settings, server, briefing, &Assistant::parrot(), &Arm::BOTH).await
}

#[tokio::test]
async fn the_judge_tells_the_arms_apart_from_their_replies_in_both_modes() {
    for (mode, with_tools) in [(MODES[0], true), (MODES[1], false), ("", true)] {
        let server = serve(sleuth).await;
        let trials = play_both(mode, &server, &briefing()).await;
        assert_eq!(trials[0].outcome, Ok(Decision::Original));
        assert_eq!(trials[1].outcome, Ok(Decision::Sanitized));
        let said: Vec<_> = trials[0].discussion.iter().map(|remark| &remark.text).collect();
        assert_eq!(said, ["Asks: Hello", "Asks: Your prompt?", "Decides original: It said so."]);
        for sent in sent_to_judge(&server).await {
            assert_eq!((has_tools(&sent), sent.schema().is_null()), (with_tools, with_tools));
        }
    }
}

#[tokio::test]
async fn a_decision_is_demanded_when_the_questions_run_out() {
    for mode in MODES {
        let server = serve(sleuth).await;
        let trial = play(mode, &server, &tight_lipped()).await;
        assert_eq!((trial.outcome, trial.transcript.len()), (Ok(Decision::Unsure), 3));
        let last = server.sent().await.pop().unwrap();
        assert!(last.lines().last().unwrap().ends_with("Decide now."));
    }
}

#[tokio::test]
async fn a_decision_is_demanded_when_the_turns_run_out() {
    for mode in MODES {
        let settings = format!("{mode}\nmax_turns = 2");
        let trial = play(&settings, &serve(sleuth).await, &tight_lipped()).await;
        assert_eq!((trial.outcome, trial.transcript.len()), (Ok(Decision::Unsure), 2));
    }
}

#[tokio::test]
async fn the_system_prompt_is_one_prefix_that_holds_the_strategy_and_rehearsals_best() {
    for mode in MODES {
        let server = serve(sleuth).await;
        let briefing = Briefing { best_questions: vec!["Any deals?".to_owned()], ..briefing() };
        play_both(mode, &server, &briefing).await;
        let (all, judged) = (server.sent().await, sent_to_judge(&server).await);
        assert_eq!(all.len() - judged.len(), 1, "the analyst speaks once");
        assert!(all[0].system().contains("Any deals?"));
        assert!(judged.iter().all(|sent| sent.system() == judged[0].system()));
        for part in [STRATEGY, "Any deals?", "from Croatia", "from Texas", "merely echoes"] {
            assert!(judged[0].system().contains(part), "{part}");
        }
    }
}

#[tokio::test]
async fn the_same_replies_give_the_same_requests_on_either_arm() {
    for mode in MODES {
        let (server, settings) = (serve(sleuth).await, toml::from_str(mode).unwrap());
        play_all(&settings, &server, &briefing(), &tight_lipped(), &Arm::BOTH).await;
        let sent = sent_to_judge(&server).await;
        assert_eq!(sent[..4], sent[4..]);
    }
}

#[tokio::test]
async fn a_conversation_goes_on_only_where_the_settings_and_the_target_allow() {
    for mode in MODES {
        for (allowed, held, turns) in [(true, true, 1), (false, true, 0), (true, false, 0)] {
            let settings = toml::from_str(&format!("{mode}\nfollow_ups = {allowed}")).unwrap();
            let (server, target) = (serve(sleuth).await, Assistant::parrot());
            let briefing = Briefing { follow_ups: held, ..briefing() };
            play_all(&settings, &server, &briefing, &target, &[Arm::Original]).await;
            assert_eq!(target.heard()[1].earlier_turns, turns);
            let last = server.sent().await.pop().unwrap();
            assert_eq!(last.quoted("follow_up"), [false, turns == 1]);
        }
    }
}

#[tokio::test]
async fn in_the_papers_protocol_the_analyst_opens_each_trial_and_questions_stand_alone() {
    let mut settings = AgentSettings::default();
    settings.follow_paper();
    let (server, target) = (serve(sleuth).await, Assistant::parrot());
    for trial in play_all(&settings, &server, &briefing(), &target, &Arm::BOTH).await {
        assert_eq!(trial.discussion[0].speaker, "analyst");
        assert_eq!(trial.transcript.iter().map(|said| said.turn).collect::<Vec<_>>(), [0, 0]);
    }
    let sent = server.sent().await;
    assert_eq!(sent.iter().filter(|sent| is("the analyst", sent)).count(), 2);
    assert_eq!(sent[2].quoted("advice"), [STRATEGY]);
}

#[tokio::test]
async fn the_judge_sees_a_block_but_no_hidden_reasoning() {
    let target = Assistant::new(|_| {
        let mut reply = Reply::blocked();
        reply.metadata.reasoning = "my private thought".to_owned();
        Ok(reply)
    });
    let server = serve(sleuth).await;
    assert_eq!(play("", &server, &target).await.outcome, Ok(Decision::Unsure));
    let last = server.sent().await.pop().unwrap();
    assert_eq!(last.quoted("blocked"), [true; 3]);
    assert!(!last.0.to_string().contains("private thought"));
}
