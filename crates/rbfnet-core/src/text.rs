//! Numbers and users' text, made fit for people to read.

/// `text` with its control characters escaped, so that a terminal shows them and does not obey.
pub fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let show = |c: char| {
        if c.is_control() || reorders(c) { c.escape_default().collect() } else { String::from(c) }
    };
    text.chars().map(show).collect()
}

/// A number to five significant digits.
pub fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.4e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A condition number to two digits.
pub fn condition(value: f64) -> String {
    if value < 1e300 { format!("{value:.1e}") } else { "infinite".into() }
}

/// The first few `items` with commas between, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item: std::fmt::Display>) -> String {
    let items = Vec::from_iter(items);
    first_of(&items, items.len())
}

/// How many items of a list are shown.
pub const SHOWN: usize = 8;

/// As [`some_of`], for a list of `total` items of which only the `first` were kept.
pub fn first_of(first: &[impl std::fmt::Display], total: usize) -> String {
    let shown = Vec::from_iter(first.iter().take(SHOWN).map(|item| printable(&item.to_string())));
    match total - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `1 row`, `2 rows`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_cannot_reach_a_terminal() {
        assert_eq!(printable("é\u{1b}[2J\n"), "é\\u{1b}[2J\\n");
    }

    #[test]
    fn numbers_keep_five_digits() {
        assert_eq!(
            [0.094643157, 1500.0, -2.5e-9, 0.0].map(short),
            ["0.094643", "1500", "-2.5e-9", "0"]
        );
    }
}
