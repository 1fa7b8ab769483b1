//! `cargo xtask pictures`

use anyhow::Result;

use crate::shell::{cargo, output};

const SINE: &str = "crates/rbfnet-cli/data/sine.csv";

pub fn draw() -> Result<()> {
    let pictures = [
        ("sine", "demo sine".into()),
        ("iris", "demo iris".into()),
        ("narrow", format!("fit {SINE} --centers grid:10 --sigma 0.028 --tail none --ridge 0")),
        ("stability", format!("compare {SINE} --centers grid:20 --sweep")),
    ];
    pictures.iter().try_for_each(|(name, words)| {
        let words = format!("run --quiet -- {words} --plot docs/pictures/{name}.svg");
        output(&mut cargo(&words)).map(drop)
    })
}
