//! Text with commas, semicolons, tabs, bars or spaces between its fields.

use std::fmt;
use std::fs::File;
use std::io::Read;

use csv::StringRecord;
use csv_nose::{Quote, SampleSize, Sniffer};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::VisitRecord as Visit;
use super::tidy::{MAX_RECORD_BYTES, Tidy};
use crate::{ReadOptions, Result, TableError};

const DELIMITERS: [(u8, &str); 5] =
    [(b'\t', "tabs"), (b';', "semicolons"), (b',', "commas"), (b'|', "bars"), (b' ', "spaces")];
/// The sniffer sees this many lines.
const SNIFFED_LINES: usize = 100;

#[derive(Debug)]
pub(crate) struct Dialect {
    encoding: &'static Encoding,
    pub delimiter: u8,
}

impl Dialect {
    /// From the `head` of a file, which may be `cut` in the middle of a line or a character.
    pub fn sniff(head: &[u8], cut: bool, options: &ReadOptions) -> Result<Self> {
        let line_end = head.iter().rposition(|byte| matches!(byte, b'\n' | b'\r'));
        let end = line_end.or_else(|| head.iter().rposition(u8::is_ascii));
        let whole = &head[..end.filter(|_| cut).unwrap_or(head.len())];
        let detected = || {
            Encoding::for_label(csv_nose::detect_encoding(whole).name.as_bytes()).unwrap_or(UTF_8)
        };
        let (text, encoding, _) = options.encoding.unwrap_or_else(detected).decode(whole);
        if 5 * text.matches('\0').count() > text.len() {
            return Err(TableError::File(
                "it is not text; if it is UTF-16 with no byte-order mark, use --encoding utf-16le"
                    .into(),
            ));
        }
        let lines = text
            .lines()
            .flat_map(|line| line.split('\r'))
            .skip(options.skip_rows.unwrap_or(0) as usize);
        let lines = Vec::from_iter(
            lines.filter(|line| line.contains(char::is_alphanumeric)).take(SNIFFED_LINES),
        );
        Ok(Self { encoding, delimiter: options.delimiter.unwrap_or_else(|| delimiter(&lines)) })
    }

    pub fn records(&self, file: File, visit: Visit) -> Result<()> {
        // Invalid UTF-8 is passed on, to be refused with its line rather than replaced.
        let transcoded = Some(self.encoding).filter(|&encoding| encoding != UTF_8);
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(transcoded)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(file);
        records(decoded, self.delimiter, visit)
    }
}

/// The sniffer's choice, unless another cuts more of the lines alike: it may take the comma of `1,5`
/// or the space in a date, and knows no runs of spaces.
fn delimiter(lines: &[&str]) -> u8 {
    let text = lines.join("\n");
    let mut sniffer = Sniffer::new();
    let sniffed =
        sniffer.sample_size(SampleSize::All).quote(Quote::Some(b'"')).sniff_bytes(text.as_bytes());
    let proposed = sniffed.map_or(b',', |found| found.dialect.delimiter);
    let usual = DELIMITERS.map(|(delimiter, _)| delimiter);
    let rivals =
        usual.into_iter().rev().map(|delimiter| (lines_cut_alike(&text, delimiter), delimiter));
    match rivals.max_by_key(|&(lines, _)| lines) {
        Some((alike, delimiter)) if 5 * alike >= 4 * lines.len() => delimiter,
        _ if usual[..4].contains(&proposed) && text.as_bytes().contains(&proposed) => proposed,
        _ => b',',
    }
}

/// How many records have as many fields as the middle one, if that has several.
fn lines_cut_alike(text: &str, delimiter: u8) -> usize {
    let mut cuts = Vec::new();
    // A fault of the text is met again, with its line, when the file is read.
    let _ = records(text.as_bytes(), delimiter, &mut |_, record| {
        cuts.push(
            (0..record.len())
                .rposition(|field| delimiter != b' ' || !record[field].is_empty())
                .unwrap_or(0),
        );
        Ok(std::ops::ControlFlow::Continue(()))
    });
    let Some(&usual) = cuts.get(cuts.len() / 2).filter(|&&usual| usual > 0) else { return 0 };
    // One column of dates or phrases has spaces too, but its header has none.
    let is_one_column = delimiter == b' '
        && cuts[0] == 0
        && cuts[1..].iter().all(|&other| other == usual)
        && usual <= 2;
    if is_one_column { 0 } else { cuts.iter().filter(|&&other| other == usual).count() }
}

fn records(text: impl Read, delimiter: u8, visit: Visit) -> Result<()> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .buffer_capacity(1 << 16)
        .from_reader(Tidy::new(text.chain(&b"\n"[..]), delimiter));
    let mut record = StringRecord::new();
    loop {
        let next_line = reader.position().line();
        let outcome = reader.read_record(&mut record);
        // The reader stands at the start of the line after the record.
        let last_line = (reader.position().line() - 1).max(next_line);
        match outcome.map_err(csv::Error::into_kind) {
            Ok(false) => return Ok(()),
            Ok(true) if reader.get_ref().has_ended => {
                return Err(TableError::line(next_line, "opens a quote that is never closed"));
            }
            Ok(true) => reader.get_mut().record_bytes = 0,
            Err(csv::ErrorKind::Io(_)) if reader.get_ref().record_bytes > MAX_RECORD_BYTES => {
                let problem = format!(
                    "is longer than the limit of {} MiB, or opens a quote that is never closed",
                    MAX_RECORD_BYTES >> 20
                );
                return Err(TableError::line(next_line, problem));
            }
            Err(csv::ErrorKind::Io(error)) => return Err(error.into()),
            Err(_) => {
                return Err(TableError::line(
                    last_line,
                    "is not UTF-8; name the file's encoding, as in --encoding windows-1252",
                ));
            }
        }
        let inner_lines =
            if last_line > next_line { record.as_slice().matches('\n').count() } else { 0 };
        if visit(last_line - inner_lines as u64, &record)?.is_break() {
            return Ok(());
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match DELIMITERS.iter().find(|(delimiter, _)| *delimiter == self.delimiter) {
            Some((_, name)) => write!(f, "{}, {name}", self.encoding.name()),
            None => {
                write!(f, "{}, separated by {:?}", self.encoding.name(), char::from(self.delimiter))
            }
        }
    }
}
