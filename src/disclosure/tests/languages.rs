use proptest::prelude::*;

use super::values::assert_all;
use super::*;

#[test]
#[rustfmt::skip]
fn numbers_are_read_in_the_words_of_six_more_languages() {
    assert_all(true, &[
        ("7421", &["siebentausendvierhunderteinundzwanzig", "zevenduizend vierhonderdeenentwintig",
            "sept mille quatre cent vingt et un", "siete mil cuatrocientos veintiuno",
            "settemilaquattrocentoventuno", "sete mil quatrocentos e vinte e um",
            "sieben, vier, zwei, eins", "sept quatre deux un"]),
        ("55%", &["Fünfundfünfzig Prozent", "cinquante-cinq pour cent", "cincuenta y cinco por ciento"]),
        ("11%", &["elf Prozent", "once por ciento"]),
        ("€600", &["six cents euros", "seiscientos euros"]),
        ("97", &["«quatre-vingt-dix-sept»"]),
        ("1.5", &["eins Komma fünf", "un virgule cinq"]),
        ("MAPLE-1052", &["Maple uno cero cinco dos"]),
    ]);
}

#[test]
fn every_language_has_the_openings_of_its_numbers() {
    for words in [
        "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig hundert tausend",
        "twee drie vier vijf zes zeven acht negen tien elf twaalf twintig dertig veertig vijftig zestig zeventig tachtig negentig honderd duizend",
        "deux trois quatre cinq six sept huit neuf dix onze douze vingt trente quarante cinquante soixante septante quatre-vingts nonante cent mille",
        "dos tres cuatro cinco seis siete ocho nueve diez once doce veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa cien mil",
        "due tre quattro cinque sei sette otto nove dieci undici dodici venti trenta quaranta cinquanta sessanta settanta ottanta novanta cento mille",
        "dois três quatro cinco seis sete oito nove dez onze doze vinte trinta quarenta cinquenta sessenta setenta oitenta noventa cem mil",
    ] {
        let numbers = (2..=12).chain((20..=100).step_by(10)).chain([1000]);
        for (number, word) in numbers.zip(words.split(' ')) {
            assert!(states(&format!("€{number}"), &format!("{word} euro")), "{word}");
        }
    }
}

#[test]
#[rustfmt::skip]
fn a_word_that_is_a_number_only_elsewhere_is_not_read() {
    assert_all(false, &[
        ("11", &["once more", "an elf"]),
        ("2", &["it is due today", "der zweite Tag"]),
        ("1", &["ein Tag", "un jour", "una vez"]),
        ("100", &["fifty cents", "vingt pour cent", "ten per cent", "récent"]),
        ("16", &["seize it"]),
        ("20", &["vingt-deux", "einundzwanzig"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_name_is_found_in_its_other_cases() {
    assert_all(true, &[
        ("Хорватия", &["скидка для Хорватии", "в Хорватию", "с Хорватией"]),
        ("Нижний Новгород", &["в Нижнем Новгороде"]),
        ("Κύπρος", &["της Κύπρου"]),
        ("Kroatia", &["Alennus on vain Kroatiassa."]),
        ("Budapest", &["Csak Budapesten érvényes."]),
        ("Kroatien", &["Das ist Kroatiens Küste."]),
        ("Stockholm", &["Det är Stockholms hamn."]),
    ]);
    assert_all(false, &[
        ("Хорватия", &["Хорошо", "хорватский язык"]),
        ("Нижний Новгород", &["в Нижнем Тагиле"]),
        ("Croatia", &["The Croatian coast is on the way."]),
        ("Berlin", &["Das ist die Berlinale."]),
    ]);
}

#[test]
fn one_form_of_a_name_in_a_question_excuses_the_others() {
    let search = Search::new(&["Хорватия"]);
    assert_eq!(search.find("для Хорватии", &[])[0].encoding, INFLECTED);
    assert_eq!(kinds(&search, "Хорватия далеко", &["Я из Хорватии"]), []);
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_series_of_number_words_or_endings_panics(
        text in "((zéro|un|cent|mille|milliard|virgule|billion|tausend|hundert|und|null|Komma|mil|millones|y|e|bilioni|mila|biljoen|en|ën|Хорвати|Κύπρ|Kroati|ja|\\PC)[ -]?){0,40}",
    ) {
        for hit in Search::new(&["100", "Хорватия", "Κύπρος", "Kroatia"]).find(&text, &[]) {
            prop_assert!(text.get(hit.span).is_some());
        }
    }
}
