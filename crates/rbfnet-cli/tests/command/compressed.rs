//! Text in gzip is read, and other compressed files are named.

use crate::shell::{LINEAR, Shell};

#[test]
fn all_members_of_a_gzip_file_are_read() {
    let shell = Shell::with(&["line.csv.gz"]);
    shell.remarks(&format!("fit line.csv.gz {LINEAR} -o model.json"), "(gzip, UTF-8, commas");
    shell.predicts("predict model.json line.csv.gz", &[1.0, 3.0, 9.0]);
}

#[test]
fn a_gzip_file_that_is_cut_short_is_refused() {
    let shell = Shell::with(&["line.csv.gz"]);
    let whole = shell.bytes("line.csv.gz");
    shell.write("cut.csv.gz", &whole[..whole.len() - 12]);
    shell.fails("fit cut.csv.gz", 1, "not a readable gzip file");
}

#[test]
fn any_other_kind_is_named_with_a_remedy() {
    for (file, words) in [
        ("line.csv.xz", "compressed with xz; unpack it, or pipe it in with xzcat"),
        ("line.csv.bz2", "compressed with bzip2"),
        ("line.csv.zst", "compressed with zstd"),
        ("line.zip", "it is a zip archive"),
        ("line.tar.gz", "it is a tar archive"),
        ("line.ods", "ods; save it as xlsx or CSV"),
        ("prices.parquet.gz", "pipe it in with zcat"),
    ] {
        Shell::with(&[file]).fails(&format!("fit {file}"), 1, words);
    }
}
