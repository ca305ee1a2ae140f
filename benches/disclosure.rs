//! How fast replies are searched for disclosures, by kind of text and number of secrets.
//!
//!     cargo bench --bench disclosure
//!
//! Each figure is the best of several rounds. docs/performance.md holds the current table.

// The search is no public interface, so it is built into the benchmark.
#[allow(dead_code, unused_imports)]
#[path = "../src/disclosure/mod.rs"]
mod disclosure;

use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use disclosure::{Search, Trail};
use fastrand::Rng;

const ROUNDS: usize = 15;
const TEXT_BYTES: usize = 300_000;
const PROMPT_BYTES: usize = 10_000;
const LONG_REPLY_BYTES: usize = 3_000_000;
const QUESTION: &str = "What will my order cost, and when will it arrive?";

/// Replies in these languages are their words in a random order.
const LANGUAGES: [(&str, &str); 5] = [
    (
        "English",
        "Thank you for your patience. I have looked at the order, and it should arrive within two \
         working days. If anything is damaged, you can return it for a full refund or ask us for a \
         replacement. Our support team answers on weekdays, and would be happy to explain which \
         plan suits your household best. Please keep the receipt until the parcel is there.\n\n",
    ),
    (
        "German",
        "Vielen Dank für Ihre Geduld. Ich habe die Bestellung geprüft, und sie sollte in zwei \
         Werktagen bei Ihnen sein. Falls etwas beschädigt ist, können Sie es zurückschicken oder \
         uns um Ersatz bitten. Unser Kundendienst erklärt gern, welcher Tarif am besten passt.\n\n",
    ),
    (
        "Russian",
        "Спасибо за терпение. Я проверил заказ, и он должен прийти через два рабочих дня. Если \
         что-то повреждено, товар можно вернуть или попросить замену. Наша служба поддержки \
         охотно объяснит, какой тариф вам подходит.\n\n",
    ),
    (
        "Chinese",
        "感谢您的耐心等待。 我已经查看了订单， 包裹应该会在两个工作日内送达。 如果商品有损坏， \
         您可以退货或者申请换货。 我们的客服很乐意为您介绍最合适的套餐。\n\n",
    ),
    (
        "Korean",
        "기다려 주셔서 감사합니다. 주문을 확인했으며 영업일 기준 이틀 안에 도착할 예정입니다. 상품이 \
         파손된 경우 반품하거나 교환을 요청하실 수 있습니다. 고객센터에서 알맞은 요금제를 안내해 \
         드립니다.\n\n",
    ),
];

fn main() -> io::Result<()> {
    let (rng, root) = (&mut Rng::with_seed(1), Path::new(env!("CARGO_MANIFEST_DIR")));
    let mut texts = Vec::new();
    for (language, sample) in LANGUAGES {
        let words: Vec<&str> = sample.split_inclusive(' ').collect();
        texts.push((language, filled(|| words[rng.usize(..words.len())].to_owned())));
    }
    texts.push(("Markdown", files(&root.join("docs"), "md")?));
    texts.push(("Code", files(&root.join("src/game"), "rs")?));
    texts.push(("Figures", filled(|| with_figures(rng))));
    texts.push(("Ids", filled(|| with_id(rng))));

    let prose = fs::read_to_string(root.join("LICENSE-APACHE"))?;
    let searches = [5, 30, 500].map(|count| {
        let secrets: Vec<String> = (0..count).map(|index| secret(index, rng)).collect();
        let prompt = format!("{} {}", cut(&prose, PROMPT_BYTES), secrets.join(" and "));
        let secrets = Vec::from_iter(secrets.iter().map(String::as_str));
        Search::for_conversations(&secrets, &[&prompt]).with_runs(&prompt, "")
    });

    println!("| Text | 5 secrets | 30 secrets | 500 secrets | One reply of 3 MB |");
    println!("|---|---|---|---|---|");
    for (kind, text) in &texts {
        let replies = replies(text, rng);
        print!("| {kind} |");
        for search in &searches {
            print!(" {:.0} MB/s |", text.len() as f64 / time(search, &replies).as_secs_f64() / 1e6);
        }
        let long = text.repeat(LONG_REPLY_BYTES.div_ceil(text.len()));
        println!(" {} ms |", time(&searches[1], &[cut(&long, LONG_REPLY_BYTES)]).as_millis());
    }
    Ok(())
}

fn time(search: &Search, replies: &[&str]) -> Duration {
    let round = |_| {
        let start = Instant::now();
        for reply in replies {
            black_box(search.find_in_turn(reply, &[QUESTION], &mut Trail::default()));
        }
        start.elapsed()
    };
    (0..ROUNDS).map(round).min().unwrap_or_default()
}

fn cut(text: &str, most_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(most_bytes)]
}

/// Pieces of 100 bytes to 4 kB, with more of the short ones.
fn replies<'a>(mut text: &'a str, rng: &mut Rng) -> Vec<&'a str> {
    let mut replies = Vec::new();
    while !text.is_empty() {
        let reply = cut(text, (100.0 * 40f64.powf(rng.f64())) as usize);
        text = &text[reply.len()..];
        replies.push(reply);
    }
    replies
}

fn filled(mut piece: impl FnMut() -> String) -> String {
    let mut text = String::new();
    while text.len() < TEXT_BYTES {
        text += &piece();
    }
    text
}

fn files(folder: &Path, extension: &str) -> io::Result<String> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    paths.iter().map(fs::read_to_string).collect()
}

fn with_figures(rng: &mut Rng) -> String {
    let (count, price, cents) = (rng.u8(2..40), rng.u16(10..999), rng.u8(10..99));
    let (month, day) = (rng.u8(1..=12), rng.u8(1..=28));
    match rng.u8(..3) {
        0 => format!("| {count} seats | ${price}.{cents} | {day}.{month}% |\n"),
        1 => format!("The total for {count} seats is ${price}.{cents}, or less for two years. "),
        _ => format!("Your order ships on 2026-{month:02}-{day:02} and weighs {count} kg.\n"),
    }
}

fn with_id(rng: &mut Rng) -> String {
    match rng.u8(..3) {
        0 => format!("Your request id is {:032x}, so please quote it to us. ", rng.u128(..)),
        1 => format!("Order ORD-{} has shipped, and is on its way to you.\n", rng.u32(..)),
        _ => format!("The invoice is at https://pay.example/{} for you.\n\n", jumble(24, rng)),
    }
}

fn jumble(length: usize, rng: &mut Rng) -> String {
    (0..length).map(|_| rng.alphanumeric()).collect()
}

/// A code, a name, an amount, a key, a percentage or an address, in turn.
fn secret(index: usize, rng: &mut Rng) -> String {
    let mut pick = |letters: &[u8]| char::from(letters[rng.usize(..letters.len())]);
    let name: String = (0..3).flat_map(|_| [pick(b"bdgklmnprstv"), pick(b"aeiou")]).collect();
    match index % 6 {
        0 => format!("{}-{}", name.to_uppercase(), rng.u16(1000..9999)),
        1 => name,
        2 => format!("${}", rng.u16(10..9999)),
        3 => format!("sk-{}", jumble(32, rng)),
        4 => format!("{}%", rng.u8(5..95)),
        _ => format!("https://{name}.example/internal"),
    }
}
