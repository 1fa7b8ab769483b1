//! All that is wrong with a table, as one message with a command line that settles it.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::Result;
use rbfnet::internal::text;
use rbfnet_table::{Fault, Fix, Table, TableError};

use crate::output;

const MOST_LISTED: usize = 20;
/// A longer command line would be no help.
const LONGEST_COMMAND: usize = 1000;

#[derive(Debug)]
pub struct Complaint(Vec<Fault>);

impl Complaint {
    /// It starts with what the survey of the `table` found.
    pub fn of(table: &Table) -> Self {
        Self(table.faults().iter().cloned().chain(table.unused_date_format()).collect())
    }

    pub fn add(&mut self, fault: Fault) {
        self.0.push(fault);
    }

    /// The value of an `outcome`, unless it has faults, which are kept. They are of a column that the fit
    /// can do without if it `is_spare`.
    pub fn take<T>(&mut self, outcome: Result<T, TableError>, is_spare: bool) -> Result<Option<T>> {
        let Err(TableError::Faults(faults)) = outcome else { return Ok(Some(outcome?)) };
        self.0.extend(faults.into_iter().map(|mut fault| {
            fault.fix.take_if(|fix| !is_spare && matches!(fix, Fix::Ignore(_)));
            fault
        }));
        Ok(None)
    }

    pub fn check(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(self.into()) }
    }

    /// Writes what follows the first line of the message.
    pub fn tell_details(&self) {
        for fault in self.0.iter().take(if self.0.len() > 1 { MOST_LISTED } else { 0 }) {
            output::tell("  problem", fault_line(fault, &self.0));
        }
        if let Some(command) = self.command() {
            output::tell("  hint", format!("correct the file, or if it suits you, run: {command}"));
        }
    }

    /// That of this run, with the fixes. `None` unless each fault has one.
    fn command(&self) -> Option<String> {
        let (mut lines, mut marks, mut options) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for fault in &self.0 {
            match fault.fix.as_ref()? {
                Fix::DropLines(own) => lines.extend(own),
                Fix::Mark(mark) => drop(marks.insert(mark.as_str())),
                Fix::Ignore(column) => options.push(["--ignore".into(), column.clone()]),
                Fix::Choose(option, value) if options.iter().all(|[other, _]| other != option) => {
                    options.push([option.to_string(), value.clone()]);
                }
                Fix::Choose(..) => {}
            }
        }
        let lines = Vec::from_iter(lines.iter().map(u64::to_string)).join(",");
        let lists =
            [["--drop-lines".into(), lines], ["--na".into(), Vec::from_iter(marks).join(",")]];
        options.extend(lists.into_iter().filter(|[_, list]| !list.is_empty()));
        options.dedup();
        let given = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
        let words = Vec::from_iter(given.chain(options.into_iter().flatten()));
        let command = shlex::try_join(words.iter().map(String::as_str)).ok()?;
        // An escaped control character would not mean the same to a shell.
        (command.len() <= LONGEST_COMMAND && text::printable(&command) == command)
            .then_some(command)
    }
}

/// Among `all` faults, one has its advice only if the command line does not show what to do.
fn fault_line(fault: &Fault, all: &[Fault]) -> String {
    let is_plain = matches!(fault.fix, Some(Fix::DropLines(_) | Fix::Mark(_)));
    if is_plain && all.iter().all(|it| it.fix.is_some()) {
        fault.problem.clone()
    } else {
        fault.to_string()
    }
}

impl fmt::Display for Complaint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0.len() {
            1 => self.0[0].fmt(f),
            count @ ..=MOST_LISTED => write!(f, "the table has {count} problems"),
            count => {
                write!(f, "the table has {count} problems, and these are the first {MOST_LISTED}")
            }
        }
    }
}

impl std::error::Error for Complaint {}
