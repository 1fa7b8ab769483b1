//! Which cells are missing, by the usual marks and those that the user names.

use rbfnet_data::schema;

use crate::batch::Place;
use crate::cell::{Cell, is_faint, is_usual_mark};
use crate::{Decimal, number};

/// The marks that mean no value: the usual ones, and the user's.
#[derive(Debug, Clone, Default)]
pub(crate) struct Missing {
    pub marks: Vec<String>,
    numbers: Vec<f64>,
}

impl Missing {
    pub fn new(marks: &[String]) -> Self {
        Self { marks: marks.into(), numbers: schema::marked_numbers(marks) }
    }

    /// Whether a cell is empty or has one of the user's marks. A number is met in any spelling.
    #[inline]
    fn is_marked_text(&self, cell: &str) -> bool {
        let is_marked = |decimal| {
            number::parse(cell, decimal).is_some_and(|value| self.numbers.contains(&value))
        };
        cell.is_empty()
            || self.marks.iter().any(|mark| mark == cell)
            || (!self.numbers.is_empty() && Decimal::BOTH.into_iter().any(is_marked))
    }

    /// Whether the cell at `place` is empty or has one of the user's marks.
    #[inline]
    pub fn is_marked(&self, place: Place, cell: Cell) -> bool {
        match cell {
            Cell::Text(text) => self.is_marked_text(text),
            Cell::Number(number) => self.numbers.contains(&number),
            _ => !self.marks.is_empty() && self.is_marked_text(&place.text()),
        }
    }

    /// In a column of numbers or dates.
    pub fn among_numbers(&self, cell: &str) -> bool {
        self.is_marked_text(cell) || is_usual_mark(cell) || is_faint(cell)
    }
}
