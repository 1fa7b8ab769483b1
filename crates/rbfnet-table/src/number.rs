//! Numbers as people and spreadsheets spell them.

use unicode_normalization::UnicodeNormalization;

use crate::Decimal;

const CURRENCIES: [char; 6] = ['$', '€', '£', '¥', '₹', ' '];

/// Reads a number, also with grouped thousands, a currency sign, a percent sign (which divides it by
/// 100), or an accountant's brackets or trailing sign for a minus. A duration gives its seconds.
pub(crate) fn parse(cell: &str, decimal: Decimal) -> Option<f64> {
    let plain = match decimal {
        Decimal::Point => cell.parse().ok(),
        Decimal::Comma => plain_with_comma(cell),
    };
    plain.or_else(|| duration(cell)).or_else(|| decorated(cell, decimal))
}

/// What a cell is worth with a decimal point, and with a decimal comma.
pub(crate) fn both_ways(cell: &str) -> [Option<f64>; 2] {
    if let Ok(value) = cell.parse() {
        return both_ways_of_plain(cell, value);
    }
    if let Some(value) = plain_with_comma(cell) {
        return [under_the_other_mark(cell, b',', value), Some(value)];
    }
    Decimal::BOTH.map(|decimal| duration(cell).or_else(|| decorated(cell, decimal)))
}

/// [`both_ways`] for a cell that has this `value` in Rust's own notation.
#[inline]
pub(crate) fn both_ways_of_plain(cell: &str, value: f64) -> [Option<f64>; 2] {
    [Some(value), under_the_other_mark(cell, b'.', value)]
}

/// Rust's own notation, with a comma in place of its point.
fn plain_with_comma(cell: &str) -> Option<f64> {
    let mut buffer = [0; 32];
    let Some(bytes) = buffer.get_mut(..cell.len()) else {
        return cell.replace('.', "?").replace(',', ".").parse().ok();
    };
    for (place, byte) in bytes.iter_mut().zip(cell.bytes()) {
        *place = match byte {
            b'.' => return None,
            b',' => b'.',
            other => other,
        };
    }
    str::from_utf8(bytes).ok()?.parse().ok()
}

/// What a plain number of this `value` is worth if its `mark` groups thousands instead.
fn under_the_other_mark(cell: &str, mark: u8, value: f64) -> Option<f64> {
    let digits = cell.strip_prefix(['-', '+']).unwrap_or(cell).as_bytes();
    let Some(whole) = digits.iter().position(|&byte| byte == mark) else { return Some(value) };
    let is_grouped = digits.len() == whole + 4
        && (1..=3).contains(&whole)
        && digits[0] != b'0'
        && digits[whole + 1..].iter().all(u8::is_ascii_digit);
    is_grouped.then(|| (value * 1000.0).round())
}

/// The seconds of a duration as pandas writes it: `2 days`, or `-1 days +23:59:58.5` for -1.5.
fn duration(cell: &str) -> Option<f64> {
    let (days, clock) = cell.split_once(' ')?;
    let clock = clock.strip_prefix("days")?;
    let mut whole = i64::from(days.parse::<i32>().ok()?) * 86_400;
    if clock.is_empty() {
        return Some(whole as f64);
    }
    let clock = clock.strip_prefix(' ')?;
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, "0"));
    let mut parts = clock.splitn(3, ':');
    for unit in [3600, 60, 1] {
        whole += unit * i64::from(parts.next()?.parse::<u8>().ok()?);
    }
    let is_digits = fraction.bytes().all(|byte| byte.is_ascii_digit());
    is_digits.then(|| Some(whole as f64 + format!("0.{fraction}").parse::<f64>().ok()?))?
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
    let negated = bracketed.or_else(|| text.strip_suffix('-'));
    let text = negated.unwrap_or(&text).trim_start_matches(CURRENCIES);
    let unsigned = text.strip_prefix(['-', '+']).filter(|_| negated.is_none());
    let sign = if negated.is_some() || text.starts_with('-') { "-" } else { "" };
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
            ("0.07-", [Some(-0.07), None]),
            ("0 days 00:00:01.500000", [Some(1.5); 2]),
            ("-1 days +23:59:58.500000", [Some(-1.5); 2]),
            ("2 days", [Some(172_800.0); 2]),
            ("−１２.5%", [Some(-0.125), None]),
        ] {
            assert_eq!(both_ways(cell), expected, "{cell}");
            assert_eq!(Decimal::BOTH.map(|decimal| parse(cell, decimal)), expected, "{cell}");
        }
    }

    #[test]
    fn lookalikes_are_no_numbers() {
        for cell in
            ["18.00.00", "10²", "1,2,3", "3 4", "$", "--1", "(-1)", "-1-", "1-2", "5 kg", "%"]
        {
            assert_eq!(both_ways(cell), [None; 2], "{cell}");
        }
    }
}
