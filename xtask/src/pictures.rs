//! `cargo xtask pictures`

use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::shell::{cargo, output, root};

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
        ("houses", "fit target/houses.csv".into()),
        ("effects", "explain target/houses.json target/houses.csv".into()),
        ("river", "demo river".into()),
        ("poisson", "fit target/poisson.csv --kernel cubic --centers all --ridge 0".into()),
        ("stability", "demo stability".into()),
        ("flat", format!("compare {FLAT_STUDY}")),
    ];
    let rbfnet = |words: &str| {
        output(&mut cargo(&format!("run --quiet --features rbfnet-unify/all -- {words}"))).map(drop)
    };
    rbfnet("demo houses --data target/houses.csv")?;
    rbfnet("fit target/houses.csv -o target/houses.json")?;
    output(&mut cargo(
        "run --quiet --features rbfnet-unify/all --example poisson target/poisson.csv",
    ))?;
    progress()?;
    pictures
        .iter()
        .try_for_each(|(name, words)| rbfnet(&format!("{words} --plot docs/pictures/{name}.svg")))
}

/// Runs the surrogate's walk-through up to its picture.
fn progress() -> Result<()> {
    let (page, folder) =
        (fs::read_to_string(root().join("docs/optimizing.md"))?, tempfile::tempdir()?);
    let blocks =
        |kind: &str| Vec::from_iter(page.split("```").filter_map(|it| it.strip_prefix(kind)));
    fs::write(folder.path().join("simulate.sh"), blocks("bash\n").concat())?;
    let path = format!("{}:{}", root().join("target/debug").display(), std::env::var("PATH")?);
    let script = blocks("sh\n")[..2].concat();
    output(Command::new("sh").current_dir(&folder).env("PATH", path).args(["-ec", &script]))?;
    fs::copy(folder.path().join("progress.svg"), root().join("docs/pictures/progress.svg"))?;
    Ok(())
}
