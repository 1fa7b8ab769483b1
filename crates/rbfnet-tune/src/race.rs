//! Candidates compete on ever more sites, each with a center on every site, and the losers drop out.
//!
//! Likelihood learns a candidate's scales and noise, once for each search of the study's split. Sites
//! that it has not learnt from then score it. Between heats, proposers enter variations of the leader.
//!
//! A few left-out sites are a noisy judge, and say little of gaps and of what lies beyond the rows. So where the
//! sites are few, the evidence ranks the entries, and left-out sites only overrule it when they are sure.

use rbfnet_core::{Matrix, Result};

use crate::candidate::Candidate;
use crate::cost::Cost;
use crate::limits::FEWEST_SITES;
use crate::parallel::map_at_once;
use crate::proposers::{HEATS, Heat, PILOT_SITES};
use crate::score::{Losses, simplest_of_the_best};
use crate::split::Method;
use crate::study::Study;
use crate::{learn, left_out};

/// The likeliest entry leads unless another is ahead on left-out sites by this many standard errors.
pub(crate) const OVERRULING_LEAD: f64 = 2.0;
/// An entry has no share in a blend if its evidence is below the leader's by this much, as a logarithm.
const IMPLAUSIBLE: f64 = 3.0;

/// One idea for a model.
#[derive(Clone)]
pub(crate) struct Entry {
    /// As each search of the split has learnt it.
    pub candidates: Vec<Candidate>,
    /// How many sites it last ran on.
    pub sites: usize,
    /// What it then predicted at the tested sites, under its transform.
    pub predicted: Option<Matrix>,
    /// Of single sites beside the others of their groups, where those were only found.
    within: Option<Losses>,
    /// Of the tested sites, or the mean of that and the loss `within` groups.
    losses: Losses,
    /// Minus the logarithm of its evidence, where the sites are few.
    doubt: Option<f64>,
}

impl Entry {
    pub fn new(candidates: Vec<Candidate>) -> Self {
        Self {
            candidates,
            sites: 0,
            predicted: None,
            within: None,
            losses: Losses::none(),
            doubt: None,
        }
    }

    /// The candidate that would go into the model.
    pub fn model(&self) -> &Candidate {
        &self.candidates[self.candidates.len() - 1]
    }

    pub fn loss(&self) -> f64 {
        self.losses.log
    }
}

/// The entries that may have a share in the model, the simplest first. All have the same transform.
pub(crate) fn run(study: &Study) -> Result<Vec<Entry>> {
    let entry = |start: Candidate| vec![Entry::new(vec![start; study.split.withheld.len()])];
    if !study.choices.needs_race() {
        return Ok(entry(study.start.clone()));
    }
    let mut field = entry(study.start.as_process());
    for heat in HEATS {
        let most = heat.sites.min(study.sites.len());
        if most > field[0].sites {
            field = survivors(field, heat.survivors);
        }
        let sites = enter(study, heat, most, &mut field);
        field = compete(study, field, sites)?;
    }

    // Components are added before the transform is undone. And a blend is chosen on the tested sites,
    // which must not undo a choice that rests on the evidence, or on the loss within groups.
    if field[0].doubt.is_some() {
        field.sort_by(|a, b| a.doubt.unwrap_or(f64::MAX).total_cmp(&b.doubt.unwrap_or(f64::MAX)));
    }
    let leader = field[leader(&field)].clone();
    if leader.predicted.is_none() {
        return Ok(vec![leader]);
    }
    field.retain(|entry| {
        let behind = leader.within.as_ref().zip(entry.within.as_ref()).map(|(a, b)| a.lead_over(b));
        entry.model().transform == leader.model().transform
            && entry.predicted.is_some()
            && entry
                .doubt
                .zip(leader.doubt)
                .is_none_or(|(own, best)| (0.0..IMPLAUSIBLE).contains(&(own - best)))
            && behind.is_none_or(|lead| lead <= 1.0)
    });
    Ok(field)
}

fn leader(field: &[Entry]) -> usize {
    let mut ranked =
        Vec::from_iter(field.iter().enumerate().filter_map(|(place, it)| Some((place, it.doubt?))));
    ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
    let stands = |&place: &usize| {
        ranked.iter().all(|&(other, _)| {
            field[other].losses.lead_over(&field[place].losses) <= OVERRULING_LEAD
        })
    };
    let likeliest = ranked
        .iter()
        .map(|&(place, _)| place)
        .filter(|&it| field[it].loss().is_finite())
        .find(stands);
    let others =
        (0..field.len()).filter(|&place| field[place].doubt.is_none() || likeliest.is_none());
    let rivals = Vec::from_iter(likeliest.into_iter().chain(others));
    rivals[simplest_of_the_best(rivals.iter().map(|&place| &field[place].losses))]
}

/// The `count` best entries and the leader, in their order. The first entry stays too, since what pays on
/// few sites may be needless on many, unless it has fallen far behind on more than a pilot.
fn survivors(field: Vec<Entry>, count: usize) -> Vec<Entry> {
    let mut kept = Vec::from_iter(0..field.len());
    kept.sort_by(|&a, &b| field[a].loss().total_cmp(&field[b].loss()));
    kept.truncate(count);
    let leader = leader(&field);
    let is_hopeless = field[0].sites > PILOT_SITES
        && field[leader].losses.lead_over(&field[0].losses) > OVERRULING_LEAD;
    kept.extend([leader].into_iter().chain((!is_hopeless).then_some(0)));
    field.into_iter().enumerate().filter(|(place, _)| kept.contains(place)).map(|it| it.1).collect()
}

/// Adds the proposals of a `heat` that the limits allow, and pays for it. Returns its sites, at `most`.
fn enter(study: &Study, heat: &Heat, most: usize, field: &mut Vec<Entry>) -> usize {
    let leader = field[leader(field)].clone();
    let cost = |field: &[Entry], sites: usize| {
        let due = field.iter().filter(|entry| entry.sites < sites);
        due.fold(Cost::NONE, |cost, entry| cost.then(cost_of(study, entry, sites)))
    };
    let fewest = leader.sites.max(FEWEST_SITES).min(most);
    for proposal in heat.proposers.iter().flat_map(|propose| propose(study, leader.model())) {
        let entry = Entry::new(leader.candidates.iter().map(|it| (proposal.change)(it)).collect());
        if proposal.is_named {
            *field = vec![entry];
            continue;
        }
        field.push(entry);
        if !study.limits.allows(cost(field, fewest)) {
            field.pop();
        }
    }
    study.limits.take(fewest, most, |sites| cost(field, sites))
}

fn cost_of(study: &Study, entry: &Entry, sites: usize) -> Cost {
    let learning = learn::cost(study, entry.model(), sites);
    let testing = match study.split.method {
        _ if study.groups.is_some() => study.dimensions.square_fit(sites),
        Method::Holdout => study.dimensions.square_fit(sites),
        _ => study.dimensions.square_inverse(sites),
    };
    learning.then(testing).times(entry.candidates.len())
}

/// Runs on this many `sites` each entry that has not yet.
fn compete(study: &Study, mut field: Vec<Entry>, sites: usize) -> Result<Vec<Entry>> {
    let searches = study.split.withheld.len();
    let due = Vec::from_iter((0..field.len()).filter(|&entry| field[entry].sites < sites));
    let tasks =
        Vec::from_iter((0..due.len()).flat_map(|it| (0..searches).map(move |search| (it, search))));
    let at_once =
        due.iter().map(|&it| study.limits.at_once(cost_of(study, &field[it], sites))).min();
    let learnt = map_at_once(&tasks, at_once.unwrap_or(1), |&(entry, search)| {
        learn::learn(study, &field[due[entry]].candidates[search], &study.training(search), sites)
    })?;
    let outcomes = map_at_once(&tasks, at_once.unwrap_or(1), |&(entry, search)| {
        let own = &learnt[entry * searches..][..searches];
        let candidate = learn::reconsider(study, &own[search], &own[searches - 1])?;
        let predicted = match !study.split.tested_by(search).is_empty() {
            true => left_out::predict_tested(study, &candidate, search, sites)?,
            false => None,
        };
        Ok((candidate, predicted))
    })?;

    let tested = study.tested();
    for (&place, outcomes) in due.iter().zip(outcomes.chunks(searches)) {
        let (candidates, mut parts): (Vec<_>, Vec<_>) = outcomes.iter().cloned().unzip();
        parts.truncate(searches - usize::from(study.split.method == Method::Nested));
        let mut entry = Entry { sites, predicted: stacked(parts), ..Entry::new(candidates) };
        if let Some(predicted) = &entry.predicted {
            entry.losses = study.score.losses(&tested, predicted, entry.model().transform);
        }
        entry.doubt = learn::doubt(study, entry.model())?;
        if study.has_found_groups() {
            let within = left_out::losses_within_groups(study, entry.model(), sites)?;
            entry.losses = entry.losses.averaged_with(&within);
            entry.within = Some(within);
        }
        field[place] = entry;
    }
    Ok(field)
}

/// The predictions of all folds, if each has them.
pub(crate) fn stacked(parts: Vec<Option<Matrix>>) -> Option<Matrix> {
    parts.into_iter().reduce(|above, below| Some(above?.stacked(&below?)))?
}
