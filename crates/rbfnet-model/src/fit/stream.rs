//! A fit to rows that are too many to hold, but can be read again.

use rbfnet_core::{Error, Result};
use rbfnet_solvers::Form;
use rbfnet_tune::Ridge;

use super::training::balancing_factors;
use super::{Incremental, diagnose};
use crate::{Builder, Network, Scrutiny};
use rbfnet_data::{ClassWeight, Dataset};

/// Calls its argument with each batch in turn.
type Replay<'a, E> = &'a dyn Fn(&mut dyn FnMut(&Dataset) -> Result<()>) -> Result<(), E>;

impl Builder {
    /// Chooses all but the weights on a `sample`, as a fit in memory does, and those on all `rows`.
    #[doc(hidden)]
    pub fn fit_stream<E: From<Error>>(
        &self,
        sample: &Dataset,
        rows: usize,
        replay: Replay<E>,
    ) -> Result<Network, E> {
        let mut fit = Incremental::new(self, sample, rows)?;
        fit.builder.choices.ridge = Some(Ridge::Fixed(fit.outline.report.ridge));
        let class_factors = (self.class_weight == ClassWeight::Balanced)
            .then(|| class_factors(&fit.outline, replay))
            .transpose()?;
        let solver = self.chosen_solver();
        let fastest = solver.candidates().first().cloned().unwrap_or_else(|| solver.clone());

        let outline = fit.outline.clone();
        let mut attempt = |form: Form, replay: Replay<E>| {
            (fit.form, fit.tally) = (form, None);
            let mut scrutiny = Scrutiny::new(&outline);
            replay(&mut |batch| {
                scrutiny.note(batch.features, |row| batch.weight(row) > 0.0)?;
                fit.add_weighted(batch, class_factors.as_deref())
            })?;
            // The sample's count of missing values gives way to that of all rows.
            fit.outline
                .report
                .warnings
                .retain(|warning| warning.code() != crate::network::scrutiny::MISSING_VALUES);
            fit.outline.report.warnings.extend(scrutiny.warnings());
            Ok::<_, E>(fit.network())
        };
        if fastest.form() == solver.form() {
            return Ok(attempt(solver.form(), replay)??);
        }
        // A method that fails on the sample is not worth a pass over all rows.
        let outcome = match attempt(fastest.form(), &|add| Ok(add(sample)?))? {
            Ok(_) => attempt(fastest.form(), replay)?,
            failure => failure,
        };
        match outcome {
            Err(error) if error != Error::Cancelled => {
                let mut network = attempt(solver.form(), replay)??;
                network
                    .report
                    .solver
                    .passed_over
                    .insert(0, diagnose::why_passed_over(&(fastest.name().into(), error)));
                Ok(network)
            }
            outcome => Ok(outcome?),
        }
    }
}

fn class_factors<E>(outline: &Network, replay: Replay<E>) -> Result<Vec<f64>, E> {
    let mut totals = vec![0.0; outline.classes().map_or(0, <[String]>::len)];
    replay(&mut |batch| {
        let (_, classes) = outline.encode_targets(batch)?;
        classes.iter().enumerate().for_each(|(row, &class)| totals[class] += batch.weight(row));
        Ok(())
    })?;
    Ok(balancing_factors(&totals))
}
