//! Numbers as people and spreadsheets spell them.

use unicode_normalization::UnicodeNormalization;

use crate::Decimal;

const CURRENCIES: [char; 6] = ['$', '€', '£', '¥', '₹', ' '];

/// Reads a number, also with grouped thousands, a currency sign, a percent sign (which divides it by
/// 100), or an accountant's brackets for a minus.
pub(crate) fn parse(cell: &str, decimal: Decimal) -> Option<f64> {
    let plain = (decimal == Decimal::Point || !cell.contains('.')).then(|| cell.parse().ok());
    plain.flatten().or_else(|| decorated(cell, decimal))
}

/// What a cell is worth with a decimal point, and with a decimal comma.
pub(crate) fn both_ways(cell: &str) -> [Option<f64>; 2] {
    match cell.parse() {
        // Only a point that three digits follow can also group thousands.
        Ok(value) => match cell.bytes().position(|byte| byte == b'.') {
            None => [Some(value); 2],
            Some(point) => [
                Some(value),
                (point + 4 == cell.len()).then(|| decorated(cell, Decimal::Comma)).flatten(),
            ],
        },
        Err(_) => Decimal::BOTH.map(|decimal| decorated(cell, decimal)),
    }
}

fn decorated(cell: &str, decimal: Decimal) -> Option<f64> {
    if cell.starts_with(char::is_alphabetic) {
        return None;
    }
    // Compatibility forms would also turn 10² into 102, so digits of other kinds end it here.
    let is_other_digit = |c: char| c.is_numeric() && !matches!(c, '0'..='9' | '０'..='９');
    let text: String =
        cell.chars().map(|c| if is_other_digit(c) { '?' } else { c }).nfkc().collect();
    let text = text.replace('−', "-");

    let bracketed = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
    let text = bracketed.unwrap_or(&text).trim_start_matches(CURRENCIES);
    let unsigned = text.strip_prefix(['-', '+']).filter(|_| bracketed.is_none());
    let sign = if bracketed.is_some() || text.starts_with('-') { "-" } else { "" };
    let text = unsigned.unwrap_or(text).trim_matches(CURRENCIES);
    let (text, exponent) =
        text.strip_suffix('%').map_or((text, ""), |text| (text.trim_end(), "e-2"));

    let (mark, separator) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let groups = Vec::from_iter(whole.split([separator, ' ', '\'', '’']));
    let grouped = (1..=3).contains(&groups[0].len())
        && !whole.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    let digits = groups.concat();
    (digits.bytes().all(|byte| byte.is_ascii_digit()) && (groups.len() == 1 || grouped))
        .then(|| format!("{sign}{digits}.{fraction}{exponent}").parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_has_its_value_under_each_decimal_mark() {
        for (cell, expected) in [
            ("-.31", [Some(-0.31), None]),
            ("1,5e3", [None, Some(1500.0)]),
            ("1,234", [Some(1234.0), Some(1.234)]),
            ("-1.234", [Some(-1.234), Some(-1234.0)]),
            ("0,123", [None, Some(0.123)]),
            ("1.234.567,8", [None, Some(1_234_567.8)]),
            ("1\u{a0}234,5 €", [None, Some(1234.5)]),
            ("($1,200.50)", [Some(-1200.5), None]),
            ("−１２.5%", [Some(-0.125), None]),
        ] {
            assert_eq!(both_ways(cell), expected, "{cell}");
            assert_eq!(Decimal::BOTH.map(|decimal| parse(cell, decimal)), expected, "{cell}");
        }
    }

    #[test]
    fn lookalikes_are_no_numbers() {
        for cell in ["18.00.00", "10²", "1,2,3", "3 4", "$", "--1", "(-1)", "1-2", "5 kg", "%"] {
            assert_eq!(both_ways(cell), [None; 2], "{cell}");
        }
    }
}
