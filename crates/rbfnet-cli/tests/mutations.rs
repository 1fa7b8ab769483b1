//! Damaged workbooks, Parquet and gzip files give rows or an error: never a panic, a hang or an
//! allocation past the limits. This is a program of its own, since it counts all allocations.

use std::io::{Cursor, Read, Write};
use std::sync::mpsc;
use std::time::Duration;

use flate2::write::GzEncoder;
use rbfnet::centers::Random;
use rbfnet_table::{Gatherer, ReadOptions, Table};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// A small file may unpack to 64 MiB, and a growing buffer may take twice what it holds.
const MOST_BYTES: u64 = 160 << 20;
const PATIENCE: Duration = Duration::from_secs(60);
/// Large numbers as varints, in four bytes and as digits, and a far cell of a sheet.
const EXTREMES: [&[u8]; 6] = [
    b"\xfe\xff\xff\xff\x07",
    b"\xfe\xff\xff\xff\xff\xff\xff\xff\x7f",
    b"\xff\xff\xff\x7f",
    b"99999",
    b"e308",
    b"XFD1048576",
];

/// The parts of a zip archive, with their names.
type Parts = Vec<(String, Vec<u8>)>;

fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/files/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn below(random: &mut Random, count: usize) -> usize {
    (random.uniform() * count as f64) as usize
}

fn mutated(original: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..=below(random, 2) {
        let place = below(random, bytes.len());
        let extreme = EXTREMES[below(random, EXTREMES.len())];
        let (removed, inserted) = match below(random, 6) {
            0 => (1, vec![below(random, 256) as u8]),
            1 => (1, vec![bytes[place] ^ (1 << below(random, 8))]),
            2 => (1, vec![b'0' + below(random, 10) as u8]),
            3 => (below(random, 16), Vec::new()),
            4 => (below(random, 3), extreme.into()),
            _ => (extreme.len(), extreme.into()),
        };
        bytes.splice(place..bytes.len().min(place + removed), inserted);
    }
    bytes
}

fn unzipped(workbook: &[u8]) -> Parts {
    let mut archive = ZipArchive::new(Cursor::new(workbook)).unwrap();
    let part = |index| {
        let name = archive.name_for_index(index).unwrap().unwrap().into_owned();
        let mut bytes = Vec::new();
        archive.by_index(index).unwrap().read_to_end(&mut bytes).unwrap();
        (name, bytes)
    };
    (0..ZipArchive::new(Cursor::new(workbook)).unwrap().len()).map(part).collect()
}

fn zipped(parts: &Parts) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, bytes) in parts {
        archive.start_file(name, options).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Reads every cell as the command may.
fn read(bytes: &[u8]) -> Result<(), Box<dyn std::error::Error>> {
    let table = Table::spool(bytes, &ReadOptions { is_query: true, ..ReadOptions::default() })?;
    let field = |column| table.field(column, table.census(column).content(), None).ok();
    let fields = Vec::from_iter(table.columns().filter_map(field));
    table.for_each_batch(|batch| {
        let rows = Vec::from_iter(0..batch.rows());
        table.columns().for_each(|column| drop(batch.text(0, column)));
        Ok(fields.iter().try_for_each(|field| Gatherer::new(field).take(&batch, &rows))?)
    })
}

/// The error for these `bytes`, if any. One thread reads them, so that its count is the whole.
#[track_caller]
fn error_within_limits(bytes: Vec<u8>, case: &str) -> Option<String> {
    let (sender, receiver) = mpsc::channel();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).panic_handler(drop).build().unwrap();
    pool.spawn(move || {
        let mut error = None;
        let measured = allocation_counter::measure(|| error = read(&bytes).err());
        sender.send((error.map(|error| error.to_string()), measured.bytes_max)).unwrap();
    });
    let (error, peak) =
        receiver.recv_timeout(PATIENCE).unwrap_or_else(|cause| panic!("{case}: {cause}"));
    assert!(peak < MOST_BYTES, "{case} took {peak} bytes: {error:?}");
    error
}

/// Reads this many `cases` of each file, of which some must be read and some refused.
fn try_mutations(names: &[&str], cases: u64, mutate: impl Fn(&[u8], &mut Random) -> Vec<u8>) {
    for name in names {
        let original = file(name);
        let is_refused = |&seed: &u64| {
            let bytes = mutate(&original, &mut Random::new(seed));
            error_within_limits(bytes, &format!("{name} with seed {seed}")).is_some()
        };
        let refused = (0..cases).filter(is_refused).count() as u64;
        assert!((1..cases).contains(&refused), "{name}: {refused} of {cases} are refused");
    }
}

#[test]
fn a_damaged_archive_is_read_or_refused() {
    try_mutations(&["types.xlsx", "line.csv.gz"], 150, mutated);
}

#[test]
fn damaged_parts_of_a_workbook_are_read_or_refused() {
    let names = ["types.xlsx", "wide_cells.xlsx", "formula_nocache.xlsx"];
    try_mutations(&names, 100, |workbook, random| {
        let mut parts = unzipped(workbook);
        let wanted = ["sheet1.xml", "sheet1.xml", "sheet1.xml", "styles.xml", "workbook.xml"];
        let wanted = wanted[below(random, wanted.len())];
        let (_, bytes) = parts.iter_mut().find(|(name, _)| name.ends_with(wanted)).unwrap();
        *bytes = mutated(bytes, random);
        zipped(&parts)
    });
}

#[test]
#[cfg(feature = "parquet")]
fn a_damaged_parquet_file_is_read_or_refused() {
    let names =
        ["types.parquet", "text.parquet", "later.parquet", "prices.parquet", "brotli.parquet"];
    try_mutations(&names, 400, mutated);
}

#[test]
fn an_endless_line_in_gzip_is_refused_within_the_limit() {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&[b'7'; 1 << 20]).unwrap();
    let error = error_within_limits(encoder.finish().unwrap().repeat(1000), "1000 MiB of digits");
    assert!(error.unwrap().contains("longer than the limit of 16 MiB"));
}

#[test]
fn a_workbook_that_unpacks_to_far_more_than_its_size_is_refused() {
    let mut bytes = file("types.xlsx");
    // An entry of the directory has its unpacked size 24 bytes after this mark.
    let entry = bytes.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
    bytes[entry + 24..][..4].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    let error = error_within_limits(bytes, "a part of 1 GiB");
    assert!(error.unwrap().contains("unpacks to more than the limit"));
}

#[test]
#[cfg(feature = "parquet")]
fn a_page_that_unpacks_to_far_more_than_its_file_is_refused() {
    let mut bytes = file("prices.parquet");
    // The first page follows the mark of the format. Its second field is its unpacked size.
    let digits = 1 + bytes[7..].iter().take_while(|&&byte| byte >= 0x80).count();
    bytes.splice(7..7 + digits, EXTREMES[0].iter().copied());
    let error = error_within_limits(bytes, "a page of 1 GiB");
    assert!(error.unwrap().contains("unpacks to more than the limit"));
}
