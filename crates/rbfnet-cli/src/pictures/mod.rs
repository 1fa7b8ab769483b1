//! Models, kernels and comparisons as figures.

mod comparison;
mod curve;
mod errors;
mod map;
mod profiles;
mod scene;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
pub use comparison::comparison;
pub use profiles::profiles;
use rbfnet::Network;
use rbfnet::internal::text;
use rbfnet_plot::Figure;
use scene::Scene;
pub use scene::Shown;

use crate::output;

/// Of more targets than this, the first are drawn.
const TARGETS: usize = 4;
/// More classes than this cannot be told apart as curves or regions.
const CLASSES: usize = 20;

/// Checks an argument that names a picture.
pub fn path(argument: &str) -> Result<PathBuf, &'static str> {
    let is_picture = matches!(&*output::extension(Some(Path::new(argument))), "svg" | "png");
    is_picture.then(|| argument.into()).ok_or("a picture's name ends in .svg or .png")
}

pub fn save(figure: &Figure, path: &Path) -> Result<()> {
    let bytes =
        if output::extension(Some(path)) == "png" { figure.png()? } else { figure.svg()?.into() };
    output::write_to(Some(path), |out| Ok(out.write_all(&bytes)?))
}

/// The function itself if it has one or two features, and otherwise its errors.
pub fn fit(model: &Network, rows: Option<&Shown>) -> Result<Figure> {
    let scene = Scene::new(model, rows);
    let panels = match &scene.axes[..] {
        _ if model.classes().is_some_and(|classes| classes.len() > CLASSES) => {
            errors::panels(&scene)?
        }
        [x] => curve::fit(&scene, x)?,
        [x, y] => map::fit(&scene, x, y)?,
        _ => errors::panels(&scene)?,
    };
    let targets = &model.report().targets;
    let more = if targets.len() > TARGETS { ", ..." } else { "" };
    let shown = targets[..targets.len().min(TARGETS)].join(", ");
    Ok(Figure { title: format!("{shown}{more}, fitted by {}", describe(model)), panels })
}

/// The unweighted basis functions.
pub fn basis(model: &Network, rows: Option<&Shown>) -> Result<Figure> {
    if !model.is_plain() {
        bail!(
            "basis functions can be drawn only for a plain network, whose centers are in the data's units"
        );
    }
    let scene = Scene::new(model, rows);
    let panel = match &scene.axes[..] {
        [x] => curve::basis(&scene, x)?,
        [x, y] => map::basis(&scene, x, y)?,
        _ => bail!("basis functions can be drawn only for one or two features, none of them text"),
    };
    Ok(Figure { title: format!("The basis functions of {}", describe(model)), panels: vec![panel] })
}

fn describe(model: &Network) -> String {
    if model.report().centers > model.centers().rows() {
        return format!(
            "a blend of networks with {}",
            text::count(model.report().centers, "center")
        );
    }
    format!(
        "a {} network with {}",
        model.report().kernel,
        text::count(model.centers().rows(), "center")
    )
}
