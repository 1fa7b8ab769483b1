//! A CSV file in memory.

use std::collections::HashSet;
use std::io::Read;

use rbfnet_core::Column;

use crate::TableError;

type Result<T> = std::result::Result<T, TableError>;

/// Cells as they were written, column by column.
#[derive(Debug, Default)]
pub struct Table {
    names: Vec<String>,
    has_header: bool,
    columns: Vec<Cells>,
    /// The line of the file on which each row starts.
    lines: Vec<u64>,
}

#[derive(Debug, Clone, Default)]
struct Cells {
    text: String,
    ends: Vec<usize>,
}

impl Cells {
    fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len());
    }

    fn get(&self, row: usize) -> &str {
        &self.text[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len()).map(|row| self.get(row))
    }
}

fn is_number(cell: &str) -> bool {
    cell.parse::<f64>().is_ok()
}

impl Table {
    /// Reads comma-separated UTF-8. The first line names the columns, unless it is all numbers.
    pub fn read(source: impl Read) -> Result<Self> {
        let mut reader =
            csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(source);
        let (mut table, mut record) = (Self::default(), csv::StringRecord::new());
        while reader.read_record(&mut record)? {
            let (line, cells) =
                (record.position().map_or(0, csv::Position::line), record.iter().map(str::trim));
            if table.names.is_empty() {
                table.has_header = !cells.clone().all(is_number);
                let name = |(cell, number): (&str, usize)| {
                    if table.has_header { cell.into() } else { number.to_string() }
                };
                table.names = cells.clone().zip(1..).map(name).collect();
                table.columns = vec![Cells::default(); record.len()];
                if table.has_header {
                    continue;
                }
            }
            if record.len() != table.names.len() {
                return Err(TableError::Ragged {
                    line,
                    expected: table.names.len(),
                    found: record.len(),
                });
            }
            table.columns.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
            table.lines.push(line);
        }
        let mut seen = HashSet::new();
        match table.names.iter().find(|name| !seen.insert(*name)) {
            _ if table.lines.is_empty() => Err(TableError::Empty),
            Some(name) => Err(TableError::RepeatedName(name.clone())),
            None => Ok(table),
        }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn has_header(&self) -> bool {
        self.has_header
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn cell(&self, row: usize, column: usize) -> &str {
        self.columns[column].get(row)
    }

    /// The column of this name.
    pub fn named(&self, name: &str) -> Result<usize> {
        let missing = || TableError::NoColumn { name: name.into(), known: self.names.clone() };
        self.names.iter().position(|known| known == name).ok_or_else(missing)
    }

    /// The column of this name, or else of this number, counted from 1.
    pub fn find(&self, name: &str) -> Result<usize> {
        let numbered = name.parse().ok().filter(|number| (1..=self.names.len()).contains(number));
        self.named(name).or_else(|missing| numbered.map(|number| number - 1).ok_or(missing))
    }

    /// Whether at least half of a column's cells are numbers. A stray word among them is then an
    /// error, not a reason to make categories of them all.
    pub fn is_numeric(&self, column: usize) -> bool {
        2 * self.columns[column].iter().filter(|cell| is_number(cell) || cell.is_empty()).count()
            >= self.rows()
    }

    pub fn numbers(&self, column: usize) -> Result<Vec<f64>> {
        let parse = |(row, cell): (usize, &str)| match cell.parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(number),
            Ok(_) => Err(self.bad_cell(row, column, "is not a finite number")),
            Err(_) => Err(self.bad_cell(row, column, "is not a number")),
        };
        self.columns[column].iter().enumerate().map(parse).collect()
    }

    /// One column under `name`, as text or as numbers.
    pub fn column(&self, column: usize, name: &str, as_text: bool) -> Result<Column> {
        if !as_text {
            return Ok(Column::numbers(name, self.numbers(column)?));
        }
        match self.columns[column].iter().position(str::is_empty) {
            Some(row) => Err(self.bad_cell(row, column, "is empty")),
            None => Ok(Column::text(name, self.columns[column].iter())),
        }
    }

    pub fn bad_cell(&self, row: usize, column: usize, problem: &'static str) -> TableError {
        let value = self.cell(row, column).chars().take(60).collect();
        TableError::Cell {
            line: self.lines[row],
            column: self.names[column].clone(),
            value,
            problem,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Table> {
        Table::read(text.as_bytes())
    }

    #[test]
    fn a_name_wins_over_a_number() {
        let table = read("a,1\n5,6\n").unwrap();
        assert_eq!(["a", "1", "2"].map(|name| table.find(name).unwrap()), [0, 1, 1]);
    }

    #[test]
    fn a_first_line_of_numbers_is_data() {
        assert_eq!(read("1,2\n3,4\n").unwrap().numbers(1).unwrap(), [2.0, 4.0]);
    }

    #[test]
    fn a_stray_word_is_named_with_its_line() {
        let table = read("x\n1\nten\n3\n").unwrap();
        assert!(table.is_numeric(0));
        assert_eq!(
            table.numbers(0).unwrap_err().to_string(),
            "line 3, column \"x\": \"ten\" is not a number"
        );
    }
}
