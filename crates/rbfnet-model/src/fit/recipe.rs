//! Everything that is settled before the weights. Nothing changes it afterwards.

use rbfnet_core::{Error, Result};
use rbfnet_data::schema::Schema;
use rbfnet_data::{
    Batches, Block, Blocks, Embedding, Sample, Survey, Surveyed, Transform, Warning,
};
use rbfnet_solvers::Algebra;
use rbfnet_tune::{Arrival, Calibration, Findings, Guard, Validation, search};

use super::{Plan, Rows, Validated, features};
use crate::Builder;

#[derive(Debug, Clone)]
pub(crate) struct Recipe {
    pub schema: Schema,
    /// What weighs the rows. The transform comes after it.
    pub guard: Option<Guard>,
    pub transform: Transform,
    /// One for each component, the largest share first.
    pub plans: Vec<Plan>,
    /// The coordinates in which a row is near the training rows or far from them.
    pub geometry: Embedding,
    /// That of each column in the sample.
    pub ranges: Vec<[f64; 2]>,
    /// The columns that hold only whole numbers there.
    pub whole_columns: Vec<usize>,
    /// How many rows of positive weight the survey has seen.
    pub surveyed_rows: usize,
    /// What left-out rows show before the weights are known.
    pub validated: Validated,
    /// How to measure the final model, if that is wanted and its rows can be read again.
    pub validation: Option<Validation>,
    pub warnings: Vec<Warning>,
}

impl Builder {
    /// Chooses what the builder leaves open.
    pub(crate) fn findings(
        &self,
        surveyed: &Surveyed,
        arrival: Arrival,
        algebra: &Algebra,
    ) -> Result<Findings> {
        if self.uncertainty && surveyed.schema.classes.is_some() {
            return Err(Error::invalid(
                "uncertainty",
                "error bars are for regression, not for classes",
            ));
        }
        let mut choices = self.choices.clone();
        // Intervals are made from left-out residuals.
        choices.estimate_error |= self.uncertainty;
        search(
            &choices,
            &surveyed.schema,
            &surveyed.sample,
            arrival,
            &*self.chosen_solver(),
            algebra,
        )
    }
}

impl Recipe {
    pub fn new(
        builder: &Builder,
        surveyed: &Surveyed,
        findings: Findings,
        arrival: Arrival,
    ) -> Result<Self> {
        let Surveyed { schema, sample, .. } = surveyed;
        let Findings { guard, transform, components, validation } = findings;
        let mut warnings = surveyed.warnings.clone();
        if validation.is_some() {
            warnings.extend(features::warnings(schema, sample, components[0].0.embedding()));
        }
        let (rows, changed) = treat(sample.block(), guard.as_ref(), transform, false)?;
        let is_complete = sample.is_complete && arrival == Arrival::AtOnce;
        let plan = |(placed, share)| Plan::new(builder, sample, &rows, placed, share, is_complete);
        let plans = components.into_iter().map(plan).collect::<Result<Vec<_>>>()?;

        let ahead = validation.as_ref().filter(|_| arrival != Arrival::AtOnce);
        let neutral = Calibration::neutral(sample.targets.columns(), transform);
        let geometry = plans[0].embedding.geometry(sample.features.columns());
        let of_bars = builder.uncertainty.then_some(&geometry);
        let validated =
            ahead.and_then(|it| Validated::ahead(it, schema, sample, &changed, of_bars));
        Ok(Self {
            schema: schema.clone(),
            geometry,
            ranges: sample.ranges(),
            whole_columns: sample.whole_columns(),
            surveyed_rows: sample.population,
            validated: validated
                .unwrap_or(Validated::of(None, neutral.within(builder.choices.bounds.ends()))),
            validation: validation.filter(|_| arrival == Arrival::AtOnce),
            guard,
            transform,
            plans,
            warnings,
        })
    }

    /// A recipe for the rows of `survey` and any number of others, which no square system could take.
    pub fn for_batches(
        builder: &Builder,
        survey: Survey,
        arrival: Arrival,
        algebra: &Algebra,
    ) -> Result<Self> {
        let surveyed = survey.finish(builder.encoding(None))?;
        let recipe =
            Self::new(builder, &surveyed, builder.findings(&surveyed, arrival, algebra)?, arrival)?;
        recipe.plans.iter().try_for_each(|plan| plan.reserve_summary(algebra))?;
        Ok(recipe)
    }

    /// The `batches`, which have this many `rows`, as the equations see them.
    pub fn rows<'a>(
        &'a self,
        batches: &'a dyn Batches,
        rows: usize,
        algebra: &Algebra,
    ) -> Rows<'a> {
        let blocks = Blocks { batches, schema: &self.schema, rows, memory: algebra.memory };
        Rows { recipe: self, blocks, are_unforeseen: false }
    }

    /// The rows of the `sample` as the equations see them, and those that the guard changed.
    pub fn treated<'a>(&self, sample: &'a Sample) -> Result<(Block<'a>, Vec<(usize, f64)>)> {
        treat(sample.block(), self.guard.as_ref(), self.transform, false)
    }
}

/// Weighs and transforms a `block`. Also returns the position and the weight of each row that the `guard` changed.
pub(super) fn treat<'a>(
    mut block: Block<'a>,
    guard: Option<&Guard>,
    transform: Transform,
    is_unforeseen: bool,
) -> Result<(Block<'a>, Vec<(usize, f64)>)> {
    let changed = guard.map(|guard| guard.apply(&mut block, is_unforeseen)).transpose()?;
    block.transform(transform)?;
    Ok((block, changed.unwrap_or_default()))
}
