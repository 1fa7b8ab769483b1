//! Some encoded rows, and what a fit makes of them.

use rbfnet_core::{Error, Matrix, Result, Sites};

use crate::schema::Encoded;
use crate::{Embedding, Transform};

/// Encoded rows of positive weight.
#[derive(Debug)]
pub struct Block<'a> {
    pub features: Encoded<'a>,
    pub targets: Encoded<'a>,
    /// `None` if all are 1.
    pub weights: Option<Vec<f64>>,
    /// Where each row stands among all, counted from 0.
    pub positions: Vec<usize>,
}

impl Block<'_> {
    pub fn rows(&self) -> usize {
        self.features.view().rows()
    }

    /// The same rows in the coordinates of an `embedding`. What stays the same is borrowed.
    pub fn embedded(&self, embedding: &Embedding) -> Block<'_> {
        Block {
            features: embedding.apply(self.features.view()),
            targets: Encoded::Borrowed(self.targets.view()),
            weights: self.weights.clone(),
            positions: self.positions.clone(),
        }
    }

    /// Fails on a target that the `transform` cannot take.
    pub fn targets_under(&self, transform: Transform) -> Result<Encoded<'_>> {
        if transform == Transform::None {
            return Ok(Encoded::Borrowed(self.targets.view()));
        }
        let mut targets = self.targets.view().to_matrix();
        for (place, &row) in self.positions.iter().enumerate() {
            for (column, target) in targets.row_mut(place).iter_mut().enumerate() {
                if *target <= 0.0 {
                    return Err(Error::NotPositive { row, column, value: *target });
                }
                *target = transform.apply(*target);
            }
        }
        Ok(Encoded::Owned(targets))
    }

    pub fn transform(&mut self, transform: Transform) -> Result<()> {
        if transform != Transform::None {
            self.targets = Encoded::Owned(self.targets_under(transform)?.into_matrix());
        }
        Ok(())
    }

    /// Some `sites` of these rows, with the targets and the weights that the rows have now.
    pub fn regroup(&self, sites: &Sites) -> Sites {
        let (targets, weights) = (self.targets.view(), self.weights.as_deref());
        let grouped = Sites::from_groups(targets, targets, weights, sites.members.clone());
        Sites { points: sites.points.clone(), ..grouped }
    }

    /// The same with the targets under a `transform`.
    pub fn regroup_as(&self, sites: &Sites, transform: Transform) -> Result<Sites> {
        if transform == Transform::None {
            return Ok(self.regroup(sites));
        }
        let rows = sites.members.concat();
        let mut own = Block {
            features: Encoded::Owned(Matrix::default()),
            targets: Encoded::Owned(self.targets.view().select_rows(&rows)),
            weights: self.weights.as_ref().map(|all| rows.iter().map(|&row| all[row]).collect()),
            positions: rows.iter().map(|&row| self.positions[row]).collect(),
        };
        own.transform(transform)?;
        let mut places = 0..;
        let groups = sites.members.iter().map(|rows| places.by_ref().take(rows.len()).collect());
        let (targets, weights) = (own.targets.view(), own.weights.as_deref());
        let grouped = Sites::from_groups(targets, targets, weights, groups.collect());
        Ok(Sites { points: sites.points.clone(), members: sites.members.clone(), ..grouped })
    }

    pub(crate) fn stacked(above: Option<Block<'static>>, below: Block) -> Block<'static> {
        let Some(above) = above else {
            let features = Encoded::Owned(below.features.into_matrix());
            let targets = Encoded::Owned(below.targets.into_matrix());
            return Block { features, targets, weights: below.weights, positions: below.positions };
        };
        let is_weighted = above.weights.is_some() || below.weights.is_some();
        let rows = [above.rows(), below.rows()];
        let weights = is_weighted.then(|| {
            let mut weights = above.weights.unwrap_or_else(|| vec![1.0; rows[0]]);
            weights.extend(below.weights.unwrap_or_else(|| vec![1.0; rows[1]]));
            weights
        });
        let stack = |above: Encoded, below: Encoded| {
            Encoded::Owned(above.into_matrix().stacked(&below.into_matrix()))
        };
        Block {
            features: stack(above.features, below.features),
            targets: stack(above.targets, below.targets),
            weights,
            positions: [above.positions, below.positions].concat(),
        }
    }
}
