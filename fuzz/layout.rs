//! The input is a file, and its last byte chooses the options. If it opens as a table, a later pass
//! finds the rows that the first one counted, and reads every cell of the columns that it accepted.
#![no_main]

use rbfnet_table::{Gatherer, ReadOptions, Table};

libfuzzer_sys::fuzz_target!(init: use_one_thread(), |input: &[u8]| {
    let Some((&choice, file)) = input.split_last() else { return };
    let table = match Table::spool(file, &options(choice.into())) {
        Ok(table) => table,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    let description = table.describe();
    let field = |column| table.field(column, table.census(column).content(), None).ok();
    let fields = Vec::from_iter(table.columns().filter_map(field));

    let mut rows = 0;
    let pass = table.for_each_batch(|batch| {
        rows += batch.rows();
        let all = Vec::from_iter(0..batch.rows());
        let read = fields.iter().try_for_each(|field| Gatherer::new(field).take(&batch, &all));
        read.map_err(|error| table.failure(&error))
    });
    pass.expect(&description);
    assert_eq!(rows, table.rows(), "{description}");
});

/// An input then always covers the same code, and no time goes to waking threads.
fn use_one_thread() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}

fn options(choice: usize) -> ReadOptions {
    ReadOptions {
        header: [None, None, Some(false), Some(true)][choice % 4],
        skip_rows: [None, None, Some(0), Some(1)][choice / 4 % 4],
        delimiter: [None, None, Some(b','), Some(b' ')][choice / 16 % 4],
        ..ReadOptions::default()
    }
}
