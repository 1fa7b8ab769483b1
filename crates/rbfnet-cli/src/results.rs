//! The columns that `predict` writes.

use std::borrow::Cow;
use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use rbfnet::internal::gradient_name;
use rbfnet::{Column, Mask, Matrix, Network};
use rbfnet_table::{Batch, Table, Writer};

use crate::feature::Feature;
use crate::usage;

/// The numbers that are held at a time.
const ENTRIES: usize = 1 << 20;

/// What to write beside the predictions.
#[derive(Args)]
pub struct Extras {
    /// Add each class's score
    #[arg(long)]
    scores: bool,

    /// Add each class's probability
    #[arg(long)]
    proba: bool,

    /// Add the standard deviation of a new observation, or in an .asc raster write that alone (fit with
    /// --uncertainty)
    #[arg(long)]
    std: bool,

    /// The same without the noise: how uncertain the prediction itself is
    #[arg(long)]
    function_std: bool,

    /// Add the bounds that hold this share of new observations, such as 0.9 (fit with --uncertainty)
    #[arg(long, value_name = "SHARE", value_parser = share)]
    interval: Option<f64>,

    /// Add the derivative by each numeric feature
    #[arg(long)]
    gradient: bool,

    /// Add the second derivative by each pair of numeric features
    #[arg(long)]
    hessian: bool,

    /// Add the value of each basis function
    #[arg(long)]
    activations: bool,

    /// Leave the results empty for rows that lie far from the training data, or outside a map's samples; in a raster, NODATA
    #[arg(long)]
    mask: bool,

    /// The same for rows with no training row within this distance, in the coordinates' units
    #[arg(long, value_name = "DISTANCE")]
    mask_beyond: Option<f64>,
}

/// Columns of the output, with their names.
pub struct Part<'a>(pub Vec<String>, pub Cells<'a>);

/// Row by row. A number that is NaN is an empty cell.
pub enum Cells<'a> {
    Texts(Vec<Cow<'a, str>>),
    Numbers(Matrix),
}

impl Extras {
    pub fn rows_at_a_time(&self, model: &Network) -> usize {
        let (outputs, centers) = (model.outputs().len(), model.report().centers);
        let widest = [
            outputs,
            model.columns().len(),
            usize::from(self.gradient) * outputs * model.columns().len(),
            usize::from(self.hessian) * outputs * model.columns().len().pow(2),
            usize::from(self.activations) * centers,
        ];
        ENTRIES.div_ceil(widest.iter().sum::<usize>().max(8))
    }

    pub fn mask<'a>(&self, model: &'a Network) -> Result<Option<Mask<'a>>> {
        let beyond = self.mask_beyond.map(|distance| model.mask_beyond(distance)).transpose()?;
        Ok(beyond.or_else(|| self.mask.then(|| model.mask())))
    }

    /// The predictions, and whatever else was asked for, but for any rows that `are_hidden`. They stand
    /// `beside_input` or alone.
    pub fn results<'a>(
        &self,
        model: &'a Network,
        features: &[Column],
        are_hidden: &[bool],
        beside_input: bool,
    ) -> Result<Vec<Part<'a>>> {
        if !are_hidden.contains(&true) {
            return self.of_all(model, features, beside_input);
        }
        // Far rows are not computed at all, since their results may overflow.
        let near = Vec::from_iter((0..are_hidden.len()).filter(|&row| !are_hidden[row]));
        let features = Vec::from_iter(features.iter().map(|column| column.select(&near)));
        let parts = self.of_all(model, &features, beside_input)?;
        Ok(parts.into_iter().map(|part| part.scattered(&near, are_hidden.len())).collect())
    }

    fn of_all<'a>(
        &self,
        model: &'a Network,
        features: &[Column],
        beside_input: bool,
    ) -> Result<Vec<Part<'a>>> {
        let (targets, outputs) = (&model.report().targets, model.outputs());
        let each = |function: &str, names: &[String]| {
            Vec::from_iter(names.iter().map(|name| format!("{function}({name})")))
        };
        let names = if beside_input { each("predicted", targets) } else { targets.clone() };
        let mut parts = vec![match model.classes() {
            Some(_) => Part(
                names,
                Cells::Texts(model.classify(features)?.into_iter().map(Cow::from).collect()),
            ),
            None => Part(names, Cells::Numbers(model.predict(features)?)),
        }];
        if self.scores {
            model.classes().ok_or_else(|| usage("--scores is for a model of classes"))?;
            parts.push(Part(each("score", outputs), Cells::Numbers(model.predict(features)?)));
        }
        if self.proba {
            let classes =
                model.classes().ok_or_else(|| usage("--proba is for a model of classes"))?;
            parts.push(Part(each("p", classes), Cells::Numbers(model.probabilities(features)?)));
        }
        if self.std {
            parts.push(Part(each("std", targets), Cells::Numbers(model.std(features)?)));
        }
        if self.function_std {
            parts.push(Part(
                each("function_std", targets),
                Cells::Numbers(model.function_std(features)?),
            ));
        }
        if let Some(share) = self.interval {
            let bounds = ["lower", "upper"].into_iter().zip(model.interval(features, share)?);
            parts.extend(
                bounds.map(|(end, bounds)| Part(each(end, targets), Cells::Numbers(bounds))),
            );
        }
        if self.gradient {
            parts.push(Part::of_gradient(model, &model.gradient(features)?));
        }
        if self.hessian {
            parts.push(Part::of_hessian(model, &model.hessian(features)?));
        }
        if self.activations {
            let numbers = Vec::from_iter((1..=model.report().centers).map(|k| k.to_string()));
            parts.push(Part(each("phi", &numbers), Cells::Numbers(model.activations(features)?)));
        }
        Ok(parts)
    }

    /// The one of the `results` that an ESRI raster can hold: the prediction, or else one kind of its standard deviation.
    pub fn one_band<'a>(&self, mut results: Vec<Part<'a>>) -> Result<Vec<Part<'a>>> {
        let last = results.split_off(usize::from(self.std || self.function_std));
        match &last[..] {
            [Part(names, _)] if names.len() == 1 => Ok(last),
            _ => Err(usage(
                "an .asc raster holds one target, or its --std or --function-std, and nothing else; write a .tif file instead",
            )),
        }
    }
}

impl<'a> Part<'a> {
    /// These `rows` as they were written.
    pub fn of_input(table: &Table, batch: &'a Batch, rows: &[usize]) -> Self {
        let columns = Vec::from_iter(table.columns());
        let name = |&column: &usize| {
            if table.has_header() && table.is_unnamed(column) {
                String::new()
            } else {
                table.names()[column].clone()
            }
        };
        let cells =
            rows.iter().flat_map(|&row| columns.iter().map(move |&column| batch.text(row, column)));
        Self(columns.iter().map(name).collect(), Cells::Texts(cells.collect()))
    }

    /// With its rows at these `places` among this many `rows`, of which the others are empty.
    fn scattered(self, places: &[usize], rows: usize) -> Self {
        let width = self.0.len();
        let cells = match self.1 {
            Cells::Texts(texts) => {
                let mut all = vec![Cow::from(""); rows * width];
                let own = places.iter().zip(texts.chunks(width));
                own.for_each(|(row, texts)| all[row * width..][..width].clone_from_slice(texts));
                Cells::Texts(all)
            }
            Cells::Numbers(numbers) => {
                let mut all = Matrix::from_fn(rows, width, |_, _| f64::NAN);
                let own = places.iter().zip(numbers.iter_rows());
                own.for_each(|(&row, numbers)| all.row_mut(row).copy_from_slice(numbers));
                Cells::Numbers(all)
            }
        };
        Self(self.0, cells)
    }

    fn of_gradient(model: &Network, gradient: &Matrix) -> Self {
        let (features, width) = (numeric_features(model), model.columns().len());
        let mut chosen = Vec::new();
        for (i, output) in model.outputs().iter().enumerate() {
            let each =
                features.iter().map(|(name, j)| (gradient_name(output, name), i * width + j));
            chosen.extend(each);
        }
        Self::of_columns(gradient, chosen)
    }

    fn of_hessian(model: &Network, hessian: &Matrix) -> Self {
        let (features, width) = (numeric_features(model), model.columns().len());
        let mut chosen = Vec::new();
        for (i, output) in model.outputs().iter().enumerate() {
            for (from, (first, a)) in features.iter().enumerate() {
                chosen.extend(features[from..].iter().map(|(second, b)| {
                    (format!("d2({output})/d({first})d({second})"), (i * width + a) * width + b)
                }));
            }
        }
        Self::of_columns(hessian, chosen)
    }

    /// The `chosen` columns of `numbers`, each given by a name and its place.
    fn of_columns(numbers: &Matrix, chosen: Vec<(String, usize)>) -> Self {
        let (names, places): (Vec<_>, Vec<_>) = chosen.into_iter().unzip();
        let numbers = Matrix::from_fn(numbers.rows(), places.len(), |i, j| numbers[(i, places[j])]);
        Self(names, Cells::Numbers(numbers))
    }
}

/// Each with its place among the model's columns. A derivative by a category's indicator means nothing.
fn numeric_features(model: &Network) -> Vec<(&str, usize)> {
    let numeric = Feature::all_of(model).into_iter().filter(|it| it.categories.is_none());
    numeric.map(|it| (it.name, it.column)).collect()
}

pub fn write_parts(
    parts: &[&Part],
    with_header: bool,
    rows: usize,
    writer: &mut Writer<impl Write>,
) -> io::Result<()> {
    if with_header {
        parts.iter().flat_map(|part| &part.0).try_for_each(|name| writer.text(name))?;
        writer.end_row()?;
    }
    for row in 0..rows {
        for Part(names, cells) in parts {
            match cells {
                Cells::Texts(texts) => texts[row * names.len()..][..names.len()]
                    .iter()
                    .try_for_each(|text| writer.text(text))?,
                Cells::Numbers(numbers) => {
                    numbers.row(row).iter().try_for_each(|&number| writer.number(number))?
                }
            }
        }
        writer.end_row()?;
    }
    Ok(())
}

pub fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&share| share > 0.0 && share < 1.0)
        .ok_or("it must lie between 0 and 1")
}
