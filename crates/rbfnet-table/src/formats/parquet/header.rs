//! Checking the sizes that a page states, before the library allocates by them.

use crate::formats::check_unpacked;

/// In Thrift's compact protocol: a field that follows the one before, and holds an integer.
const NEXT_INTEGER: u8 = 0x15;
const STRUCT: u8 = 0x0c;
const DICTIONARY_PAGE: u64 = 2;

/// Fails unless the page whose header starts `bytes` is one that a file of this length may hold.
pub(super) fn check(bytes: &[u8], file_bytes: u64) -> Result<(), String> {
    let damaged = || "the header of a page is damaged".to_owned();
    let Sizes { kind, unpacked, values } = Sizes::read(bytes).ok_or_else(damaged)?;
    check_unpacked("a page", unpacked, file_bytes)?;
    // Each value of a dictionary takes room. Other pages can repeat one at no cost.
    if kind == DICTIONARY_PAGE && values > unpacked { Err(damaged()) } else { Ok(()) }
}

struct Sizes {
    kind: u64,
    unpacked: u64,
    values: u64,
}

impl Sizes {
    /// A header has the page's kind, its two sizes and perhaps a checksum. A struct follows, which
    /// for every kind starts with the number of values.
    fn read(mut bytes: &[u8]) -> Option<Self> {
        let kind = integer(&mut bytes)?;
        let unpacked = integer(&mut bytes)?;
        while integer(&mut bytes).is_some() {}
        bytes.split_off_first().filter(|&field| field & 0x0f == STRUCT)?;
        Some(Self { kind, unpacked, values: integer(&mut bytes)? })
    }
}

/// Takes the next field from `bytes` if it is an integer, and gives its magnitude. It has seven bits
/// in each byte, and its sign in the lowest.
fn integer(bytes: &mut &[u8]) -> Option<u64> {
    let rest = bytes.strip_prefix(&[NEXT_INTEGER])?;
    let (digits, rest) = rest.split_at(1 + rest.iter().take(5).position(|&byte| byte < 0x80)?);
    *bytes = rest;
    Some(digits.iter().rfold(0, |value, &byte| value << 7 | u64::from(byte & 0x7f)) >> 1)
}
