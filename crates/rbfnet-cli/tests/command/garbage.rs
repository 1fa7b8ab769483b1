//! No bytes, as a table or as a model file, make the command panic.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::shell::Shell;

const PIECES: [&str; 28] = [
    ",",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\n",
    "\r",
    "\"",
    "1",
    "0",
    "-2.5",
    "1,5",
    "1e308",
    "1e-320",
    "NA",
    "inf",
    "x",
    "y",
    "é",
    "\0",
    "\u{feff}",
    "2024-01-01",
    "1/2/03",
    "12:30",
    "%",
    "#",
    "Total",
];
const FILES: [&[u8]; 3] = [
    b"day,town,area,price\n2024-01-13,Oslo,10.5,34\n2024-01-02,Bern,12,25\n2024-01-20,Oslo,-3.5,13\n",
    include_bytes!("../files/prices.xlsx"),
    include_bytes!("../files/prices.parquet"),
];

fn damage() -> impl Strategy<Value = Vec<(Index, u8)>> {
    prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), b'0'..=b'9']), 1..4)
}

fn damaged(original: &[u8], damage: &[(Index, u8)]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    damage.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
    bytes
}

fn tables() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        1 => prop::collection::vec(any::<u8>(), 0..200),
        3 => prop::collection::vec(select(&PIECES), 0..40).prop_map(|pieces| pieces.concat().into_bytes()),
        4 => (select(&FILES), damage()).prop_map(|(file, damage)| damaged(file, &damage)),
    ]
}

fn ends_well(shell: &Shell, line: &str) -> Result<(), TestCaseError> {
    let (status, _, stderr) = shell.run(line);
    prop_assert!(matches!(status, Some(0..=2)) && !stderr.contains("panicked"), "{line}: {stderr}");
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_table_gives_a_model_or_an_error(table in tables()) {
        let shell = Shell::new();
        shell.write("data", table);
        ends_well(&shell, "fit data -o model.json --plot picture.svg")?;
        ends_well(&shell, "predict model.json data --append")?;
    }

    #[test]
    fn any_model_file_gives_predictions_or_an_error(damage in damage()) {
        let shell = Shell::new();
        shell.write("data", FILES[0]);
        shell.ok("fit data --centers 2 --sigma 1e6 --ridge 1 --uncertainty -o model.json");
        shell.write("model.json", damaged(&shell.bytes("model.json"), &damage));
        for line in ["predict model.json data --std --gradient", "inspect model.json", "plot model.json data -o picture.svg"] {
            ends_well(&shell, line)?;
        }
    }
}
