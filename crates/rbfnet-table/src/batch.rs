//! Some rows of a table, as text.

/// Trimmed cells, row by row.
#[derive(Debug, Clone, Default)]
pub struct Batch {
    columns: usize,
    text: String,
    ends: Vec<usize>,
    lines: Vec<u64>,
}

impl Batch {
    /// A batch is full at this many cells or bytes, which bounds the memory of a pass.
    const CELLS: usize = 1 << 17;
    const BYTES: usize = 1 << 23;

    pub(crate) fn new(columns: usize) -> Self {
        Self { columns, ends: vec![0], ..Self::default() }
    }

    /// Adds a row, with empty cells for any that it lacks.
    pub(crate) fn push<'a>(&mut self, line: u64, cells: impl Iterator<Item = &'a str>) {
        for cell in cells.chain(std::iter::repeat("")).take(self.columns) {
            self.text.push_str(cell);
            self.ends.push(self.text.len());
        }
        self.lines.push(line);
    }

    pub(crate) fn is_full(&self) -> bool {
        self.ends.len() > Self::CELLS || self.text.len() > Self::BYTES
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// The line of the file on which a row starts.
    pub(crate) fn line(&self, row: usize) -> u64 {
        self.lines[row]
    }

    pub fn cell(&self, row: usize, column: usize) -> &str {
        let place = row * self.columns + column;
        &self.text[self.ends[place]..self.ends[place + 1]]
    }
}
