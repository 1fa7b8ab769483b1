//! The one search of a fit: a study, a race of candidates, centers for the survivors, and a blend.

use rbfnet_core::{Matrix, Result};
use rbfnet_data::schema::Schema;
use rbfnet_data::{Sample, Transform};
use rbfnet_solvers::{Algebra, Solver};

use crate::blend::Blend;
use crate::centers::{Placed, Placement, Placer};
use crate::limits::Limits;
use crate::parallel::map_at_once;
use crate::race::{self, Entry};
use crate::split::Method;
use crate::study::{Arrival, Study};
use crate::validation::Validation;
use crate::{Choices, Guard};

/// A component beside the largest may cost this many seconds of the budget. That is enough for a
/// center on every site of the race, and keeps a blend of a large table about as quick as one network.
const FOLLOWER_SECONDS: f64 = 2.0;

/// What a search chose.
#[doc(hidden)]
pub struct Findings {
    pub guard: Option<Guard>,
    pub transform: Transform,
    /// Each with its share, the largest first.
    pub components: Vec<(Placed, f64)>,
    /// How to measure the final model, if an error is wanted.
    pub validation: Option<Validation>,
}

impl Findings {
    /// Whether some component is to have a center on every row, also beyond the sample.
    pub fn wants_all_rows(&self) -> bool {
        self.components
            .iter()
            .any(|(placed, _)| matches!(placed.placement, Placement::OnAllRows(_)))
    }
}

/// A candidate that has its centers.
struct Finalist {
    placed: Placed,
    /// What it predicts at the study's tested sites without them, if that is known.
    predicted: Option<Matrix>,
}

/// Chooses whatever `choices` leave open, around what they fix and for this `solver`.
#[doc(hidden)]
pub fn search(
    choices: &Choices,
    schema: &Schema,
    sample: &Sample,
    arrival: Arrival,
    solver: &dyn Solver,
    algebra: &Algebra,
) -> Result<Findings> {
    let study = Study::new(choices, schema, sample, arrival, solver, algebra)?;
    let survivors = race::run(&study)?;
    let finalists = give_centers(&study, survivors)?;

    let transform = finalists[0].placed.candidate.transform;
    let predictions = Vec::from_iter(finalists.iter().map_while(|it| it.predicted.as_ref()));
    let blend = Blend::new(&study, transform, predictions);
    let shares = blend.shares();
    let measured = study.is_measured_ahead().then(|| blend.cross_validated(&shares)).flatten();

    let parts = finalists.into_iter().map(|finalist| finalist.placed).zip(shares);
    let mut components = Vec::from_iter(parts.filter(|&(_, share)| share > 0.0));
    components.sort_by(|a, b| b.1.total_cmp(&a.1));
    let validation = Validation::new(&study, &components, measured)?;
    Ok(Findings { guard: study.guard, transform, components, validation })
}

/// Gives centers to those of the `survivors` that may have a share in the model. They stay in their
/// order, which is the simplest first.
fn give_centers(study: &Study, survivors: Vec<Entry>) -> Result<Vec<Finalist>> {
    if study.race_is_final(survivors[0].sites) {
        let finalist = |entry: Entry| {
            let placed = Placer::new(study, &entry, study.split.last(), &study.limits)?.run()?;
            Ok(Finalist { placed, predicted: entry.predicted })
        };
        return survivors.into_iter().map(finalist).collect();
    }

    let predictions = Vec::from_iter(survivors.iter().map_while(|it| it.predicted.as_ref()));
    let shares = Blend::new(study, survivors[0].model().transform, predictions).shares();
    let mut ranked = Vec::from_iter((0..shares.len()).filter(|&place| shares[place] > 0.0));
    let loss = |place: usize| survivors[place].loss();
    ranked.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]).then(loss(a).total_cmp(&loss(b))));

    let is_compared = ranked.len() > 1;
    let leader = finalist(study, &survivors[ranked[0]], &study.limits, is_compared)?;
    let may_blend = leader.predicted.is_some();
    let mut finalists = vec![(ranked[0], leader)];
    for &place in ranked[1..].iter().filter(|_| may_blend) {
        let limits = study.limits.portion(FOLLOWER_SECONDS, ranked.len());
        let follower = finalist(study, &survivors[place], &limits, true)?;
        finalists.extend(follower.predicted.is_some().then_some((place, follower)));
    }
    finalists.sort_by_key(|&(place, _)| place);
    Ok(finalists.into_iter().map(|(_, finalist)| finalist).collect())
}

/// Places the centers of one survivor. Where its predictions are needed, the folds place theirs too.
fn finalist(study: &Study, entry: &Entry, limits: &Limits, is_compared: bool) -> Result<Finalist> {
    let split = &study.split;
    if split.method != Method::Nested {
        let placer = Placer::new(study, entry, split.last(), limits)?;
        let placed = placer.run()?;
        let is_needed = is_compared || (study.is_measured_ahead() && split.tested > 0);
        let predicted = if is_needed { placer.predict(&placed)? } else { None };
        return Ok(Finalist { placed, predicted });
    }

    let folds = Vec::from_iter(0..split.last());
    let for_folds = limits.for_folds(folds.len());
    let placer = Placer::new(study, entry, split.last(), limits)?;
    let placed = placer.run()?;
    study.monitor.report("measuring the error", 0, 1)?;
    let parts = map_at_once(&folds, placer.searches_at_once(), |&fold| {
        let limits = for_folds.clone();
        let placer = Placer::new(study, entry, fold, &limits)?;
        // Options that suit all rows may not suit a part of them. Then there is no estimate.
        let predicted = placer.run().and_then(|placed| placer.predict(&placed));
        study.monitor.check().map(|()| predicted.ok().flatten())
    })?;
    Ok(Finalist { placed, predicted: race::stacked(parts) })
}
