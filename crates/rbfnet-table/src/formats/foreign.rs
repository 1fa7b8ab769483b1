//! Naming the kinds of file that are not read, by their first bytes.

use crate::{Result, TableError};

/// Fails if `head` starts such a file, and says what to do about it.
pub(super) fn refuse(head: &[u8]) -> Result<()> {
    let packed = |method: &str, program: &str| {
        format!("it is compressed with {method}; unpack it, or pipe it in with {program}")
    };
    let has_at = |place: usize, mark: &[u8]| head.get(place..).is_some_and(|h| h.starts_with(mark));
    let reason = match head {
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => packed("xz", "xzcat"),
        [b'B', b'Z', b'h', ..] if has_at(4, b"1AY&SY") => packed("bzip2", "bzcat"),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => packed("zstd", "zstdcat"),
        [0x04, 0x22, 0x4d, 0x18, ..] => packed("lz4", "lz4cat"),
        [b'7', b'z', 0xbc, 0xaf, ..] => "it is a 7z archive; unpack it".into(),
        [b'R', b'a', b'r', b'!', 0x1a, ..] => "it is a RAR archive; unpack it".into(),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            "it is an old or encrypted Excel file; save it as xlsx or CSV".into()
        }
        _ if has_at(0, b"ARROW1\0") => "it is an Arrow file; save it as Parquet or CSV".into(),
        _ if has_at(257, b"ustar\0") || has_at(257, b"ustar  \0") => {
            "it is a tar archive; unpack it".into()
        }
        _ => return Ok(()),
    };
    Err(TableError::File(reason))
}
