//! Everything that is settled before the weights: scaling, centers, widths, tail and ridge.

use std::sync::OnceLock;

use rbfnet_centers::Context;
use rbfnet_core::{Matrix, Profile, Result, Scaling, Sites, text};
use rbfnet_design::{Basis, Structure};
use rbfnet_solvers::Algebra;
use rbfnet_tune::{Estimate, Ridge, Source, Tuned, tune};

use super::{Training, diagnose, sites};
use crate::Builder;
use rbfnet_data::Warning;

pub(crate) struct Plan {
    pub basis: Basis,
    pub ridge: f64,
    pub ridge_is_tuned: bool,
    /// The report's word for the scaling.
    pub scale: &'static str,
    /// For classes, what calibrates the scores.
    pub sharpness: f64,
    pub estimate: Option<Estimate>,
    /// The sites, if each has a center.
    pub sites: Option<Sites>,
    pub warnings: Vec<Warning>,
}

pub(crate) fn plan(builder: &Builder, training: &Training, algebra: &Algebra) -> Result<Plan> {
    let source = TrainingSource { training, algebra, sites: OnceLock::new() };
    let Tuned {
        basis,
        on_all_sites,
        ridge,
        scale,
        sharpness,
        estimate,
        wanted_centers,
        warnings: ignored,
    } = tune(&builder.choices, &source, builder.chosen_solver().form(), algebra)?;
    let mut warnings = [training.warnings.clone(), ignored].concat();
    if basis.centers().rows() < wanted_centers {
        let (name, placed) =
            (&builder.choices.centers, text::count(basis.centers().rows(), "center"));
        let message = format!(
            "{name} placed {placed}, not {wanted_centers}: the rows allow no more that differ"
        );
        warnings.push(Warning::new("few-centers", message));
    }
    let sites = source.sites.into_inner().filter(|_| on_all_sites);
    let ridge_is_tuned = !matches!(builder.choices.ridge, Some(Ridge::Fixed(_)));
    let mut plan =
        Plan { basis, ridge, ridge_is_tuned, scale, sharpness, estimate, sites, warnings };
    plan.merge_sites(training)?;
    plan.add_tail(builder.choices.structure, training, algebra)?;
    Ok(plan)
}

struct TrainingSource<'a> {
    training: &'a Training<'a>,
    algebra: &'a Algebra,
    sites: OnceLock<Sites>,
}

impl Source for TrainingSource<'_> {
    fn rows(&self) -> usize {
        self.training.population
    }

    fn classes(&self) -> Option<usize> {
        self.training.classes.as_ref().map(|classes| classes.names.len())
    }

    fn profile(&self) -> &Profile {
        &self.training.profile
    }

    fn target_profile(&self) -> &Profile {
        &self.training.target_profile
    }

    fn standard_scaling(&self) -> Scaling {
        self.training.standard_scaling()
    }

    fn context(&self, wanted: usize, seed: u64) -> Context {
        self.training.context(wanted, seed, self.algebra)
    }

    fn all_points(&self) -> &Matrix {
        &self.sites.get_or_init(|| sites::distinct(self.training)).points
    }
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
        let rows = self.sites.as_ref().map_or(training.features(), |sites| sites.points.view());
        let dropped = structure.complete(&mut self.basis, rows, algebra)?;
        self.warnings.extend(diagnose::dropped_terms(dropped, &training.inputs));
        Ok(())
    }
}
