//! The input is one cell. However it is read as a number, it keeps its digits and its sign.
#![no_main]

use unicode_normalization::UnicodeNormalization;

// The parser is private to its crate, so it is compiled here, beside the one type that it uses.
#[path = "../crates/rbfnet-table/src/number.rs"]
mod number;

#[derive(Clone, Copy, PartialEq)]
enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    const BOTH: [Self; 2] = [Self::Point, Self::Comma];
}

libfuzzer_sys::fuzz_target!(|cell: &str| {
    let values = Decimal::BOTH.map(|decimal| number::parse(cell, decimal));
    assert_eq!(bits(number::both_ways(cell)), bits(values), "the census and the reader differ");

    let plain = String::from_iter(cell.nfkc());
    if plain.contains("day") {
        return;
    }
    let swapped = cell.replace('.', "\0").replace(',', ".").replace('\0', ",");
    if cell.is_ascii() && !cell.contains('\0') {
        let [point, comma] = number::both_ways(&swapped);
        assert_eq!(bits([comma, point]), bits(values), "the two marks have different rules");
    }
    // Letters are exponents, or spell infinity or NaN.
    if !plain.contains(char::is_alphabetic) {
        values.into_iter().flatten().for_each(|value| check_digits_and_sign(&plain, value));
    }
});

fn bits(values: [Option<f64>; 2]) -> [Option<u64>; 2] {
    values.map(|value| value.map(f64::to_bits))
}

fn check_digits_and_sign(cell: &str, value: f64) {
    assert_eq!(value.is_sign_negative(), cell.contains(['-', '−', '(']), "{cell:?} gave {value}");
    let written = significant_digits(cell);
    if written.len() <= f64::DIGITS as usize {
        assert_eq!(significant_digits(&value.to_string()), written, "{cell:?} gave {value}");
    }
}

fn significant_digits(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_digit(), "").trim_matches('0').into()
}
