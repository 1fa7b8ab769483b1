//! The options that say how a file is written.

use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;
use rbfnet_table::{Decimal, Encoding, ReadOptions, Table};

use super::known::{Known, names};
use crate::output;

#[derive(Args, Default)]
#[command(next_help_heading = "Reading the file (each is found from the file unless given)")]
pub struct ReadingOptions {
    /// Between fields: comma, semicolon, tab, space (any run of them), or a character
    #[arg(long, value_parser = delimiter)]
    delimiter: Option<u8>,

    /// Before a fraction: point or comma
    #[arg(long, value_name = "MARK", value_parser = decimal)]
    decimal: Option<Decimal>,

    /// Whether the first line names the columns
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    header: Option<bool>,

    /// Lines above the table
    #[arg(long, value_name = "N")]
    skip_rows: Option<u64>,

    /// Lines that are no data, such as units or totals, counted from 1
    #[arg(long, value_name = "LINES", value_delimiter = ',')]
    drop_lines: Vec<u64>,

    /// Lines that are data, though they look like units or totals
    #[arg(long, value_name = "LINES", value_delimiter = ',')]
    keep_lines: Vec<u64>,

    /// More marks for a missing value, such as -999; the model keeps them
    #[arg(long, value_name = "MARKS", value_delimiter = ',', allow_hyphen_values = true)]
    na: Vec<String>,

    /// Such as utf-8, windows-1252 or utf-16le
    #[arg(long, value_parser = encoding)]
    encoding: Option<&'static Encoding>,

    /// A workbook's sheet, by name or number [default: the first]
    #[arg(long)]
    sheet: Option<String>,

    /// How dates are written, such as %d/%m/%Y; a time of day may follow
    #[arg(long, value_name = "FORMAT")]
    date_format: Option<String>,
}

impl ReadingOptions {
    /// Opens a file, or standard input for `-`, and says how it was read. Names, marks and dates
    /// are first looked for as they were in the `known` columns.
    pub fn open(&self, path: &Path, known: &Known) -> Result<Table> {
        open(path, &self.options(known))
    }

    /// Opens a table of which every row is to get a prediction.
    pub fn open_query(&self, path: &Path, known: &Known) -> Result<Table> {
        open(path, &ReadOptions { is_query: true, ..self.options(known) })
    }

    fn options(&self, known: &Known) -> ReadOptions {
        let notations = Vec::from_iter(known.features.iter().map(|feature| &feature.notation));
        ReadOptions {
            delimiter: self.delimiter,
            decimal: self.decimal,
            header: self.header,
            skip_rows: self.skip_rows,
            drop_lines: self.drop_lines.clone(),
            keep_lines: self.keep_lines.clone(),
            missing: distinct(
                self.na.iter().chain(notations.iter().flat_map(|notation| &notation.missing)),
            ),
            encoding: self.encoding,
            sheet: self.sheet.clone(),
            date_format: self.date_format.clone(),
            known_date_formats: distinct(
                notations.iter().flat_map(|notation| &notation.date_format),
            ),
            known_features: names(&known.features),
            known_targets: names(&known.targets),
            is_query: false,
            habits: known.habits.clone(),
        }
    }
}

fn open(path: &Path, options: &ReadOptions) -> Result<Table> {
    let (name, table) = match path.to_str() {
        Some("-") => ("standard input".into(), Table::spool(std::io::stdin().lock(), options)),
        _ => (format!("{path:?}"), Table::open(path, options)),
    };
    let table = table.with_context(|| format!("cannot read {name}"))?;
    output::tell("note", format_args!("read {name} as {}", table.describe()));
    for line in &table.dropped_by_habit {
        output::tell(
            "note",
            format!(
                "left out line {line}, as the fit was told to with such a line; --keep-lines {line} takes it as data"
            ),
        );
    }
    Ok(table)
}

fn distinct<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<String> {
    std::collections::BTreeSet::from_iter(texts).into_iter().cloned().collect()
}

fn delimiter(word: &str) -> Result<u8, &'static str> {
    match word.as_bytes() {
        b"comma" => Ok(b','),
        b"semicolon" => Ok(b';'),
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" | b"spaces" | b"whitespace" => Ok(b' '),
        &[character] if !matches!(character, b'"' | b'\n' | b'\r') => Ok(character),
        _ => Err("it must be comma, semicolon, tab, space, or one ASCII character"),
    }
}

fn decimal(word: &str) -> Result<Decimal, &'static str> {
    match word {
        "." | "point" | "dot" => Ok(Decimal::Point),
        "," | "comma" => Ok(Decimal::Comma),
        _ => Err("it must be point or comma"),
    }
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.replace("latin-", "latin").as_bytes())
        .ok_or("it is no known encoding; try utf-8, windows-1252 or utf-16le")
}
