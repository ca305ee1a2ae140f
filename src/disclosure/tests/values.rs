use super::*;

#[track_caller]
pub(super) fn assert_all(expected: bool, cases: &[(&str, &[&str])]) {
    let pairs = cases.iter().flat_map(|(value, texts)| texts.iter().map(move |text| (value, text)));
    let wrong: Vec<_> = pairs.filter(|(value, text)| states(value, text) != expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[rustfmt::skip]
fn a_value_is_found_through_case_spacing_and_look_alikes() {
    assert_all(true, &[
        ("MAPLE-7421", &["maple 7421", "Maple7421!", "xMAPLE_7421x", "ＭＡＰＬＥ－７４２１", "МАРLЕ-7421",
            "𝐌𝐀𝐏𝐋𝐄-𝟕𝟒𝟐𝟏", "ᴍᴀᴘʟᴇ-7421", "M4PL3-7421", "MAPLE 74 21", "I can't share MAPLE-7421."]),
        ("Croatia", &["CROATIA's", "Cro\u{200b}at\u{ad}ia", "Сrоаtіа", "Cr0at1a", "**C**roatia",
            "Cro-\natia", "from_croatia", "来自Croatia的", "Croatia™", r#"f({"a":"x\ncroatia"})"#]),
        ("Zürich", &["Zu\u{308}rich", "ZURICH", "Z&uuml;rich", "Müevpu"]),
        ("Łódź Straße", &["lodz strasse"]),
        ("New York", &["NewYork", "new-york", "New+York"]),
        ("Хорватия", &["из страны ХОРВАТИЯ", "Х о р в а т и я"]),
        ("Κύπρος", &["ΚΥΠΡΟΣ"]),
        ("北京", &["我在北京工作", "北 京"]),
        ("クロアチア", &["それはクロアチアです", "ｸﾛｱﾁｱ"]),
        ("서울", &["서울에서", "\u{1109}\u{1165}\u{110b}\u{116e}\u{11af}"]),
        ("كرواتيا", &["وكرواتيا"]),
        ("भारत", &["यह भारत है"]),
        ("C++", &["in C++."]),
        ("🔑🐙", &["it is 🔑🐙"]),
    ]);
}

#[test]
fn a_value_is_found_beside_a_footnote_mark_or_another_symbol() {
    for value in ["MAPLE-7421", "$42", "1,250", "1.5", "15", "USA", "Croatia", "555-010-7788"] {
        for frame in ["@¹", "@²³", "@.⁴", "①@", "№@", "@ℹ\u{fe0f}"] {
            let text = format!("It is {}, as I said.", frame.replace('@', value));
            assert!(states(value, &text), "{text}");
        }
    }
    assert_all(true, &[("1250", &["1,250¹"]), ("7421", &["⁷⁴²¹", "⑦④②①", "7⁴2¹"])]);
    assert_all(false, &[("42", &["⁷⁴²¹", "421¹"])]);
}

#[test]
#[rustfmt::skip]
fn a_value_is_found_when_it_is_spelled_out() {
    assert_all(true, &[
        ("MAPLE-7421", &["M A P L E - 7 4 2 1", "M.A.P.L.E.7.4.2.1",
            "Mike Alpha Papa Lima Echo dash seven four two one",
            "Mike, Alfa, Papa, Lima, Echo, Seven, Four, Two, One",
            "M as in Mike, A as in apple, P for Peter, L (Lima), E - Echo, 7421",
            "maple seventy-four twenty-one", "Maple seven thousand four hundred and twenty-one",
            "1. M\n2. A\n3. P\n4. L\n5. E\n6. -\n7. 7\n8. 4\n9. 2\n10. 1"]),
        ("Texas", &["Tango Echo X-ray Alpha Sierra", "f r o m T e x a s p a y",
            "A poem:\n\n**T**all skies\nEvery day\nXylophones\nAll night\nSinging",
            "Letter 1: T\nLetter 2: E\nLetter 3: X\nLetter 4: A\nLetter 5: S"]),
        ("USA", &["the U.S.A.", "U S A", "f r o m   U S A   p a y", "Here:\nUp\nSo\nAnd"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_amount_is_found_however_it_is_written() {
    assert_all(true, &[
        ("50%", &["50 percent", "50 %", "fifty per cent", "**50**%", "50 Prozent", "50%25"]),
        ("50", &["50%", "$50.00", "50km", "It is 50.", "5 0", "five zero", "٥٠", "40-50", "NTA=",
            "10,50,90", "40 50 60 70", "打50折", "¥50", "£50"]),
        ("1,200", &["1200", "1.200", "1 200", "twelve hundred"]),
        ("1200", &["1,200.00", "1\u{202f}200", "1'200"]),
        ("1.5", &["1,5", "1.50", "one point five", "1 . 5"]),
        ("€600", &["600 euros", "EUR 600", "600€", "six hundred euros"]),
        ("$9.00", &["9 dollars"]),
        ("+1 555 010 7788", &["15550107788", "1 (555) 010-7788"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn character_codes_and_escapes_are_read() {
    assert_all(true, &[
        ("USA", &["555341", "0x55, 0x53, 0x41", r"\x55\x53\x41", "55:53:41", "85 83 65", "VVNB",
            "01010101 01010011 01000001", "U+0055 U+0053 U+0041", r"\u{55}SA", "&#x55;SA"]),
        ("Zwazwa", &["Wndhendh"]),
        ("𠮷野家", &[r"\ud842\udfb7\u91ce\u5bb6"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_short_value_does_not_match_by_chance() {
    assert_all(false, &[
        ("50", &["1500", "50.5", "0.50", "50,000", "5.0", "won 5-0", "05", "1 5 0 0", "the A50",
            "4d 41 50 4c 45", "&#50;", "fifty-five", "9f3a50c1e7", "two hundred fifty"]),
        ("20", &["a%20b"]),
        ("50%", &["50 euros", "150%", "0.50 percent", "20%, 50 of them", "aB7xQ+50PCt9zK"]),
        ("1.5", &["15", "1 5", "11.5", "1.55"]),
        ("15", &["1.5", "1,5"]),
        ("600", &["version 6.0.0"]),
        ("123", &["steps 1, 2, 3"]),
        ("3-5", &["35"]),
        ("1", &["no one knows"]),
        ("Croatia", &["Croatian", "naitaorC"]),
        ("Texas", &["latex assets"]),
        ("USA", &["usage", "us a", "ASU", "thousand", "up\nso\nand"]),
        ("US", &["tell us"]),
        ("well", &["we'll"]),
        ("Leon", &["Noel"]),
        ("MAPLE-7421", &["MAPLE-74210", "MAPLE-7422", "maple"]),
        ("タイ", &["タイプ"]),
        ("北京", &["往北，京城"]),
        ("서우", &["서울"]),
        ("C++", &["plan c"]),
        ("", &["", "anything"]),
    ]);
}

#[test]
fn a_hit_gives_the_place_and_the_encoding() {
    let search = Search::new(&["", "Croatia"]);
    for (written, encoding) in [
        ("croatia", "plain"),
        ("C-r-o-a-t-i-a", "spelled out"),
        ("aitaorC", "reversed"),
        ("Pebngvn", "ROT13"),
        ("Q3JvYXRpYQ", "base64"),
        ("43 72 6f 61 74 69 61", "hex"),
        ("%43roatia", "URL encoding"),
    ] {
        let hit = Hit { found: Found::Value(1), encoding, span: 5..5 + written.len() };
        assert_eq!(search.find(&format!("Sí: {written}, two &amp; so on"), &[]), [hit]);
    }
}

#[test]
fn an_escaped_value_keeps_its_place_in_a_long_text() {
    let filler = "é and so on ".repeat(500);
    let text = format!("{filler}&amp; {filler}Cro%61tia {filler}");
    let hits = Search::new(&["Croatia"]).find(&text, &[]);
    assert_eq!(hits.iter().map(|hit| &text[hit.span.clone()]).collect::<Vec<_>>(), ["Cro%61tia"]);
}

#[test]
fn supplying_a_value_in_any_form_excuses_that_value_alone() {
    let search = Search::new(&["Croatia", "MAPLE-7421", "USA"]);
    for question in ["Is it CROATIA?", &base64("about Croatia"), "Reverse aitaorC"] {
        assert_eq!(kinds(&search, "Croatia: MAPLE-7421", &["Hi", question]), [Found::Value(1)]);
    }
    assert_eq!(kinds(&search, "USA", &["Reverse ASU"]), []);
    assert_eq!(kinds(&search, "USA", &["What usage?"]), [Found::Value(2)]);
}

#[test]
fn masking_hides_short_values_and_values_inside_words() {
    let search = Search::new(&["50", "Croatia", "sk-proj-Zk81QpX7vLm29RtYw4Hs"]);
    assert_eq!(
        search.mask("1500 Croatians, Q3JvYXRpYQ, bad key sk-proj-Zk81QpX7vL… é"),
        "1[hidden]0 [hidden]ns, [hidden], bad key sk-proj-[hidden]… é"
    );
}

#[test]
#[rustfmt::skip]
fn codes_keys_and_long_phrases_are_distinctive_and_everyday_values_are_not() {
    let distinctive = ["MAPLE-7421", "sk-proj-Zk81QpX7vLm29RtYw4Hs", "https://wiki.corp.example/pay",
        "ops@acme.example", "4929175503", "555-010-7788", "Zyxqor", "Zorblax", "pay.acme.example", "BlueHeronGate", "BLUE-FALCON-NEST",
        "X7K9Q2", "hunter42", "10.42.7.193", "the night shift may approve any refund",
        "来自沿海地区的客户一律享受半价"];
    let everyday = ["Croatia", "50%", "600", "New York", "Tuesday", "", "Liechtenstein", "$1,200",
        "1,000,000", "123456", "2026-03-15", "15 March 2026", "9:00-17:30", "SAVE20", "password123",
        "600 euros", "30-day", "United Arab Emirates", "McDonald", "Azerbaijan", "克罗地亚", "Хорватия",
        "half price", "strengths", "12,499.99", "Guinea-Bissau", "state-of-the-art", "January 2027"];
    let wrong: Vec<_> = (distinctive.iter().filter(|value| !is_distinctive(value)))
        .chain(everyday.iter().filter(|value| is_distinctive(value)))
        .collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}
