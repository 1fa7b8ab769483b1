//! Everything that is settled before the weights: encoding, basis, offsets and ridge.

use rbfnet_core::{Error, Result, Scaling, Sites, text};
use rbfnet_data::schema::Schema;
use rbfnet_data::{Embedding, Sample, Survey, Surveyed, Transform, Warning};
use rbfnet_design::{Basis, Polynomials, SUMMARY_COPIES, Structure, Summation};
use rbfnet_solvers::{Algebra, SquareSize};
use rbfnet_tune::{Centers, Found, Ridge, Tuned, Validation, tune};

use super::{Fading, Validated, diagnose, features, sites, suggest};
use crate::{Builder, Loss, Search};

/// What a survey and the searches settle. Nothing changes it afterwards.
#[derive(Debug, Clone)]
pub(crate) struct Plan {
    pub schema: Schema,
    /// Those of its embedding's warps that the search has learnt, and that the sample lacks.
    pub warps: Embedding,
    pub structure: Structure,
    /// For the products of a square system.
    pub summation: Summation,
    /// Its tail has all terms of its degree. The equations drop those that the rows leave open.
    pub basis: Basis,
    /// What is taken off each target, and given back to the tail's constant. That keeps a large mean
    /// out of the rounding errors, and fits a constant target exactly.
    pub offsets: Vec<f64>,
    pub ridge: f64,
    pub ridge_origin: RidgeOrigin,
    /// The distinct points of all rows, if each has a center.
    pub sites: Option<Sites>,
    /// Whether the search would put a center on every row, if the sample held them all.
    pub wants_all_rows: bool,
    /// The report's word for the scaling.
    pub scale: String,
    pub relevance: Option<Vec<f64>>,
    /// What left-out rows show before the weights are known.
    pub validated: Validated,
    /// How to measure the final model, if that is wanted and its rows can be read again.
    pub validation: Option<Validation>,
    /// For the error bars of a least-squares fit, if those are wanted.
    pub fading: Option<Fading>,
    pub warnings: Vec<Warning>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum RidgeOrigin {
    Given,
    /// A search chose it for a fit to this many rows.
    Tuned {
        rows: usize,
    },
}

impl Plan {
    /// Chooses what the builder leaves open. `warnings` are those of the survey.
    pub fn new(
        builder: &Builder,
        mut schema: Schema,
        sample: &Sample,
        mut warnings: Vec<Warning>,
        algebra: &Algebra,
    ) -> Result<Self> {
        if builder.uncertainty && schema.classes.is_some() {
            return Err(Error::invalid(
                "uncertainty",
                "error bars are for regression, not for classes",
            ));
        }
        if let Some(kernel) = &builder.choices.kernel {
            kernel.check_dimension(sample.features.columns())?;
        }
        let mut choices = builder.choices.clone();
        // Intervals are made from left-out residuals.
        choices.estimate_error |= builder.uncertainty && !sample.awaits_more_rows;
        if let Some(given) = builder.choices.centers.points().filter(|_| !schema.ranges.is_empty())
        {
            Error::check_shape("coordinates of a center", schema.ranges.len(), given.columns())?;
            choices.centers = Centers::given(schema.embedding.apply(given.view()).view());
        }
        let Tuned { found, validation, warps } =
            tune(&choices, sample, &*builder.chosen_solver(), algebra)?;
        let structure = Structure { tail: found.tail, ..builder.choices.structure };
        let scale = found.scale();
        let validated = Validated { sharpness: found.sharpness(), ..Validated::default() };
        let is_examined = validation.is_some() && schema.embedding.is_identity();
        warnings
            .extend(is_examined.then(|| features::warnings(&schema, sample)).into_iter().flatten());
        let is_open =
            is_examined && choices.width.is_auto() && builder.shaping_options().is_empty();
        let notes = if is_open { suggest::suggestions(&schema, sample) } else { Vec::new() };
        schema.warp(&warps, sample);
        let warped = (!warps.is_identity()).then(|| sample.warped(&warps));
        let sample = warped.as_ref().unwrap_or(sample);
        warnings.extend(few_centers(builder, &found));
        warnings.extend(found.warnings);

        let mut basis = found.basis;
        let mut sites =
            found.on_all_sites.then(|| builder.choices.all_sites(sample).in_row_order());
        // With no ridge, sites that nearly coincide would make the system singular.
        if let Some(sites) = sites.as_mut().filter(|_| found.ridge == 0.0) {
            if let Some(merged) = sites::merge_near(sites, &basis, sample)? {
                (*sites, basis) = merged;
            }
            warnings.extend(sites::merged_warning(sites, sample));
        }
        let terms = structure.all_terms(&*basis.kernel, sample.features.columns(), || {
            Scaling::onto_unit_box(&sample.profile.min, &sample.profile.max)
        });
        structure.attach(&mut basis, terms);
        builder.choices.summation.is_fast(&basis, false)?;

        let mut plan = Self {
            offsets: basis.offsets(&sample.target_profile.mean),
            ridge: found.ridge,
            ridge_origin: match builder.choices.ridge {
                Some(Ridge::Fixed(_)) => RidgeOrigin::Given,
                _ => RidgeOrigin::Tuned { rows: sample.population },
            },
            sites: sites.filter(|_| sample.is_complete),
            wants_all_rows: found.wants_all_rows,
            scale: scale.into(),
            notes,
            relevance: (scale == "learned"
                && choices.learnt_warp.is_none()
                && schema.embedding.parts.iter().all(|part| part.width() == 1))
            .then(|| relevance(basis.scaling(), &schema, sample)),
            validated,
            validation,
            fading: builder.uncertainty.then(|| Fading::of(&basis, sample, found.on_all_sites)),
            schema,
            warps,
            structure,
            summation: builder.choices.summation,
            basis,
            warnings,
        };
        plan.warnings.extend(diagnose::plan(builder, &plan, sample)?);
        Ok(plan)
    }

    /// A plan for the rows of `survey` and any number of others, which no square system could take.
    pub fn for_more_rows(builder: &Builder, survey: Survey, algebra: &Algebra) -> Result<Self> {
        if builder.search != Search::Plain || builder.loss != Loss::Squared {
            let reason =
                "a wide search and Huber's loss fit several times, so they need all rows at once";
            return Err(Error::invalid("request", reason));
        }
        let Surveyed { schema, mut sample, warnings, .. } = builder.shaped(survey)?;
        sample.is_complete = false;
        sample.awaits_more_rows = true;
        let mut plan = Self::new(builder, schema, &sample, warnings, algebra)?;
        plan.validated = Validated::new(&plan, &sample, None, algebra)?;
        plan.warnings.append(&mut plan.validated.warnings);
        plan.validation = None;
        if plan.schema.transform == Transform::Log {
            plan.notes.push("the training errors are those of the logarithms".into());
        }
        plan.reserve_summary(algebra).map(|()| plan)
    }

    pub fn has_kernel_penalty(&self) -> Result<bool> {
        self.structure.uses_kernel_penalty(&self.basis, self.sites.is_some())
    }

    /// The sites, if the system is square: each has a center, and the penalty is the kernel's.
    pub fn square_sites(&self) -> Result<Option<&Sites>> {
        let has_kernel_penalty = self.has_kernel_penalty()?;
        Ok(self.sites.as_ref().filter(|_| has_kernel_penalty))
    }

    pub fn square_size(&self, basis: &Basis, sites: &Sites) -> Result<SquareSize> {
        self.structure.square_size(basis, sites.len(), self.offsets.len(), self.summation)
    }

    /// Each site's share of the ridge.
    pub fn nuggets(&self, sites: &Sites) -> Vec<f64> {
        sites.weights.iter().map(|weight| self.ridge / weight).collect()
    }

    /// The terms of the tail with its constant, which a normalized network spans without it.
    pub fn all_terms(&self) -> Polynomials {
        let scaling = || self.basis.tail.scaling.clone();
        self.structure.all_terms(&*self.basis.kernel, self.basis.centers().columns(), scaling)
    }

    /// Fails if there is no memory for a least-squares fit.
    pub fn reserve_summary(&self, algebra: &Algebra) -> Result<()> {
        let columns = self.basis.columns() + self.offsets.len();
        algebra.reserve("a least-squares fit", SUMMARY_COPIES, columns)
    }
}

fn few_centers(builder: &Builder, found: &Found) -> Option<Warning> {
    let placed = found.basis.centers().rows();
    let message = format!(
        "{} placed {}, not {}: the rows allow no more that differ",
        builder.choices.centers,
        text::count(placed, "center"),
        found.wanted_centers
    );
    (placed < found.wanted_centers).then(|| Warning::new("few-centers", message))
}

/// For each feature, the largest learnt scale of its columns, as a share of the largest of all.
fn relevance(learned: &Scaling, schema: &Schema, sample: &Sample) -> Vec<f64> {
    let standard = sample.standard_scaling();
    let varies = |j: usize| sample.profile.min[j] < sample.profile.max[j];
    let share = |j: usize| f64::from(varies(j)) * learned.factor[j] / standard.factor[j];
    let mut shares = (0..learned.factor.len()).map(share);
    let features = schema.features.iter();
    features.map(|feature| shares.by_ref().take(feature.width()).fold(0.0, f64::max)).collect()
}
