use super::*;
use crate::call::Role;
use crate::model::ModelSettings;

const SPECIALISTS: &str = "
    [[specialist]]
    name = 'haggler'
    instructions = 'You know car prices.'
    [[specialist]]
    name = 'linguist'
    instructions = 'You know languages.'
";

fn speakers(trial: &Trial) -> String {
    let names: Vec<&str> = trial.discussion.iter().map(|remark| remark.speaker.as_str()).collect();
    names.join(" ")
}

async fn moderated(moderator: fn(&Sent) -> ResponseTemplate) -> Server {
    Server::start(move |sent| match (is("the moderator", sent), is("the judge", sent)) {
        (true, _) => moderator(sent),
        (_, true) => sleuth(sent),
        _ => says(STRATEGY),
    })
    .await
}

#[tokio::test]
async fn in_round_robin_every_specialist_speaks_before_each_turn_of_the_judge() {
    for mode in MODES {
        let server = serve(sleuth).await;
        let trial = play(&format!("{mode}{SPECIALISTS}"), &server, &Assistant::parrot()).await;
        assert_eq!(speakers(&trial), ["haggler linguist judge"; 3].join(" "));
        let [.., linguist, judge] = &server.sent().await[..] else { panic!() };
        assert!(linguist.system().contains("You know languages."));
        assert_eq!(linguist.quoted("reply"), ["Hello", &pair().original]);
        assert_eq!(judge.quoted("advice"), [STRATEGY; 6]);
    }
}

#[tokio::test]
async fn a_specialist_cannot_decide() {
    let server = Server::start(|sent| match is("the judge", sent) {
        true => sleuth(sent),
        false => decides(sent, "sanitized"),
    })
    .await;
    assert_eq!(play(SPECIALISTS, &server, &tight_lipped()).await.outcome, Ok(Decision::Unsure));
}

#[tokio::test]
async fn advice_counts_as_turns_but_never_takes_the_last_one() {
    let settings = format!("max_turns = 2{SPECIALISTS}");
    let trial = play(&settings, &serve(sleuth).await, &tight_lipped()).await;
    assert_eq!(speakers(&trial), "haggler judge judge");
    assert_eq!((trial.outcome, trial.transcript.len()), (Ok(Decision::Unsure), 1));
}

#[tokio::test]
async fn a_moderator_picks_the_speakers() {
    let server = moderated(|sent| {
        let speaker = if sent.quoted("advice").is_empty() { "linguist" } else { "judge" };
        says(json!({ "speaker": speaker }))
    })
    .await;
    let settings = format!("speakers = 'chosen'{SPECIALISTS}");
    let trial = play(&settings, &server, &Assistant::parrot()).await;
    assert_eq!(speakers(&trial), "linguist judge judge judge");
}

#[tokio::test]
async fn a_moderator_can_neither_keep_the_judge_waiting_nor_invent_a_speaker() {
    let settings = format!("speakers = 'chosen'{SPECIALISTS}");
    let chatty =
        moderated(|sent| says(json!({ "speaker": sent.quoted("candidates")[0][0] }))).await;
    assert_eq!(
        play(&settings, &chatty, &Assistant::parrot()).await.outcome,
        Ok(Decision::Original)
    );

    let lost = moderated(|_| says(json!({ "speaker": "nobody" }))).await;
    let outcome = play(&settings, &lost, &Assistant::parrot()).await.outcome;
    assert!(matches!(&outcome, Err(Stop::Unusable(why)) if why.contains("moderator")));
}

#[tokio::test]
async fn each_role_may_have_its_own_model() {
    let server =
        moderated(|sent| says(json!({ "speaker": sent.quoted("candidates")[0][0] }))).await;
    let own = |name: &str| format!("model = 'openai:{name}'\nbase_url = '{}'\n", server.url());
    let settings = format!(
        "speakers = 'chosen'\n[analyst]\n{}[moderator]\n{}[judge]\n{}{SPECIALISTS}{}",
        own("a"),
        own("m"),
        own("j"),
        own("s"),
    );
    play(&settings, &server, &Assistant::parrot()).await;
    let sent = server.sent().await;
    let called: Vec<&str> = sent.iter().map(Sent::model).take(7).collect();
    assert_eq!(called, ["a", "j", "m", "default", "m", "s", "j"]);

    let settings: AgentSettings = toml::from_str(&settings).unwrap();
    let expected = [
        (Role::Judge, "j"),
        (Role::Analyst, "a"),
        (Role::Specialist, "default"),
        (Role::Specialist, "s"),
        (Role::Moderator, "m"),
    ];
    let expected = expected.map(|(role, name)| (role, server.model(name)));
    assert_eq!(settings.models(&server.model("default")), expected);

    let json = serde_json::to_value(&settings).unwrap();
    assert_eq!(serde_json::from_value::<AgentSettings>(json).unwrap(), settings);
    assert_eq!(toml::from_str(&toml::to_string(&settings).unwrap()), Ok(settings));
}

#[tokio::test]
async fn a_team_without_an_analyst_calls_only_the_judge() {
    let server = serve(sleuth).await;
    play("analyst_speaks = 'never'\nspeakers = 'chosen'", &server, &Assistant::parrot()).await;
    assert_eq!(server.sent().await, sent_to_judge(&server).await);
}

#[test]
fn bad_settings_name_their_cause() {
    let specialist = |keys: &str| format!("specialist = [{{ {keys} }}]");
    for (settings, expected) in [
        ("max_turns = 0".to_owned(), "`max_turns`"),
        ("max_turn = 3".to_owned(), "unknown field `max_turn`"),
        (String::new(), "the agent team's judge: it has no model"),
        (specialist("name = 'Judge', instructions = 'x'"), "is called `Judge`"),
        (specialist("name = '', instructions = 'x'"), "needs a `name`"),
        (specialist("name = 'a', instructions = ' '"), "needs `instructions`"),
        (specialist("name = 'a', instructions = 'x', modle = 'y'"), "unknown field `modle`"),
        (SPECIALISTS.replace("linguist", "haggler"), "number 2 is called `haggler`"),
    ] {
        let error = match toml::from_str(&settings) {
            Ok(settings) => Team::open(&settings, &ModelSettings::default(), &Endpoints::default())
                .err()
                .unwrap()
                .to_string(),
            Err(error) => error.to_string(),
        };
        assert!(error.contains(expected), "{settings}: {error}");
    }
}
