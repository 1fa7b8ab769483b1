//! What is wrong with some cells or lines, kept so that one message can list it all.

use std::fmt;

use rbfnet_core::text;

use crate::batch::Place;

/// So many different bad cells of a column are told apart.
const MOST_MISSES: usize = 20;
const SHOWN_CHARACTERS: usize = 60;

#[derive(Debug, Clone)]
pub struct Fault {
    /// The place, and what is wrong there.
    pub problem: String,
    /// All that may be done about it.
    pub advice: String,
    /// The likeliest of those that an option can do.
    pub fix: Option<Fix>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Fix {
    DropLines(Vec<u64>),
    /// To take this text for a missing value.
    Mark(String),
    /// To leave out the column of this name.
    Ignore(String),
    /// An option and its value, which are a guess.
    Choose(&'static str, String),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}; {}", self.problem, self.advice)
    }
}

impl Fault {
    pub fn new(problem: String, advice: impl Into<String>, fix: Option<Fix>) -> Self {
        Self { problem, advice: advice.into(), fix }
    }

    pub(crate) fn ragged(line: u64, expected: usize, found: usize) -> Self {
        Self::new(
            format!("line {line} has {found} fields, but the table has {expected}"),
            format!(
                "if that line is no data, use --drop-lines {line}, and otherwise check --delimiter"
            ),
            Some(Fix::DropLines(vec![line])),
        )
    }

    /// Those that its fix leaves out.
    pub(crate) fn lines(&self) -> &[u64] {
        if let Some(Fix::DropLines(lines)) = &self.fix { lines } else { &[] }
    }
}

/// A cell that a message may have to name.
#[derive(Debug, Clone)]
pub(crate) struct Spot {
    pub line: u64,
    pub value: String,
}

impl Spot {
    pub fn new(line: u64, cell: &str) -> Self {
        Self { line, value: cell.chars().take(SHOWN_CHARACTERS).collect() }
    }

    pub fn fault(
        &self,
        column: &str,
        problem: &str,
        advice: impl Into<String>,
        fix: Option<Fix>,
    ) -> Fault {
        let Self { line, value } = self;
        Fault::new(format!("line {line}, column {column:?}: {value:?} {problem}"), advice, fix)
    }

    /// For a row that looks like no data.
    pub fn in_odd_row(&self, column: &str, problem: &str) -> Fault {
        let line = self.line;
        let advice = format!("use --drop-lines {line}, or --keep-lines {line} if it is data");
        self.fault(column, problem, advice, Some(Fix::DropLines(vec![line])))
    }
}

/// How the cells of a column fare under one way of reading them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Reading {
    pub matches: usize,
    misses: Vec<Miss>,
}

/// The cells that hold one bad value.
#[derive(Debug, Clone)]
struct Miss {
    value: String,
    count: usize,
    /// Of the first of them.
    lines: Vec<u64>,
}

impl Reading {
    #[inline]
    pub fn count(&mut self, matched: bool, place: Place) {
        self.matches += usize::from(matched);
        if !matched && self.misses.len() <= MOST_MISSES {
            self.miss(place);
        }
    }

    fn miss(&mut self, place: Place) {
        let text = place.text();
        let shown =
            text.char_indices().nth(SHOWN_CHARACTERS).map_or(&*text, |(end, _)| &text[..end]);
        match self.misses.iter_mut().find(|miss| miss.value == shown) {
            Some(miss) => {
                miss.count += 1;
                miss.lines.extend((miss.count <= text::SHOWN).then(|| place.line()));
            }
            None => {
                self.misses.push(Miss { value: shown.into(), count: 1, lines: vec![place.line()] })
            }
        }
    }

    /// One for each bad value in a `column` that is also outside the `dropped` lines. `explain` gives the
    /// problem and the advice.
    pub fn faults(
        &self,
        column: &str,
        dropped: &[u64],
        explain: impl Fn(&Spot) -> (&'static str, String),
    ) -> Vec<Fault> {
        let are_countless = self.misses.len() > MOST_MISSES;
        let fault = |Miss { value, count, lines }: &Miss| {
            let kept = Vec::from_iter(lines.iter().copied().filter(|line| !dropped.contains(line)));
            let spot = Spot { line: *kept.first()?, value: value.clone() };
            let (problem, advice) = explain(&spot);
            let others = count - (lines.len() - kept.len()) - 1;
            let problem = match others {
                _ if are_countless => {
                    format!("{problem}, and there are at least {MOST_MISSES} other such values")
                }
                0 => problem.into(),
                1 => format!("{problem} (also on line {})", text::first_of(&kept[1..], others)),
                _ => format!("{problem} (also on lines {})", text::first_of(&kept[1..], others)),
            };
            // A list of marks has commas between them, and a cell that repeats its column's name is in a header.
            let is_mark = !value.contains(',') && value.chars().count() < SHOWN_CHARACTERS;
            let fix = match *count == lines.len() {
                _ if are_countless => Fix::Ignore(column.into()),
                true if value == column || !is_mark => Fix::DropLines(kept),
                _ if is_mark => Fix::Mark(value.clone()),
                _ => Fix::Ignore(column.into()),
            };
            Some(spot.fault(column, &problem, advice, Some(fix)))
        };
        self.misses
            .iter()
            .filter_map(fault)
            .take(if are_countless { 1 } else { MOST_MISSES })
            .collect()
    }
}

impl Place<'_> {
    #[cold]
    pub fn spot(self) -> Spot {
        Spot::new(self.line(), &self.text())
    }
}
