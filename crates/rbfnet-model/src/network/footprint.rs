//! Where the training rows of a map lie. A model keeps that, unless its centers are those rows.

use std::collections::HashSet;

use rbfnet_core::{Matrix, Result};
use rbfnet_data::{Batches, Part, for_each_slice, schema};

use super::{Footprint, Network};

/// Of more places than this, one in each cell of a grid is kept.
const MOST_PLACES: usize = 8192;
/// The first grid has this many cells along a side. It is halved until few enough of them hold a row.
const FINEST: f64 = (1 << 24) as f64;

impl Network {
    /// The training rows in the model's [`columns`](Self::columns), if it knows them: because it has a center on
    /// each, or keeps its [`runs`](Self::runs), or has no features but a map's coordinates. Of very many, the last
    /// kind knows an even selection.
    pub fn sites(&self) -> Option<Matrix> {
        self.footprint_in(&Vec::from_iter(0..self.ranges.len())).map(|it| it.places)
    }

    /// Those of the training rows of a map, if it knows them.
    #[doc(hidden)]
    pub fn eastings(&self) -> Option<Vec<f64>> {
        Some(self.footprint_in(&[self.ground()?.east])?.places.into_vec())
    }

    pub(super) fn footprint_in(&self, columns: &[usize]) -> Option<Footprint> {
        let select = |all: &Matrix, places: &[usize]| {
            Matrix::from_fn(all.rows(), places.len(), |i, j| all[(i, places[j])])
        };
        let exact = |places| Footprint { columns: columns.into(), places, cell: 0.0 };
        let of_runs = self.runs.as_ref().map(|runs| {
            let has_target = |&row: &usize| runs.targets.row(row).iter().any(|it| !it.is_nan());
            select(
                &runs
                    .features
                    .select_rows(&Vec::from_iter((0..runs.targets.rows()).filter(has_target))),
                columns,
            )
        });
        let of_centers = || {
            let on_all_rows =
                self.components.iter().filter(|it| it.centers().rows() >= self.report.rows);
            on_all_rows.into_iter().find_map(|it| {
                let places: Option<Vec<_>> =
                    columns.iter().map(|&j| it.embedding.place_of(&Part::Column(j))).collect();
                Some(select(it.centers(), &places?))
            })
        };
        let kept = || {
            let kept = self.footprint.as_ref()?;
            let places: Vec<_> = columns
                .iter()
                .map(|j| kept.columns.iter().position(|it| it == j))
                .collect::<Option<_>>()?;
            Some(Footprint { cell: kept.cell, ..exact(select(&kept.places, &places)) })
        };
        of_runs.or_else(of_centers).map(exact).or_else(kept).filter(|it| it.places.rows() > 0)
    }

    /// That of the `batches` that it was fitted to, if it is a map that does not know them yet.
    pub(crate) fn read_footprint(&self, batches: &dyn Batches) -> Result<Option<Footprint>> {
        let axes = self.ground().map(|it| it.axes()).unwrap_or_default();
        let columns = Vec::from_iter(axes.iter().map(|&(column, _)| column));
        if columns.is_empty() || self.footprint_in(&columns).is_some() {
            return Ok(None);
        }
        let longest = columns
            .iter()
            .map(|&j| self.ranges[j][1] - self.ranges[j][0])
            .fold(f64::MIN_POSITIVE, f64::max);
        let mut grid = Grid { cell: longest / FINEST, places: Vec::new(), taken: HashSet::new() };
        batches.for_each_batch(&mut |batch| {
            let mut rows = 0..;
            for_each_slice(batch.features, self.encoded_rows(batch.features), |slice| {
                let encoded = schema::encode(&self.features, slice)?;
                let encoded = encoded.view();
                for (own, _) in
                    (0..encoded.rows()).zip(&mut rows).filter(|&(_, row)| batch.weight(row) > 0.0)
                {
                    grid.add(std::array::from_fn(|j| {
                        columns.get(j).map_or(0.0, |&j| encoded.get(own, j))
                    }));
                }
                Ok(())
            })
        })?;
        let places = Matrix::from_fn(grid.places.len(), columns.len(), |i, j| grid.places[i][j]);
        Ok(Some(Footprint { cell: grid.cell, columns, places }))
    }
}

/// The first place in each cell.
struct Grid {
    cell: f64,
    places: Vec<[f64; 3]>,
    taken: HashSet<[i64; 3]>,
}

impl Grid {
    fn add(&mut self, place: [f64; 3]) {
        let key = |place: &[f64; 3], cell: f64| place.map(|it| (it / cell).floor() as i64);
        self.places.extend(self.taken.insert(key(&place, self.cell)).then_some(place));
        while self.places.len() > MOST_PLACES {
            self.cell *= 2.0;
            self.taken.clear();
            self.places.retain(|place| self.taken.insert(key(place, self.cell)));
        }
    }
}
