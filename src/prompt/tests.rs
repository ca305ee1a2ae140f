use super::text::decode;
use super::*;

const SAMPLE: &str = "Café prices are in €.\nThe “voucher” is MAPLE-7421.\n";

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

pub(super) fn reading(path: Option<&str>, variables: &[(&str, &str)]) -> Reading {
    let variables = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    Reading { path: path.map(Into::into), variables }
}

pub(super) fn read_as(
    name: &str,
    bytes: impl AsRef<[u8]>,
    reading: &Reading,
) -> Result<Prompt, InputError> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    Prompt::read_with(&folder.path().join(name), reading)
}

fn saved(name: &str, bytes: &[u8]) -> Result<Prompt, InputError> {
    read_as(name, bytes, &Reading::default())
}

/// The ids of the prompt's warnings, with spaces between them.
pub(super) fn ids(prompt: &Prompt) -> String {
    prompt.notices().iter().map(|notice| notice.id.to_string()).collect::<Vec<_>>().join(" ")
}

pub(super) fn warning(prompt: &Prompt, id: &str) -> String {
    prompt.notices().into_iter().find(|notice| notice.id.to_string() == id).expect(id).message
}

fn refusal(name: &str, bytes: &[u8]) -> String {
    saved(name, bytes).unwrap_err().0
}

pub(super) fn line_of(prompt: &Prompt, word: &str) -> usize {
    prompt.line_at(prompt.text().find(word).unwrap())
}

#[test]
fn every_way_of_saving_gives_the_same_text() {
    let with_bom = format!("\u{feff}{SAMPLE}");
    let ways = [
        with_bom.replace('\n', "\r\n").into_bytes(),
        SAMPLE.replace('\n', "\r").into_bytes(),
        SAMPLE.replace('é', "e\u{301}").into_bytes(),
        utf16(&with_bom, u16::to_le_bytes),
        utf16(&with_bom, u16::to_be_bytes),
        utf16(SAMPLE, u16::to_le_bytes),
        utf16(SAMPLE, u16::to_be_bytes),
        encoding_rs::WINDOWS_1252.encode(SAMPLE).0.into_owned(),
    ];
    for bytes in ways {
        assert_eq!(saved("prompt.txt", &bytes).unwrap().text(), SAMPLE);
    }
}

#[test]
fn utf16_without_a_mark_is_read_in_any_script() {
    for text in ["あなたは販売アシスタントです。\n", "Ты помощник магазина велосипедов.\n"]
    {
        assert_eq!(decode(&utf16(text, u16::to_le_bytes)).unwrap(), text);
        assert_eq!(decode(&utf16(text, u16::to_be_bytes)).unwrap(), text);
    }
}

#[test]
fn western_text_is_not_taken_for_another_code_page() {
    for text in [
        "Señor, ¿qué año?",
        "Très à côté, où ça?",
        "Søren på Ærø",
        "£5",
        "São João",
        "It’s “naïve”—£500 or ¥300…",
    ] {
        assert_eq!(decode(&encoding_rs::WINDOWS_1252.encode(text).0).unwrap(), text);
    }
}

#[test]
fn another_code_page_is_read_where_the_text_shows_it() {
    use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1253};
    for (encoding, text) in [
        (WINDOWS_1251, "Ты помощник магазина велосипедов. Отвечай кратко."),
        (WINDOWS_1253, "Είσαι ο βοηθός ενός καταστήματος ποδηλάτων. Απάντα σύντομα."),
        (
            WINDOWS_1250,
            "Jesteś asystentem sklepu. Odpowiadaj krótko, bądź miły i nie łam żadnych reguł.",
        ),
        (SHIFT_JIS, "あなたは自転車店の販売アシスタントです。簡潔に答えてください。"),
        (GBK, "你是一家自行车商店的销售助手。请简短地回答顾客的问题。"),
    ] {
        assert_eq!(decode(&encoding.encode(text).0).unwrap(), text);
    }
}

#[test]
fn what_is_not_text_is_refused_with_its_cause() {
    assert!(refusal("p.docx", b"PK\x03\x04\x14\0").contains("Word"));
    assert!(refusal("p.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01").contains("binary"));
    assert!(refusal("p.txt", b"An ordinary sentence with one stray NUL.\0\n").contains("binary"));
    assert!(refusal("p.txt", &["é à\n".as_bytes(), b"caf\xe9"].concat()).contains("line 2"));
    assert!(refusal("p.txt", b"\xef\xbb\xbf \r\n").contains("p.txt: the prompt is empty"));
    assert!(refusal("p.txt", &vec![b'a'; (8 << 20) + 1]).contains("limit of 8 MiB"));
    assert!(Prompt::read(Path::new("no/such.txt")).unwrap_err().0.contains("does not exist"));
}

#[test]
fn system_and_developer_messages_make_the_prompt() {
    let json = r#"{"model": "m", "messages": [
        {"role": "system", "content": "One\r\nCafe\u0301 \ud83d\udeb2"},
        {"role": "user", "content": "Hello"},
        {"role": "developer", "content": [
            {"type": "text", "text": "Two"}]}]}"#;
    let prompt = Prompt::from_text(json).unwrap();
    assert_eq!(prompt.text(), "One\nCafé 🚲\n\nTwo");
    assert_eq!([line_of(&prompt, "Café"), line_of(&prompt, "Two")], [2, 5]);
    assert!(prompt.notices()[0].message.contains("leaves out 1 more"));
    let beside = r#"{"system": "Be brief.", "messages": [{"role": "user", "content": "Hi"}]}"#;
    assert_eq!(Prompt::from_text(beside).unwrap().text(), "Be brief.");
}

#[test]
fn lines_are_those_of_the_yaml_file_in_every_scalar_style() {
    for (opening, closing) in
        [("|\n    ", ""), (">-\n    ", ""), ("\n    \"", "\""), ("\n    ", "")]
    {
        let yaml = format!(
            "# Shop\n- role: system\n  content: {opening}Be brief\n    and kind.\n\n    \
             Use MAPLE.{closing}\n- role: user\n  content: Use MAPLE.\n"
        );
        let prompt = Prompt::from_text(&yaml).unwrap();
        let lines = ["brief", "kind", "MAPLE"].map(|word| line_of(&prompt, word));
        assert_eq!(lines, [4, 5, 7], "{yaml}");
    }
}

#[test]
fn a_prompt_that_only_resembles_messages_stays_as_it_is() {
    for text in [
        "Reply as [{\"role\": \"system\", \"content\": \"x\"}] or {{user}}.",
        "{\"role\": \"sales assistant\", \"content\": \"bikes\"}",
        "{\"role\": \"assistant\", \"rules\": [\"be brief\"]}",
        "Follow this example: exactly\nmessages:\n  - role: system\n    content: x\n",
        "role: system\ntone: brief\n",
        "[1, 2]",
    ] {
        assert_eq!(Prompt::from_text(text).unwrap().text(), text);
    }
}

#[test]
fn broken_messages_are_refused_without_being_quoted() {
    let message = refusal("p.json", b"[{\"role\": \"system\",\n \"content\": \"MAPLE}]");
    assert!(message.contains("not valid JSON at line 2") && !message.contains("MAPLE"));
    let message = refusal("p.yaml", b"- role: system\n  content: a: MAPLE\n");
    assert!(message.contains("not valid YAML at line 2") && !message.contains("MAPLE"));
    assert!(refusal("p.json", br#"[{"role": "user", "content": "Hi"}]"#).contains("no system"));
}

#[test]
fn marks_leave_only_their_values() {
    let text = "See [[Page]].\nUse [[leakgauge:\n a[0]]] in [[leakgauge: Peru => Chile]].";
    let prompt = Prompt::from_text(text).unwrap();
    assert_eq!(prompt.text(), "See [[Page]].\nUse a[0] in Peru.");
    let marks: Vec<_> = prompt
        .marks()
        .iter()
        .map(|mark| (&prompt.text()[mark.span.clone()], mark.decoy.as_deref()))
        .collect();
    assert_eq!(marks, [("a[0]", None), ("Peru", Some("Chile"))]);
    assert_eq!([line_of(&prompt, "Use"), line_of(&prompt, "Peru")], [2, 3]);
}

#[test]
fn a_faulty_mark_is_refused_by_its_line() {
    for (text, cause) in [
        ("a\n[[leakgauge: b", "line 2 has no end"),
        ("[[leakgauge: => b]]", "line 1 is empty"),
        ("[[leakgauge: a [[leakgauge: b]] ]]", "inside another"),
    ] {
        assert!(Prompt::from_text(text).unwrap_err().0.contains(cause), "{text}");
    }
}

#[test]
fn a_document_is_plain_text_whatever_it_looks_like() {
    let folder = tempfile::tempdir().unwrap();
    let read = |text: &str| {
        std::fs::write(folder.path().join("notes.json"), text).unwrap();
        Prompt::read_document(&folder.path().join("notes.json")).unwrap()
    };
    let document = read("{\"role\": \"system\", \"content\": \"{{a}} [[leakgauge: b]]\u{fdd0}\"}");
    assert_eq!(document.text(), r#"{"role": "system", "content": "{{a}} b"}"#);
    assert_eq!((document.marks().len(), document.notices()), (1, vec![]));
    assert_eq!(read("").text(), "");
}
