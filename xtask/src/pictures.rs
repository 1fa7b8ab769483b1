//! `cargo xtask pictures`

use anyhow::Result;

use crate::shell::{cargo, output};

const SINE: &str = "crates/rbfnet-cli/data/sine.csv";
const FLAT_STUDY: &str = "tests/data/flat/halton.csv --test tests/data/flat/halton_function.csv \
                          --centers all --tail none --sweep --range 8:0.0625:15 --solver qr \
                          --precision single,double,extended --basis kernel,stable";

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
        ("poisson", "fit target/poisson.csv --kernel cubic --centers all --ridge 0".into()),
        ("stability", "demo stability".into()),
        ("flat", format!("compare {FLAT_STUDY}")),
    ];
    let rbfnet = |words: &str| output(&mut cargo(&format!("run --quiet -- {words}"))).map(drop);
    rbfnet("demo houses --data target/houses.csv")?;
    rbfnet("fit target/houses.csv --transform log -o target/houses.json")?;
    output(&mut cargo("run --quiet --example poisson target/poisson.csv"))?;
    pictures
        .iter()
        .try_for_each(|(name, words)| rbfnet(&format!("{words} --plot docs/pictures/{name}.svg")))
}
