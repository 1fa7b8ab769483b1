//! `cargo xtask pictures`

use anyhow::Result;

use crate::shell::{cargo, output};

const SINE: &str = "crates/rbfnet-cli/data/sine.csv";
const FLAT_STUDY: &str = "tests/data/flat/halton.csv --test tests/data/flat/halton_function.csv \
                          --centers all --tail none --sweep --range 8:0.25:16";
const ALL: &str = "single,double,extended";

pub fn draw() -> Result<()> {
    let pictures = [
        ("sine", "demo sine".into()),
        ("iris", "demo iris".into()),
        ("narrow", format!("fit {SINE} --centers grid:10 --sigma 0.028 --tail none --ridge 0")),
        ("kernels", "kernel gaussian thin-plate formula:max(0,1-s)^2 formula:sin(s)/s".into()),
        ("houses", "demo houses".into()),
        ("effects", "explain target/houses.json target/houses.csv".into()),
        ("pump", "demo pump".into()),
        ("river", "demo river".into()),
        ("inverse", "demo stability".into()),
        ("stability", format!("compare {SINE} --centers grid:20 --sweep --precision {ALL}")),
        ("flat", format!("compare {FLAT_STUDY} --precision {ALL}")),
    ];
    let rbfnet = |words: &str| output(&mut cargo(&format!("run --quiet -- {words}"))).map(drop);
    rbfnet("demo houses --data target/houses.csv")?;
    rbfnet("fit target/houses.csv --transform log -o target/houses.json")?;
    pictures
        .iter()
        .try_for_each(|(name, words)| rbfnet(&format!("{words} --plot docs/pictures/{name}.svg")))
}
