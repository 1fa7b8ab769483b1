//! The first pass over the rows: their columns, all classes and categories, and a sample.

mod column;
mod draw;
mod finish;
mod ordinary;
mod source;
mod wild;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use column::SurveyedColumn;
use draw::{Pick, draw, key};
pub use finish::{Drawn, Encoding, Surveyed};
use rbfnet_core::{Error, Result};
use serde::{Deserialize, Serialize};
use source::Source;
pub use wild::{is_mark, ordinary_range};

use crate::schema::MAX_LABELS;
use crate::{Batches, Dataset, FEW_ROWS, SAMPLE_ROWS, Targets, for_each_checked};

/// The encoded sample takes at most this share of the memory, since searches copy it.
const MEMORY_SHARE: f64 = 1.0 / 8.0;
/// Targets are fitted in at most this many sets. Each takes a search and a factorization, and its components have
/// a column of weights for every target.
const MOST_SETS: usize = 64;

/// How large a sample to draw.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Sampling {
    /// The rows wanted, if that is more than [`SAMPLE_ROWS`]. `None` asks for every row, and fails
    /// if those do not fit in memory.
    pub rows: Option<usize>,
    /// The fit's limit, in bytes.
    pub memory: u64,
    pub seed: u64,
}

impl Sampling {
    /// The size of a sample whose rows have this many numbers.
    fn size(&self, columns: usize) -> usize {
        let room = MEMORY_SHARE * self.memory as f64 / (columns * size_of::<f64>()) as f64;
        let limited = |rows: usize| rows.max(SAMPLE_ROWS).min(room as usize).max(FEW_ROWS);
        self.rows.map_or(usize::MAX, limited)
    }
}

/// What is known of the rows so far. Surveys of consecutive rows merge into that of all.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Survey {
    sampling: Sampling,
    /// All rows, and those of positive weight.
    rows: usize,
    counted: usize,
    total_weight: f64,
    /// The features, then the targets. There are none before the first row.
    columns: Vec<SurveyedColumn>,
    features: usize,
    has_classes: bool,
    /// The position and the weight of each row drawn.
    positions: Vec<usize>,
    weights: Vec<f64>,
    /// A hash of each one's group, if the rows have groups.
    groups: Vec<u64>,
}

impl Survey {
    /// Surveys `batches`, which come after `first_row` rows that are surveyed elsewhere.
    pub fn of(batches: &dyn Batches, first_row: usize, sampling: Sampling) -> Result<Self> {
        let mut survey = Self::empty(sampling);
        let surveyed = for_each_checked(batches, |batch, before| {
            survey.merge(survey.of_batch(batch, first_row + before)?)
        });
        surveyed.map_err(|error| error.after_rows(first_row))?;
        survey.thin(survey.size());
        Ok(survey)
    }

    /// For another process of the same version. It is not a stored format.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("all lengths are known")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        postcard::from_bytes(bytes)
            .map_err(|_| Error::invalid("survey", "it is from another version of rbfnet"))
    }

    /// Those of the targets.
    pub fn target_names(&self) -> Vec<String> {
        self.columns[self.features..].iter().map(|column| column.name.clone()).collect()
    }

    /// If some rows lack a target, the sets of targets that have the same rows, each by their places. Of too
    /// many sets, some share the rows that all of them have.
    pub fn targets_by_rows(&self) -> Result<Option<Vec<Vec<usize>>>> {
        let targets = &self.columns[self.features..];
        if targets.iter().all(|target| target.gaps == 0) {
            return Ok(None);
        }
        if let Some(empty) = targets.iter().find(|target| target.extremes.is_none()) {
            return Err(Error::invalid("target", format!("{:?} has no values", empty.name)));
        }
        let mut order = Vec::from_iter(0..targets.len());
        order.sort_by_key(|&place| targets[place].gaps);
        let mut sets = Vec::from_iter(
            order.chunk_by(|&a, &b| targets[a].gaps == targets[b].gaps).map(Vec::from),
        );
        sets.sort();
        let mut sets =
            Vec::from_iter(sets.chunks(sets.len().div_ceil(MOST_SETS)).map(<[_]>::concat));
        sets.iter_mut().for_each(|set| set.sort_unstable());
        Ok(Some(sets))
    }

    fn empty(sampling: Sampling) -> Self {
        Self {
            sampling,
            rows: 0,
            counted: 0,
            total_weight: 0.0,
            columns: Vec::new(),
            features: 0,
            has_classes: false,
            positions: Vec::new(),
            weights: Vec::new(),
            groups: Vec::new(),
        }
    }

    /// Adds the rows that follow these.
    pub fn merge(&mut self, later: Self) -> Result<()> {
        if self.columns.is_empty() {
            *self = later;
        } else if !later.columns.is_empty() {
            if later.has_classes != self.has_classes {
                return Err(Error::invalid("targets", "only some batches have classes"));
            }
            Error::check_shape("columns", self.features, later.features)?;
            Error::check_shape("columns and targets", self.columns.len(), later.columns.len())?;
            let mut pairs = self.columns.iter_mut().zip(later.columns);
            pairs.try_for_each(|(column, later)| column.merge(later))?;
            self.rows += later.rows;
            self.counted += later.counted;
            self.total_weight += later.total_weight;
            self.positions.extend(later.positions);
            self.weights.extend(later.weights);
            self.groups.extend(later.groups);
            if !self.groups.is_empty() && self.groups.len() != self.positions.len() {
                return Err(Error::invalid("groups", "only some batches have them"));
            }
        }
        self.check_limits()?;
        if self.positions.len() / 2 >= self.size() {
            self.thin(self.size());
        }
        Ok(())
    }

    /// The survey of one more batch, with its columns in the order of this survey's.
    fn of_batch(&self, batch: &Dataset, first_row: usize) -> Result<Self> {
        let (known_features, known_targets) = self.columns.split_at(self.features);
        let features = Source::new(batch.features, known_features, false)?;
        let targets = match batch.targets {
            Targets::Numbers(targets) => Source::new(targets, known_targets, true)?,
            Targets::Classes(labels) => Source::Columns(vec![labels.as_text()]),
        };
        let has_classes = matches!(batch.targets, Targets::Classes(_));
        let mut survey = Self {
            rows: batch.rows(),
            counted: batch.counted_rows().count(),
            total_weight: batch.weights.map_or(batch.rows() as f64, |weights| weights.iter().sum()),
            columns: features.survey(batch, false),
            has_classes,
            ..Self::empty(self.sampling)
        };
        survey.features = survey.columns.len();
        survey.columns.extend(targets.survey(batch, has_classes));
        survey.check_limits()?;
        let extremes =
            survey.columns.iter_mut().flat_map(|column| column.extremes.iter_mut().flatten());
        extremes.for_each(|extreme| extreme.row += first_row);

        let rows = if survey.counted > survey.size() {
            let columns = [features.values(), targets.values()].concat();
            let key = |row| key(self.sampling.seed, first_row + row);
            let picks = draw(batch.counted_rows(), key, &columns, survey.size(), survey.strata());
            Vec::from_iter(picks.iter().map(|pick| pick.row))
        } else {
            batch.counted_rows().collect()
        };
        let drawn = features.select(&rows).into_iter().chain(targets.select(&rows));
        survey.columns.iter_mut().zip(drawn).for_each(|(column, drawn)| column.drawn = drawn);
        survey.positions = rows.iter().map(|row| first_row + row).collect();
        survey.weights = rows.iter().map(|&row| batch.weight(row)).collect();
        if let Some((labels, codes)) = batch.groups.map(|groups| groups.categories()) {
            let hasher = BuildHasherDefault::<DefaultHasher>::default();
            // A row with no label is a group of its own.
            let group = |&row: &usize| match &*labels[codes[row]] {
                "" => hasher.hash_one(first_row + row),
                label => hasher.hash_one(label),
            };
            survey.groups = rows.iter().map(group).collect();
        }
        Ok(survey)
    }

    fn check_limits(&self) -> Result<()> {
        if let Some(j) = self.columns.iter().position(|column| column.totals.len() > MAX_LABELS) {
            let (what, labels) =
                if j < self.features { ("column", "categories") } else { ("target", "classes") };
            let name = &self.columns[j].name;
            let reason = format!("{name:?} has more {labels} than the limit of {MAX_LABELS}");
            return Err(Error::invalid(what, reason));
        }
        if self.total_weight.is_infinite() {
            return Err(Error::Overflow { what: "the sum of the sample weights".into() });
        }
        self.reserve_all_rows(self.columns.len())
    }

    /// Fails if every row is wanted, and at this many columns they pass the memory limit.
    fn reserve_all_rows(&self, columns: usize) -> Result<()> {
        if self.sampling.rows.is_some() || self.counted <= FEW_ROWS {
            return Ok(());
        }
        let what = || format!("holding {} rows of {columns} columns", self.counted);
        Error::check_memory(what, self.counted as f64 * columns as f64, self.sampling.memory)
    }

    fn size(&self) -> usize {
        self.sampling.size(self.columns.len())
    }

    /// It only grows with the rows, so no stratum ever needs rows back that were dropped.
    fn strata(&self) -> usize {
        self.columns.iter().map(|column| column.totals.len().max(1)).sum()
    }

    /// Cuts the rows drawn to a sample of `size`, and returns those that stay.
    fn thin(&mut self, size: usize) -> Vec<Pick> {
        let held = 0..self.positions.len();
        if self.counted <= size {
            return held.map(|row| Pick { row, factor: 1.0 }).collect();
        }
        let columns = Vec::from_iter(self.columns.iter().map(|column| &column.drawn));
        let key = |row: usize| key(self.sampling.seed, self.positions[row]);
        let picks = draw(held.clone(), key, &columns, size, self.strata());
        if picks.len() < held.len() {
            let rows = Vec::from_iter(picks.iter().map(|pick| pick.row));
            self.columns.iter_mut().for_each(|column| column.drawn = column.drawn.select(&rows));
            self.positions = rows.iter().map(|&row| self.positions[row]).collect();
            self.weights = rows.iter().map(|&row| self.weights[row]).collect();
            self.groups = rows.iter().filter_map(|&row| self.groups.get(row).copied()).collect();
        }
        picks
    }
}
