//! Files that change, and paths that lead elsewhere.

use std::io::Write;
use std::path::Path;

use rbfnet_table::{ReadOptions, Table};

use crate::fixtures::*;

fn count_rows(table: &Table, mut during: impl FnMut()) -> rbfnet::Result<usize> {
    let mut rows = 0;
    table.for_each_batch(|batch| {
        during();
        rows += batch.rows();
        Ok::<_, rbfnet::Error>(())
    })?;
    Ok(rows)
}

fn is_told_of_the_change(outcome: rbfnet::Result<usize>) -> bool {
    outcome.is_err_and(|error| error.to_string().contains("table.csv\": it changed"))
}

fn append(path: &Path) {
    std::fs::File::options().append(true).open(path).unwrap().write_all(b"5,6\n").unwrap();
}

/// The same length and time of change, but another file.
#[cfg(unix)]
fn replace(path: &Path) {
    let other = path.with_extension("new");
    let mut file = std::fs::File::create(&other).unwrap();
    file.write_all(b"x,y\n7,2\n3,9\n").unwrap();
    file.set_modified(path.metadata().unwrap().modified().unwrap()).unwrap();
    std::fs::rename(other, path).unwrap();
}

#[test]
fn a_file_that_changes_between_passes_or_during_one_is_an_error() {
    let changes: &[fn(&Path)] = &[
        append,
        #[cfg(unix)]
        replace,
        |path| std::fs::remove_file(path).unwrap(),
    ];
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("table.csv");
    let fresh = || {
        std::fs::write(&path, "x,y\n1,2\n3,4\n").unwrap();
        Table::open(&path, &ReadOptions::default()).unwrap()
    };
    for change in changes {
        let table = fresh();
        assert_eq!(count_rows(&table, || ()).unwrap(), 2);
        change(&path);
        assert!(is_told_of_the_change(count_rows(&table, || panic!("rows were read"))));

        let table = fresh();
        let outcome = on_threads(1, || count_rows(&table, || change(&path)));
        assert!(is_told_of_the_change(outcome));
    }
}

#[cfg(unix)]
#[test]
fn a_model_is_saved_through_a_dangling_link_with_ordinary_permissions() {
    let directory = tempfile::tempdir().unwrap();
    let [link, target, ordinary] =
        ["link", "target", "ordinary"].map(|name| directory.path().join(name));
    std::os::unix::fs::symlink("target", &link).unwrap();
    std::fs::write(&ordinary, "").unwrap();
    let model = interpolant("linear").fit(&[0.0, 1.0], &[0.0, 1.0]).unwrap();
    model.save(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(std::fs::read_to_string(&target).unwrap().trim_end(), model.to_json());
    assert_eq!(
        target.metadata().unwrap().permissions(),
        ordinary.metadata().unwrap().permissions()
    );
}
