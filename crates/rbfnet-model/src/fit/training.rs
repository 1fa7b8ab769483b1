//! A dataset checked, encoded and measured.

use rbfnet_centers::Context;
use rbfnet_core::{Data, Error, MatrixView, Profile, Random, Result, Scaling, Sites};
use rbfnet_data::{ClassWeight, Dataset, Targets, Warning, classes_of, numeric_targets};
use rbfnet_solvers::Algebra;

use crate::Builder;
use crate::network::{Classes, scrutiny};
use rbfnet_data::schema::{self, Encoded, Feature, MAX_LABELS};

/// Centers and widths are chosen on a sample of at least this many rows.
const SAMPLE_ROWS: usize = 1 << 16;

pub(crate) fn check_class_count(classes: usize) -> Result<()> {
    if classes > MAX_LABELS {
        return Err(Error::invalid(
            "target",
            format!("it has {classes} classes; the limit is {MAX_LABELS}"),
        ));
    }
    Ok(())
}

/// The rows of positive weight, as numbers.
pub(crate) struct Training<'a> {
    pub inputs: Vec<Feature>,
    pub target_names: Vec<String>,
    pub classes: Option<Classes>,
    pub profile: Profile,
    pub target_profile: Profile,
    pub warnings: Vec<Warning>,
    /// The rows of the final fit, which are more if these are a sample.
    pub population: usize,
    features: Encoded<'a>,
    targets: Encoded<'a>,
    row_classes: Option<Vec<usize>>,
    weights: Option<Vec<f64>>,
    /// Where each row stood in the dataset, if some were left out.
    origins: Option<Vec<usize>>,
}

impl<'a> Training<'a> {
    pub fn new(builder: &Builder, dataset: &Dataset<'a>, algebra: &Algebra) -> Result<Self> {
        let rows = dataset.checked_rows()?;
        let counts = |row| dataset.weight(row) > 0.0;
        let inputs = schema::describe(dataset, rows)?;
        if inputs.is_empty() {
            return Err(Error::Empty { what: "features" });
        }
        let reserve = |what: &str, columns: usize| {
            let what = || format!("{rows} rows of {columns} {what}");
            Error::check_memory(what, rows as f64 * columns as f64, algebra.memory)
        };
        if let Data::Columns(_) = dataset.features {
            reserve("encoded columns", inputs.iter().map(Feature::width).sum())?;
        }
        let mut features = schema::encode(&inputs, dataset.features)?;

        let (mut targets, target_names, classes, mut row_classes) = match dataset.targets {
            Targets::Numbers(targets) => {
                numeric_targets(targets).map(|(matrix, names)| (matrix, names, None, None))?
            }
            Targets::Classes(_) if builder.uncertainty => {
                return Err(Error::invalid(
                    "uncertainty",
                    "error bars are for regression, not for classes",
                ));
            }
            Targets::Classes(column) => {
                let (names, row_classes) = classes_of(column)?;
                check_class_count(names.len())?;
                reserve("class indicators", builder.labels.outputs(names.len())?)?;
                let matrix = Encoded::Owned(builder.labels.encode(&row_classes, names.len())?);
                (
                    matrix,
                    vec![column.name().into()],
                    Some(Classes { names, labels: builder.labels, sharpness: 1.0 }),
                    Some(row_classes),
                )
            }
        };

        let labelled =
            inputs.iter().filter_map(|input| Some((&input.name, input.categories.as_ref()?)));
        let labelled =
            labelled.chain(classes.iter().map(|classes| (&target_names[0], &classes.names)));
        let mut warnings = Vec::from_iter(
            labelled.filter_map(|(name, labels)| schema::similar_labels(name, labels)),
        );
        warnings.extend(scrutiny::missing_in(&inputs, dataset.features, counts)?);

        let mut weights = dataset.weights.map(<[f64]>::to_vec);
        let origins =
            (!(0..rows).all(counts)).then(|| Vec::from_iter((0..rows).filter(|&row| counts(row))));
        if let Some(kept) = &origins {
            (features, targets) = (features.keep(kept), targets.keep(kept));
            row_classes = row_classes.map(|classes| kept.iter().map(|&row| classes[row]).collect());
            weights = Some(kept.iter().map(|&row| dataset.weight(row)).collect());
        }
        if builder.class_weight == ClassWeight::Balanced {
            let no_classes =
                || Error::invalid("class weight", "balanced needs a classification task");
            weights = Some(balanced(row_classes.as_deref().ok_or_else(no_classes)?, weights));
        }
        Ok(Self {
            profile: Profile::new(features.view(), weights.as_deref()),
            target_profile: Profile::new(targets.view(), weights.as_deref()),
            population: features.view().rows(),
            inputs,
            target_names,
            classes,
            warnings,
            features,
            targets,
            row_classes,
            weights,
            origins,
        })
    }

    pub fn features(&self) -> MatrixView<'_> {
        self.features.view()
    }

    pub fn targets(&self) -> MatrixView<'_> {
        self.targets.view()
    }

    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// A row's number in the dataset, counted from 1.
    pub fn row_number(&self, row: usize) -> usize {
        1 + self.origins.as_ref().map_or(row, |origins| origins[row])
    }

    /// Indicators stay as they are: two categories are then as far apart, on average, as two rows
    /// are in a standardized feature, and a rare one is not blown up.
    pub fn standard_scaling(&self) -> Scaling {
        let mut scaling = Scaling::standard(&self.profile);
        let columns = scaling.factor.iter_mut().zip(schema::numeric_columns(&self.inputs));
        columns.filter(|(_, numeric)| !numeric).for_each(|(factor, _)| *factor = 1.0);
        scaling
    }

    /// The distinct points among `rows`, sorted.
    pub fn sites(&self, rows: Vec<usize>) -> Sites {
        Sites::sorted(self.features(), self.targets(), self.weights(), rows)
    }

    /// What selectors and width rules see, with at least `wanted` rows if there are as many.
    pub fn context(&self, wanted: usize, seed: u64, algebra: &Algebra) -> Context {
        let sites =
            self.sites(Random::new(!seed).subset(self.features().rows(), wanted.max(SAMPLE_ROWS)));
        let classes =
            self.row_classes.as_ref().map(|classes| sites.classes(classes, self.weights()));
        let scaling = Scaling::identity(sites.points.columns());
        Context::new(sites, classes, scaling, self.profile.clone(), seed, algebra.monitor.clone())
    }
}

/// The weights rescaled so that all classes that have rows share their total evenly.
fn balanced(classes: &[usize], weights: Option<Vec<f64>>) -> Vec<f64> {
    let weights = weights.unwrap_or_else(|| vec![1.0; classes.len()]);
    let mut totals = vec![0.0; MAX_LABELS];
    classes.iter().zip(&weights).for_each(|(&class, weight)| totals[class] += weight);
    let factors = balancing_factors(&totals);
    classes.iter().zip(&weights).map(|(&class, weight)| weight * factors[class]).collect()
}

/// What evens out classes of these total weights.
pub(super) fn balancing_factors(totals: &[f64]) -> Vec<f64> {
    let even =
        totals.iter().sum::<f64>() / totals.iter().filter(|&&total| total > 0.0).count() as f64;
    totals.iter().map(|&total| if total > 0.0 { even / total } else { 0.0 }).collect()
}
