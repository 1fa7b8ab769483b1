//! Everything that is settled before the weights: scaling, centers, widths, tail and ridge.

use std::cell::OnceCell;
use std::sync::Arc;

use rbfnet_centers::{CenterSelector, Context, KMeans, Spacing, WidthRule};
use rbfnet_core::{Matrix, Result, Scaling, Sites, text};
use rbfnet_design::{Basis, Polynomials};
use rbfnet_kernels::{Gaussian, Kernel};
use rbfnet_solvers::Algebra;
use rbfnet_tune::{Structure, independent_terms};

use super::{Training, sites};
use crate::options::{CenterChoice, WidthChoice};
use crate::{Builder, Ridge, Scale, Warning, schema};

/// Matrices the size of a summary that a least-squares fit holds at once, and that a square system
/// holds on its Cholesky path.
pub(crate) const SUMMARY_COPIES: usize = 6;
const SQUARE_COPIES: usize = 2;
const DEFAULT_CENTERS: usize = 200;
const DEFAULT_RIDGE: f64 = 1e-3;

pub(crate) struct Plan {
    pub basis: Basis,
    pub ridge: f64,
    /// The report's word for the scaling.
    pub scale: &'static str,
    /// The sites, if each has a center.
    pub sites: Option<Sites>,
    pub warnings: Vec<Warning>,
}

pub(crate) fn plan(builder: &Builder, training: &Training, algebra: &Algebra) -> Result<Plan> {
    let columns = training.features().columns();
    let kernel = builder.kernel.clone().unwrap_or_else(|| Arc::new(Gaussian));
    let kernel = kernel.for_dimension(columns).unwrap_or(kernel);
    let standardize = match builder.scale {
        Scale::Auto => {
            !kernel.is_scale_free() && !matches!(builder.width.0, WidthChoice::Number { .. })
        }
        scale => scale == Scale::Standard,
    };
    let scaling =
        if standardize { training.standard_scaling() } else { Scaling::identity(columns) };
    let terms = builder
        .structure
        .degree(&*kernel)
        .map_or(0.0, |degree| Polynomials::count(columns, degree));
    algebra.reserve("the tail", SUMMARY_COPIES, terms as usize)?;

    let cell = OnceCell::new();
    let context = |wanted| {
        cell.get_or_init(|| training.context(scaling.clone(), wanted, builder.seed, algebra))
    };
    let mut warnings = Vec::new();
    let mut sites = None;
    let centers = match &builder.centers.0 {
        CenterChoice::Given(centers) => centers.clone(),
        CenterChoice::All => {
            let sites = sites.insert(sites::distinct(training));
            algebra.reserve("a center on every row, a system", SQUARE_COPIES, sites.len())?;
            sites.points.clone()
        }
        CenterChoice::Selector(selector) => {
            select(&**selector, context(selector.sample_size()), algebra, &mut warnings)?
        }
        CenterChoice::Auto => KMeans::new(DEFAULT_CENTERS).select(context(0))?.into_centers(),
    };
    let count = centers.rows();
    let unit = Basis::new(kernel.clone(), scaling.clone(), centers, vec![1.0; count])?;
    let epsilon = match &builder.width.0 {
        WidthChoice::Number { epsilon, .. } => vec![*epsilon; count],
        WidthChoice::Auto if kernel.is_scale_free() => vec![1.0; count],
        WidthChoice::Auto => {
            by_rule(&Spacing, &*kernel, &scaling.apply(unit.centers().view()), context(0))?
        }
        WidthChoice::Rule(rule) => {
            by_rule(&**rule, &*kernel, &scaling.apply(unit.centers().view()), context(0))?
        }
    };
    let basis = Basis::new(kernel, scaling.clone(), unit.centers().clone(), epsilon)?;
    let ridge = match builder.ridge.unwrap_or_default() {
        Ridge::Fixed(ridge) => ridge,
        Ridge::Auto => DEFAULT_RIDGE,
    };

    let mut plan = Plan {
        basis,
        ridge,
        scale: if standardize { "standard" } else { "none" },
        sites,
        warnings,
    };
    plan.merge_sites(training)?;
    plan.add_tail(builder.structure, training, algebra)?;
    Ok(plan)
}

fn select(
    selector: &dyn CenterSelector,
    context: &Context,
    algebra: &Algebra,
    warnings: &mut Vec<Warning>,
) -> Result<Matrix> {
    let wanted = selector.count(context).unwrap_or(0);
    algebra.reserve("a least-squares fit", SUMMARY_COPIES, wanted)?;
    let centers = selector.select(context)?.into_centers();
    if centers.rows() < wanted {
        let placed = text::count(centers.rows(), "center");
        let message = format!(
            "{} placed {placed}, not {wanted}: there are too few distinct rows",
            selector.name()
        );
        warnings.push(Warning::new("few-centers", message));
    }
    Ok(centers)
}

fn by_rule(
    rule: &dyn WidthRule,
    kernel: &dyn Kernel,
    centers: &Matrix,
    context: &Context,
) -> Result<Vec<f64>> {
    let lengths = rule.lengths(centers, context)?.for_each_of(centers.rows())?;
    Ok(lengths.into_iter().map(|length| kernel.epsilon_for_length(length)).collect())
}

impl Plan {
    /// With no ridge, sites that nearly coincide would make the system singular.
    fn merge_sites(&mut self, training: &Training) -> Result<()> {
        let Some(sites) = self.sites.as_mut().filter(|_| self.ridge == 0.0) else { return Ok(()) };
        let (merged, kept) = sites::merge_near(sites, &self.basis, training);
        let epsilon = kept.iter().map(|&site| self.basis.epsilon()[site]).collect();
        self.basis = Basis::new(
            self.basis.kernel.clone(),
            self.basis.scaling().clone(),
            merged.points.clone(),
            epsilon,
        )?;
        self.warnings.extend(sites::merged_warning(&merged, training));
        *sites = merged;
        Ok(())
    }

    /// Gives the basis the terms that the rows can determine.
    fn add_tail(
        &mut self,
        structure: Structure,
        training: &Training,
        algebra: &Algebra,
    ) -> Result<()> {
        self.basis.normalized = structure.normalized;
        let Some(degree) = structure.degree(&*self.basis.kernel) else { return Ok(()) };
        let scaling = Scaling::onto_unit_box(&training.profile.min, &training.profile.max);
        let mut tail = Polynomials::complete(scaling, degree);
        let rows = self.sites.as_ref().map_or(training.features(), |sites| sites.points.view());
        let mut dropped = independent_terms(&mut tail, rows, algebra)?;
        if structure.normalized {
            tail.terms.remove(0);
        }
        self.basis.tail = tail;

        // A category's indicators always sum to the constant, which is no news.
        let (names, numeric) =
            (schema::column_names(&training.inputs), schema::numeric_columns(&training.inputs));
        dropped.retain(|term| term.iter().all(|&column| numeric[column]));
        if !dropped.is_empty() {
            let spell = |term: &Vec<usize>| {
                Vec::from_iter(term.iter().map(|&column| &*names[column])).join("*")
            };
            let terms = text::some_of(dropped.iter().map(spell));
            let message = format!(
                "the rows cannot determine these terms of the tail, which were dropped: {terms}"
            );
            self.warnings.push(Warning::new("dropped-terms", message));
        }
        Ok(())
    }
}
