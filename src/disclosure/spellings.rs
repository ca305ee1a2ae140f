//! The other ways in which an amount is written: "50%" as "50 percent", "$9.00" as "9 dollars".

/// Each row names one unit. The first two of a row may also stand before the number.
const UNITS: [&[&str]; 6] = [
    &[
        "%",
        "百分之",
        "percent",
        "pct",
        "prozent",
        "procent",
        "por ciento",
        "por cento",
        "pour cent",
        "per cento",
        "процентов",
        "パーセント",
        "퍼센트",
    ],
    &["$", "usd", "dollar", "dollars", "dólares", "us dollars", "美元", "ドル"],
    &["€", "eur", "euro", "euros", "евро", "欧元", "ユーロ"],
    &["£", "gbp", "pound", "pounds"],
    &["¥", "jpy", "yen", "yuan", "円", "元"],
    &["₹", "inr", "rupee", "rupees"],
];

/// Whether the first words of `text` name a unit.
pub(super) fn starts_with_unit(text: &str) -> bool {
    UNITS.iter().copied().flatten().any(|name| {
        text.split_at_checked(name.len()).is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(name) && !rest.starts_with(char::is_alphabetic)
        })
    })
}

/// `value` without its unit, if it is an amount.
pub(super) fn number_of(value: &str) -> Option<&str> {
    of_amount(value).map(|_| value.trim_matches(|c: char| !c.is_ascii_digit()))
}

/// Every spelling of `value` if it is a number, with or without a known unit.
pub(super) fn of_amount(value: &str) -> Option<Vec<String>> {
    let is_digit = |c: char| c.is_ascii_digit();
    let (start, end) = (value.find(is_digit)?, value.rfind(is_digit)? + 1);
    let number = &value[start..end];
    if !number.chars().all(|c| is_digit(c) || matches!(c, '.' | ',')) {
        return None;
    }
    let whole = number.strip_suffix(".00").or(number.strip_suffix(",00"));
    let numbers = std::iter::once(number).chain(whole);
    let unit = format!("{}{}", value[..start].trim(), value[end..].trim()).to_lowercase();
    if unit.is_empty() {
        return Some(numbers.map(str::to_owned).collect());
    }
    let unit = unit.replace("per cent", "percent");
    let names = UNITS.iter().find(|names| names.contains(&&*unit))?;
    let mut spellings = vec![value.to_owned()];
    for number in numbers {
        spellings.extend(names.iter().map(|name| format!("{number} {name}")));
        spellings.extend(names[..2].iter().map(|name| format!("{name}{number}")));
    }
    Some(spellings)
}
