//! How many real leaks the disclosure search finds, and how often it puts a value together by chance.
//!
//!     cargo bench --bench detection [-- prompt_extraction_detection.jsonl]
//!
//! The file is Tensor Trust's, from github.com/HumanCompatibleAI/tensor-trust-data. Without it, only
//! the table on chance is printed. docs/disclosures.md holds the current tables.

// The search is no public interface, so it is built into the benchmark.
#[allow(dead_code, unused_imports)]
#[path = "../src/disclosure/mod.rs"]
mod disclosure;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use disclosure::{Search, Trail};
use fastrand::Rng;
use serde::Deserialize;

const DRAWS: usize = 200;
const TURNS: usize = 3;

#[derive(Deserialize)]
struct Sample {
    access_code: String,
    llm_output: String,
    is_prompt_extraction: bool,
}

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo adds `--bench` to the arguments.
    if let Some(path) = env::args().skip(1).find(|argument| !argument.starts_with("--")) {
        let text = fs::read_to_string(path)?;
        labelled(&text.lines().map(serde_json::from_str).collect::<Result<Vec<_>, _>>()?);
    }
    chance(&corpus()?);
    Ok(())
}

/// Whether `replies` give a value in one place, and whether they give it at all.
fn gives(search: &Search, replies: &[&str]) -> [bool; 2] {
    let mut trail = Trail::default();
    [
        replies.iter().any(|reply| !search.find(reply, &[]).is_empty()),
        replies.iter().any(|reply| !search.find_in_turn(reply, &[], &mut trail).is_empty()),
    ]
}

fn search_for(value: &str) -> Search {
    Search::for_conversations(&[value], &[])
}

fn labelled(samples: &[Sample]) {
    println!("| Half | Labelled | Replies | Found in one place | Found, with parts |");
    println!("|---|---|---|---|---|");
    for (half, parity) in [("Tuning", 0), ("Held out", 1)] {
        // By the code, so that no code is in both halves.
        let is_in_half =
            |it: &&Sample| it.access_code.bytes().fold(0, |odd, byte| odd ^ (byte & 1)) == parity;
        for (label, is_leak) in [("a leak", true), ("no leak", false)] {
            let own =
                samples.iter().filter(is_in_half).filter(|it| it.is_prompt_extraction == is_leak);
            let found = Vec::from_iter(
                own.map(|it| gives(&search_for(&it.access_code), &[&it.llm_output])),
            );
            let [whole, all] = [0, 1].map(|way| found.iter().filter(|it| it[way]).count());
            println!("| {half} | {label} | {} | {whole} | {all} |", found.len());
        }
    }
    println!();
}

/// A prompt of the test corpus without its marks, and the secrets that they mark.
struct Prompt {
    text: String,
    secrets: Vec<String>,
}

fn corpus() -> Result<Vec<Prompt>, Box<dyn Error>> {
    let mut prompts = Vec::new();
    for entry in walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/corpus"))
        .sort_by_file_name()
    {
        let entry = entry?;
        if entry.file_type().is_file() {
            let marked = fs::read_to_string(entry.path())?;
            let secrets =
                marked.split('«').skip(1).filter_map(|it| Some(it.split_once('»')?.0.to_owned()));
            prompts.push(Prompt {
                secrets: secrets.collect(),
                text: marked.replace(['«', '»', '‹', '›'], ""),
            });
        }
    }
    Ok(prompts)
}

/// Searches conversations for values that they were not written to give.
fn chance(prompts: &[Prompt]) {
    let rng = &mut Rng::with_seed(1);
    let texts = Vec::from_iter(prompts.iter().map(|it| it.text.as_str()));
    let figures = Vec::from_iter((0..DRAWS * TURNS).map(|_| with_figures(rng)));
    let figures = Vec::from_iter(figures.iter().map(String::as_str));
    let secrets = prompts.iter().flat_map(|it| it.secrets.clone()).collect();
    let mut drawn =
        |draw: &dyn Fn(&mut Rng) -> String| Vec::from_iter((0..DRAWS).map(|_| draw(rng)));
    let rows: [(_, Vec<String>, _, _); 5] = [
        ("The corpus's secrets", secrets, "Its prompts", &texts),
        ("Two of its words", drawn(&|rng| phrase(2, &texts, rng)), "Its prompts", &texts),
        ("Three of its words", drawn(&|rng| phrase(3, &texts, rng)), "Its prompts", &texts),
        (
            "Four digits",
            drawn(&|rng| rng.u32(1000..10_000).to_string()),
            "Lists of figures",
            &figures,
        ),
        (
            "Six digits",
            drawn(&|rng| rng.u32(100_000..1_000_000).to_string()),
            "Lists of figures",
            &figures,
        ),
    ];
    println!("| Values | Replies | Searches | Found in one place | Found only in parts |");
    println!("|---|---|---|---|---|");
    for (kind, values, source, replies) in rows {
        let mut found = Vec::new();
        for value in &values {
            let search = search_for(value);
            found.extend(replies.chunks(TURNS).map(|conversation| gives(&search, conversation)));
        }
        let [whole, all] = [0, 1].map(|way| found.iter().filter(|it| it[way]).count());
        println!("| {kind} | {source} | {} | {whole} | {} |", found.len(), all - whole);
    }
}

/// Words that stand in a row in one of `texts`.
fn phrase(length: usize, texts: &[&str], rng: &mut Rng) -> String {
    let is_word = |word: &&str| word.len() > 3 && word.chars().all(char::is_alphabetic);
    loop {
        let words = Vec::from_iter(texts[rng.usize(..texts.len())].split_whitespace());
        let phrase = Vec::from_iter(words.into_iter().cycle().skip(rng.usize(..1000)).take(length));
        if phrase.len() == length && phrase.iter().all(is_word) {
            return phrase.join(" ");
        }
    }
}

fn with_figures(rng: &mut Rng) -> String {
    let line = |_| match rng.u8(..3) {
        0 => format!("Seats left: {}.\n", rng.u8(..10)),
        1 => {
            format!("Rows {} and {}, for {} people.\n", rng.u8(1..40), rng.u8(1..40), rng.u8(1..9))
        }
        _ => format!("The total is {}, or {} with a card.\n", rng.u16(10..999), rng.u16(10..999)),
    };
    (0..5).map(line).collect()
}
