//! What is settled of one component before its weights: its basis, offsets and ridge.

use rbfnet_core::{Profile, Result, Scaling, Sites, text};
use rbfnet_data::{Block, Embedding, Sample, Warning};
use rbfnet_design::{Basis, Polynomials, SUMMARY_COPIES, Structure, Summation};
use rbfnet_solvers::{Algebra, SquareSize};
use rbfnet_tune::{Placed, Placement};

use super::{Fading, setup, sites};
use crate::Builder;

#[derive(Debug, Clone)]
pub(crate) struct Plan {
    /// What its outputs are multiplied by in a blend.
    pub share: f64,
    pub embedding: Embedding,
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
    /// One with fewer centers, in case an iteration that the search chose does not converge.
    pub fallback: Option<Box<Plan>>,
    /// The report's word for the scaling.
    pub scale: String,
    pub relevance: Option<Vec<f64>>,
    /// For the error bars of a least-squares fit, if those are wanted.
    pub fading: Option<Fading>,
    pub warnings: Vec<Warning>,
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
    /// For a component that was `placed` on a `sample`, whose `rows` are here as the equations see them. If
    /// it `is_complete`, they are all rows of the fit.
    pub fn new(
        builder: &Builder,
        sample: &Sample,
        rows: &Block,
        placed: Placed,
        share: f64,
        is_complete: bool,
    ) -> Result<Self> {
        let choices = &builder.choices;
        let (embedding, structure) = (placed.embedding().clone(), placed.structure());
        let (scale, relevance) = (placed.scale().into(), placed.relevance());
        let (profile, is_on_sites) = (placed.profile().clone(), placed.is_on_sites());
        let mut warnings = Vec::from_iter(few_centers(builder, &placed));
        let Placed { mut basis, ridge, placement, offset_columns, .. } = placed;

        let embedded = rows.embedded(&embedding);
        let mut sites = is_on_sites
            .then(|| sites::seen(rows, &choices.all_sites(sample).in_row_order(), &embedding));
        let mut fallback = None;
        if let (Placement::OnAllRows(fewer), Some(sites)) = (placement, &sites) {
            basis =
                basis.with_centers(sites.points.clone(), vec![basis.epsilon()[0]; sites.len()])?;
            fallback =
                Some(Box::new(Self::new(builder, sample, rows, *fewer, share, is_complete)?));
        }
        // With no ridge, sites that nearly coincide would make the system singular.
        if let Some(sites) = sites.as_mut().filter(|_| ridge == 0.0) {
            if let Some(merged) = sites::merge_near(sites, &basis, &embedded, &profile)? {
                (*sites, basis) = merged;
            }
            warnings.extend(sites::merged_warning(sites, sample));
        }
        let mapping = || Scaling::onto_unit_box(&profile.min, &profile.max);
        let mut terms = structure.all_terms(&*basis.kernel, profile.min.len(), mapping);
        if terms.len() == 1 {
            terms.terms.extend(offset_columns.into_iter().map(|column| vec![column]));
        }
        structure.attach(&mut basis, terms);
        choices.summation.is_fast(&basis, false)?;

        let features = embedded.features.view();
        let mut plan = Self {
            offsets: basis
                .offsets(&Profile::new(rows.targets.view(), rows.weights.as_deref()).mean),
            ridge_origin: match choices.fixed_ridge() {
                Some(_) => RidgeOrigin::Given,
                None => RidgeOrigin::Tuned { rows: sample.population },
            },
            sites: sites.filter(|_| is_complete),
            fading: builder
                .uncertainty
                .then(|| Fading::of(&basis, features, &profile, is_on_sites)),
            summation: choices.summation,
            embedding: embedding.clone(),
            share,
            structure,
            basis,
            ridge,
            fallback,
            scale,
            relevance,
            warnings,
        };
        if plan.square_sites()?.is_some() {
            plan.warnings.extend(setup::low_tail(&*plan.basis.kernel, &plan.structure));
        }
        if choices.width.is_number() {
            plan.warnings.extend(setup::narrow_width(&plan.basis, features));
        }
        Ok(plan)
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

fn few_centers(builder: &Builder, placed: &Placed) -> Option<Warning> {
    let count = placed.basis.centers().rows();
    let message = format!(
        "{} placed {}, not {}: the rows allow no more that differ",
        builder.choices.centers,
        text::count(count, "center"),
        placed.wanted_centers
    );
    (count < placed.wanted_centers).then(|| Warning::new("few-centers", message))
}
