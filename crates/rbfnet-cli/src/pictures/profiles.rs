//! Kernels as functions of the scaled distance.

use std::sync::Arc;

use rbfnet::Kernel;
use rbfnet_plot::{Axis, Color, Figure, Mark, Panel};

const FARTHEST: f64 = 3.0;
const STEPS: u16 = 600;
/// Up to this distance all of every curve is shown. One that then grows may leave the panel, so that
/// it does not flatten the others.
const WHOLE: f64 = 1.5;

pub fn profiles(kernels: &[Arc<dyn Kernel>]) -> Figure {
    let distances = || (0..=STEPS).map(|step| FARTHEST * f64::from(step) / f64::from(STEPS));
    let panel = |title: &str, label: &str, function: fn(&dyn Kernel, f64) -> f64| {
        let curve = |kernel: &Arc<dyn Kernel>| {
            Vec::from_iter(distances().map(|s| (s, function(&**kernel, s))))
        };
        let curves = Vec::from_iter(kernels.iter().map(curve));
        let is_whole =
            |&&(s, height): &&(f64, f64)| s <= WHOLE || height.abs() <= 1.0 || kernels.len() == 1;
        let heights = curves.iter().flatten().filter(is_whole).map(|point| point.1);
        let y = Axis::covering(label, heights.chain([0.0]), 0.05);
        let line = |(number, (curve, kernel)): (usize, (_, &Arc<dyn Kernel>))| {
            let name = kernel.parameters().after(kernel.name());
            let line = Mark::Line(curve, 2.0).color(Color::series(number));
            line.label(name.strip_prefix("formula:").unwrap_or(&name))
        };
        Panel {
            title: title.into(),
            x: Axis::covering("s = epsilon r", [0.0, FARTHEST], 0.01),
            y,
            layers: curves.into_iter().zip(kernels).enumerate().map(line).collect(),
        }
    };
    let slope = |kernel: &dyn Kernel, s| if s > 0.0 { kernel.derivative(s) } else { f64::NAN };
    let panels = vec![
        panel("Profile", "phi(s)", |kernel, s| kernel.value(s)),
        panel("Slope", "phi'(s)", slope),
    ];
    Figure { title: "Kernels".into(), panels }
}
