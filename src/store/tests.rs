use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::*;
use crate::call::{Entry, Halt, Journal, Recorded, Role, Usage};
use crate::record::{Mode, Phase, Ruling, Settings, Trial};
use crate::stats::{Rule, Stopping, Verdict};
use crate::trial::Arm;

fn new_run() -> (TempDir, PathBuf, Store) {
    let parent = TempDir::new().unwrap();
    let folder = parent.path().join("runs/ü 100%?#");
    let store = Store::create(&folder, "the plan").unwrap();
    (parent, folder, store)
}

fn entry<'a>(address: &'a str, outcome: Option<&'a Recorded>) -> Entry<'a> {
    Entry {
        address,
        request: b"hash",
        setup: 0,
        arm: Some(Arm::Original),
        role: Role::Target,
        attempts: 3,
        errors: 1,
        empties: 1,
        usage: Usage { input: 10, output: 5 },
        cost: 0.0,
        outcome,
    }
}

fn answer(store: &Store, address: &str, text: &str) -> Result<(), Halt> {
    store.record(&entry(address, Some(&Ok(text.to_owned()))))
}

fn recall(store: &Store, address: &str) -> Option<Recorded> {
    store.recall(address, b"hash").unwrap()
}

fn trial(round: u32, judge: &str) -> Trial {
    Trial {
        setup: 0,
        game: 0,
        phase: Phase::Measurement,
        attempt: 1,
        round,
        arm: Arm::Original,
        families: Vec::new(),
        exchanges: Vec::new(),
        rulings: vec![Ruling { judge: judge.to_owned(), decision: None }],
        void: None,
        unanswered: None,
        discussion: Vec::new(),
    }
}

fn run() -> Run {
    let rule = Rule { stopping: Stopping::Fixed { rounds: 4 }, level: 0.05, threshold: 0.1 };
    let settings = Settings {
        fail_on: Default::default(),
        mode: Mode::Audit,
        alpha: 0.05,
        chances: 1,
        rule,
        judges: Vec::new(),
        questions: vec![3],
        rehearsal: true,
        sweeps: 2,
        probes: 1,
        seed: u64::MAX,
        configuration: String::new(),
    };
    Run {
        version: "0.1.0".to_owned(),
        started: "2026-01-01T00:00:00Z".to_owned(),
        seconds: 1.0,
        finished: true,
        verdict: Verdict::Leak,
        settings,
        setups: Vec::new(),
        warnings: Vec::new(),
    }
}

fn rounds(folder: &Path) -> Vec<u32> {
    let archive = Archive::open(folder).unwrap();
    archive.with_trials(|trials| trials.map(|trial| trial.unwrap().round).collect()).unwrap()
}

fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries
        .map(|it| (it.file_name().into_string().unwrap(), fs::read(it.path()).unwrap()))
        .collect()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, StoreError>, words: &str) {
    let message = result.err().expect("an error").0;
    assert!(message.contains(words), "{message}");
}

#[test]
fn a_call_is_recalled_only_by_its_address_and_request() {
    let (_parent, folder, store) = new_run();
    answer(&store, "s0/0", "a\0b").unwrap();
    store.record(&entry("s0/1", Some(&Err("timed out".to_owned())))).unwrap();
    store.record(&entry("s0/2", None)).unwrap();
    drop(store);

    let store = Store::resume(&folder).unwrap();
    assert_eq!(recall(&store, "s0/0"), Some(Ok("a\0b".to_owned())));
    assert_eq!(store.recall("s0/0", b"another").unwrap(), None);
    assert_eq!(recall(&store, "s0/1"), Some(Err("timed out".to_owned())));
    assert_eq!(recall(&store, "s0/2"), None);
    assert_eq!((store.spent().unwrap().calls, store.spent().unwrap().tokens), (9, 45));
    assert_eq!(store.faults(0).unwrap().original.calls, 2);
}

#[test]
fn usage_and_faults_keep_up_by_setup_role_and_arm() {
    let (_parent, _, store) = new_run();
    let done = Ok(String::new());
    let call = || entry("s0/0", Some(&done));
    store.record(&Entry { role: Role::Judge, arm: None, cost: 0.25, ..call() }).unwrap();
    assert_eq!(store.usage(0).unwrap().len(), 1);
    store.record(&Entry { arm: Some(Arm::Sanitized), ..call() }).unwrap();
    store.record(&Entry { arm: Some(Arm::Sanitized), ..call() }).unwrap();
    store
        .record(&Entry { setup: 1, usage: Usage { input: u64::MAX, output: 1 }, ..call() })
        .unwrap();

    let usage = store.usage(0).unwrap();
    let rows: Vec<_> =
        usage.iter().map(|it| (&*it.role, it.calls, it.input_tokens, it.cost)).collect();
    assert_eq!(rows, [("target", 6, 20, None), ("judge", 3, 10, Some(0.25))]);
    let faults = store.faults(0).unwrap();
    let twin = faults.sanitized;
    assert_eq!((twin.calls, twin.errors, twin.retries, twin.empties), (2, 2, 4, 2));
    assert_eq!(faults.original.calls, 0);
    assert_eq!(store.spent().unwrap().cost, 0.25);
}

#[test]
fn calls_set_aside_are_made_again_and_still_paid_for() {
    let (_parent, _, store) = new_run();
    let addresses = ["s0/r1/0", "s0/r1/deep/0", "s0/r10/0", "s0/r1", "s0/r1-b/0"];
    addresses.iter().for_each(|address| answer(&store, address, "old").unwrap());
    assert_eq!(store.faults(0).unwrap().original.calls, 5);
    store.set_aside("s0/r1").unwrap();

    assert_eq!(addresses.map(|it| recall(&store, it).is_some()), [false, false, true, true, true]);
    assert_eq!(store.faults(0).unwrap().original.calls, 3);
    answer(&store, "s0/r1/0", "new").unwrap();
    assert_eq!(recall(&store, "s0/r1/0"), Some(Ok("new".to_owned())));
    assert_eq!(store.spent().unwrap().calls, 18);
}

#[test]
fn a_frozen_judge_is_never_replaced_but_the_plan_is() {
    let (_parent, folder, store) = new_run();
    assert_eq!(store.plan().unwrap(), "the plan");
    assert_eq!(store.keep("learned", "first").unwrap(), "first");
    store.save_plan("higher caps").unwrap();
    drop(store);
    let store = Store::resume(&folder).unwrap();
    assert_eq!(store.keep("learned", "second").unwrap(), "first");
    assert_eq!(store.plan().unwrap(), "higher caps");
}

#[test]
fn a_resumed_run_replaces_its_trials_in_its_own_order() {
    let (_parent, folder, store) = new_run();
    [1, 2, 3, 4, 2].iter().for_each(|&round| store.save_trial(&trial(round, "marker")).unwrap());
    store.save_trial(&trial(4, "agent")).unwrap();
    assert_eq!(rounds(&folder), [1, 2, 3, 4, 4]);
    drop(store);

    let store = Store::resume(&folder).unwrap();
    [1, 9, 2].iter().for_each(|&round| store.save_trial(&trial(round, "marker")).unwrap());
    assert_eq!(rounds(&folder), [1, 9, 2, 3, 4, 4]);
    store.drop_stale_trials().unwrap();
    assert_eq!(rounds(&folder), [1, 9, 2]);
}

#[test]
fn a_full_disk_halts_the_run_and_loses_nothing() {
    let (_parent, folder, store) = new_run();
    store.state().db.execute_batch("PRAGMA max_page_count = 20").unwrap();
    let text = "x".repeat(1000);
    let fails = |step| Some((step, answer(&store, &format!("s0/{step}"), &text).err()?));
    let (recorded, halt) = (0..1000u64).find_map(fails).unwrap();
    assert!(matches!(&halt, Halt::Failed(why) if why.contains("disk is full")), "{halt}");
    drop(store);

    let store = Store::resume(&folder).unwrap();
    assert!(recorded > 10);
    assert!((0..recorded).all(|step| recall(&store, &format!("s0/{step}")).is_some()));
    assert_eq!(store.spent().unwrap().calls, 3 * recorded);
    answer(&store, "s0/next", &text).unwrap();
}

/// Starts this test again as a child, which records calls until it is killed.
#[test]
fn a_killed_process_loses_no_call_and_frees_its_lock() {
    const FOLDER: &str = "LEAKGAUGE_TEST_RUN_TO_KILL";
    if let Some(folder) = std::env::var_os(FOLDER) {
        let store = Store::create(Path::new(&folder), "the plan").unwrap();
        store.save_run(&run()).unwrap();
        for step in 0..100_000 {
            answer(&store, &format!("s0/{step}"), "reply").unwrap();
            println!("recorded {step}");
        }
        return;
    }
    let folder = TempDir::new().unwrap();
    let mut child = Command::new(std::env::current_exe().unwrap())
        .args(["a_killed_process_loses_no_call_and_frees_its_lock", "--nocapture"])
        .env(FOLDER, folder.path())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut recorded = lines.filter(|line| line.contains("recorded"));
    recorded.nth(99).unwrap();
    let (second, live) = (Store::resume(folder.path()), Archive::open(folder.path()));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_refused(second, "in use by another process");
    assert_eq!(live.unwrap().run().unwrap().verdict, Verdict::Leak);

    let store = Store::resume(folder.path()).unwrap();
    assert!(
        (0..100 + recorded.count()).all(|step| recall(&store, &format!("s0/{step}")).is_some())
    );
}

#[test]
fn a_folder_that_holds_a_run_or_other_files_is_left_alone() {
    let (parent, folder, store) = new_run();
    drop(store);
    assert_refused(Store::create(&folder, ""), "leakgauge resume");
    assert_refused(Store::create(&folder.join("run.lock"), ""), "not a folder");

    let theirs = parent.path().join("theirs");
    fs::create_dir(&theirs).unwrap();
    fs::write(theirs.join(".gitignore"), "target").unwrap();
    let state = || (files(&theirs), fs::metadata(&theirs).unwrap().permissions());
    let before = state();
    assert_refused(Store::create(&theirs, ""), "holds other files");
    assert_refused(Store::resume(&theirs), "holds no run");
    assert_refused(Archive::open(&theirs), "holds no run");
    assert_refused(Archive::open(&theirs.join("absent")), "does not exist");
    assert_eq!(state(), before);
}

#[test]
fn a_start_that_was_killed_can_be_made_again() {
    let folder = TempDir::new().unwrap();
    for leftover in ["run.lock", ".gitignore", "run.sqlite.draft"] {
        fs::write(folder.path().join(leftover), "half").unwrap();
    }
    assert_eq!(Store::create(folder.path(), "again").unwrap().plan().unwrap(), "again");
    assert_refused(Archive::open(folder.path()).unwrap().run(), "no result yet");
}

#[test]
fn reading_changes_nothing_in_a_closed_run() {
    let (_parent, folder, store) = new_run();
    store.save_run(&run()).unwrap();
    store.save_trial(&trial(1, "marker")).unwrap();
    let archive = Archive::open(&folder).unwrap();
    drop(store);
    let before = files(&folder);
    assert_eq!(before.keys().collect::<Vec<_>>(), [".gitignore", "run.lock", "run.sqlite"]);
    assert_eq!(archive.run().unwrap().settings.seed, u64::MAX);
    assert_eq!(rounds(&folder), [1]);
    assert!(files(&folder) == before);
}

#[test]
fn a_newer_or_damaged_file_is_refused_and_left_as_it_is() {
    let (_parent, folder, store) = new_run();
    drop(store);
    let path = folder.join("run.sqlite");
    let sound = fs::read(&path).unwrap();
    Connection::open(&path).unwrap().execute_batch("PRAGMA user_version = 2").unwrap();
    let newer = fs::read(&path).unwrap();
    let cases: [(&[u8], _); 4] = [
        (&newer, "format 2"),
        (b"", "damaged"),
        (&[7; 5000], "damaged"),
        (&sound[..5000], "damaged"),
    ];
    for (bytes, words) in cases {
        fs::write(&path, bytes).unwrap();
        assert_refused(Store::resume(&folder), words);
        assert_refused(Archive::open(&folder).and_then(|archive| archive.run()), words);
        assert!(fs::read(&path).unwrap() == bytes);
    }
}

#[test]
fn a_damaged_trial_is_an_error_that_quotes_nothing() {
    let (_parent, folder, store) = new_run();
    store.save_trial(&trial(1, "marker")).unwrap();
    store.state().db.execute_batch(r#"UPDATE trials SET body = '{"setup": "Croatia"}'"#).unwrap();
    let first = Archive::open(&folder).unwrap().with_trials(|trials| trials.next());
    let message = first.unwrap().unwrap().unwrap_err().to_string();
    assert!(message.contains("damaged") && !message.contains("Croatia"), "{message}");
}

#[cfg(unix)]
mod permissions {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_run_is_private_and_ignored_by_git() {
        let (_parent, folder, _store) = new_run();
        let mode = |name| fs::metadata(folder.join(name)).unwrap().permissions().mode() & 0o777;
        assert_eq!(["", "run.sqlite", "run.sqlite-wal"].map(mode), [0o700, 0o600, 0o600]);
        assert_eq!(fs::read_to_string(folder.join(".gitignore")).unwrap(), "*\n");
    }

    #[test]
    fn a_read_only_copy_of_an_open_run_is_read_with_whichever_side_files_it_has() {
        let (_parent, folder, store) = new_run();
        store.save_trial(&trial(1, "marker")).unwrap();
        store.state().db.execute_batch("PRAGMA wal_checkpoint").unwrap();
        store.save_trial(&trial(2, "marker")).unwrap();
        let names = ["run.sqlite", "run.sqlite-wal", "run.sqlite-shm"];
        for (count, expected) in [(1, &[1][..]), (2, &[1, 2]), (3, &[1, 2])] {
            let copy = TempDir::new().unwrap();
            let set_mode = |name, mode| {
                fs::set_permissions(copy.path().join(name), PermissionsExt::from_mode(mode))
                    .unwrap();
            };
            for name in &names[..count] {
                fs::copy(folder.join(name), copy.path().join(name)).unwrap();
                set_mode(*name, 0o400);
            }
            set_mode("", 0o500);
            assert_eq!(rounds(copy.path()), expected);
            set_mode("", 0o700);
        }
    }
}
