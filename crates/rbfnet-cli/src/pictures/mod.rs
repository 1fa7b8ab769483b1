//! Models, kernels and comparisons as figures.

mod chosen;
mod classes;
mod comparison;
mod curve;
mod effects;
mod errors;
mod given;
mod map;
mod profiles;
mod progress;
mod residuals;
mod scene;
mod sensitivity;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use chosen::{Chosen, describe};
pub use comparison::comparison;
pub use effects::{OUTPUTS, explanation};
pub use given::Given;
use map::Map;
pub use profiles::profiles;
pub use progress::{Goal, progress};
use rbfnet::Network;
use rbfnet::internal::text;
use rbfnet_plot::{Axis, Color, Figure, Mark, Panel};
use scene::Scene;
pub use sensitivity::sensitivity;

use crate::output;

/// More classes than this cannot be told apart as curves or regions.
const CLASSES: usize = 20;
const BARS: usize = 25;

/// Checks an argument that names a picture.
pub fn path(argument: &str) -> Result<PathBuf, &'static str> {
    let is_picture = matches!(&*output::extension(Some(Path::new(argument))), "svg" | "png");
    is_picture.then(|| argument.into()).ok_or("a picture's name ends in .svg or .png")
}

pub fn save(figure: &Figure, path: &Path) -> Result<()> {
    let is_png = output::extension(Some(path)) == "png";
    let missing = if is_png { figure.missing_glyphs()? } else { Default::default() };
    if !missing.is_empty() {
        let missing = text::some_of(missing);
        output::tell(
            "note",
            format!("a PNG's font lacks {missing}, which show as boxes; an .svg has them"),
        );
    }
    let bytes = if is_png { figure.png()? } else { figure.svg()?.into() };
    output::write_to(Some(path), |out| Ok(out.write_all(&bytes)?))
}

/// The function itself if it has one or two numeric features, and otherwise its errors, after slices if it has three.
pub fn fit(model: &Network, given: Option<&Given>) -> Result<Figure> {
    let features = &model.report().features;
    let is_drawable = features.len() <= 3
        && features.iter().all(|name| model.categories(name).is_none())
        && model.classes().is_none_or(|classes| classes.len() <= CLASSES);
    if !is_drawable {
        return errors(model, given);
    }
    let rows = given.map(Given::shown).transpose()?;
    let scene = Scene::new(model, rows.as_ref());
    let chosen = Chosen::new(model, given)?;
    let panels = match &scene.axes[..] {
        [x] => curve::fit(&scene, x, &chosen.targets)?,
        [_, _] => map::fit(&Map::all(&scene), &chosen.targets)?,
        _ => {
            let is_unmeasured = matches!(given, Some(Given::Fit { aside: None, .. }))
                && model.report().cross_validated.is_none();
            let errors = errors::panels(model, given.filter(|_| !is_unmeasured), &chosen.targets)?;
            [map::fit(&Map::all(&scene), &chosen.targets[..1])?, errors].concat()
        }
    };
    Ok(chosen.figure(model, panels))
}

pub fn errors(model: &Network, given: Option<&Given>) -> Result<Figure> {
    let chosen = Chosen::new(model, given)?;
    let panels = errors::panels(model, given, &chosen.targets)?;
    ensure!(
        !panels.is_empty(),
        "this picture shows a model's errors; give a table after the model"
    );
    Ok(chosen.figure(model, panels))
}

/// A bar for each of the largest `values`, the largest on top.
fn bars(title: &str, label: &str, mut values: Vec<(String, f64)>) -> Panel {
    values.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (names, values): (Vec<_>, Vec<_>) = values.into_iter().take(BARS).rev().unzip();
    let bar = |(place, &value): (usize, &f64)| {
        Mark::rectangle([0.0, value], [place as f64 - 0.35, place as f64 + 0.35])
            .color(Color::series(2))
    };
    Panel {
        title: title.into(),
        x: Axis::covering(label, values.iter().copied().chain([0.0]), 0.01),
        y: Axis::of_names("", names),
        layers: values.iter().enumerate().map(bar).collect(),
    }
}

/// The unweighted basis functions.
pub fn basis(model: &Network, given: Option<&Given>) -> Result<Figure> {
    if model.centers().is_err() {
        bail!(
            "basis functions can be drawn only for a plain network, whose centers are in the data's units; fit with --search plain"
        );
    }
    let rows = given.map(Given::shown).transpose()?;
    let scene = Scene::new(model, rows.as_ref());
    let panel = match &scene.axes[..] {
        [x] => curve::basis(&scene, x)?,
        [_, _] => map::basis(&Map::all(&scene)[0])?,
        _ => bail!("basis functions can be drawn only for one or two features, none of them text"),
    };
    Ok(Figure { title: format!("The basis functions of {}", describe(model)), panels: vec![panel] })
}
