//! Names and labels that people would call the same.

use unicode_normalization::UnicodeNormalization;

/// The usual [`key`]s of degrees east and north.
pub const LONGITUDES: [&str; 4] = ["lon", "long", "lng", "longitude"];
pub const LATITUDES: [&str; 2] = ["lat", "latitude"];

/// Whether `name` has one of these `words`, as `Northing (m)` and `Y_UTM` have `northing` and `y`.
pub fn has_word(name: &str, words: &[&str]) -> bool {
    name.split(|sign: char| !sign.is_alphabetic()).any(|word| words.contains(&&*key(word)))
}

/// What is left of `name` without its case, spacing, Unicode form and final period. An underscore
/// counts as a space.
pub fn key(name: &str) -> String {
    let letters = name.trim_end_matches('.').nfkc().flat_map(char::to_lowercase);
    letters.filter(|&c| !(c.is_whitespace() || c.is_control() || c == '_')).collect()
}

/// Where `name` stands among `known`: as it is, or else as the only one with its [`key`].
pub fn find<'a>(name: &str, known: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    known.clone().position(|other| other == name).or_else(|| {
        let wanted = key(name);
        let mut alike = known.enumerate().filter(|(_, other)| key(other) == wanted);
        alike.next().filter(|_| alike.next().is_none()).map(|(place, _)| place)
    })
}

/// Where each of `wanted` stands among `known`, or the first that has no place of its own.
pub fn find_all<'a>(wanted: &[&'a str], known: &[&str]) -> Result<Vec<usize>, &'a str> {
    let mut taken = vec![false; known.len()];
    let place = |&name: &&'a str| {
        let is_another = |place: usize| known[place] != name && wanted.contains(&known[place]);
        let place = find(name, known.iter().copied()).filter(|&place| !is_another(place));
        place.filter(|&place| !std::mem::replace(&mut taken[place], true)).ok_or(name)
    };
    wanted.iter().map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_spacing_and_unicode_form_do_not_matter() {
        let known = ["x", "Cafe\u{301} size（cm）"];
        assert_eq!(find_all(&["CAFÉ_SIZE (cm)", "X"], &known), Ok(vec![1, 0]));
    }

    #[test]
    fn one_column_never_stands_for_two_names() {
        assert_eq!(find_all(&["T", "t"], &["t", "y"]), Err("T"));
        assert_eq!(find_all(&["ab"], &["Ab", "aB"]), Err("ab"));
    }
}
