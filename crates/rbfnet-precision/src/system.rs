//! A problem as the scaled system that the methods solve, as `rbfnet-solvers` makes it in `f64`.

use rbfnet_core::{Result, Sites, vector};
use rbfnet_kernels::{Extended, Real};

use crate::dense::Dense;
use crate::summary::{Penalty, Summary, Tail, rows_of};
use crate::{Design, Equations, Problem};

/// The `x` that minimizes `|matrix x - right|` gives the weights `to_weights x + offset`.
pub(crate) struct System<T> {
    pub matrix: Dense<T>,
    pub right: Dense<T>,
    /// The two sides of the normal equations, summed from the rows themselves.
    normal: Option<[Dense<T>; 2]>,
    to_weights: Dense<T>,
    offset: Dense<T>,
    pub from_weights: Dense<T>,
    /// The length of each target in the units of `right`, with the part that the tail takes.
    pub target_lengths: Vec<f64>,
    /// The number of directions that a side condition fixes.
    pub fixed: usize,
    pub is_square: bool,
    pub is_definite: bool,
}

impl<T: Real> System<T> {
    /// Of the problem with all its equations times `factor`.
    pub fn new(problem: &Problem, factor: T, with_normal: bool) -> Result<Self> {
        let system = match &problem.equations {
            Equations::Square { sites, nuggets, is_definite } => Self {
                is_definite: *is_definite,
                ..Self::square(problem.design, sites, nuggets, factor)
            },
            Equations::LeastSquares { ridge, is_kernel_penalty, side_condition } => {
                let penalty = match problem.design {
                    Design::Basis(basis) if *is_kernel_penalty && *ridge > 0.0 => {
                        Penalty::kernel(basis, side_condition.as_ref())?
                    }
                    Design::Basis(basis) => Penalty::weights(basis.centers().rows()),
                    Design::Linear(columns) => Penalty::weights(columns),
                };
                let mut summary = Summary::of(problem, factor, with_normal)?;
                summary.penalize(&penalty, T::rounded(*ridge).sqrt() * factor)?;
                Self::least_squares(problem.design, &summary, &penalty.free)
            }
        };
        system.matrix.check_finite("the system of equations")?;
        system.right.check_finite("the system of equations").map(|()| system)
    }

    /// The two sides of the normal equations, or of a square system itself.
    pub fn symmetric(&self) -> (&Dense<T>, &Dense<T>) {
        match &self.normal {
            Some([matrix, right]) => (matrix, right),
            None => (&self.matrix, &self.right),
        }
    }

    /// Those of each target.
    pub fn weights(&self, solution: &Dense<T>) -> Result<Vec<Vec<Extended>>> {
        let weights = self.offset.clone().plus_product(&self.to_weights, solution);
        weights.check_finite("the weights").map(|()| weights.widened())
    }

    /// The columns of `free` span the penalized weights that the side condition allows.
    fn least_squares(design: Design, summary: &Summary<T>, free: &Dense<T>) -> Self {
        let unknowns = design.columns();
        let targets = unknowns..summary.rows.width();
        let fixed = free.rows - free.width();
        let directions = Dense::from_fn(unknowns, unknowns - fixed, |i, j| {
            let is_penalized = i < free.rows && j < free.width();
            if is_penalized { free[(i, j)] } else { T::rounded(f64::from(i == j + fixed)) }
        });

        // Kernel columns share one scale, and each other column gets length 1.
        let columns = summary.rows.column_range(0..unknowns);
        let mut scales = columns.times(&directions).lengths();
        if let Design::Basis(_) = design {
            let before = vector::max_abs(&columns.lengths()[..free.rows]);
            let shared = vector::max_abs(&scales[..free.width()]).max(before);
            scales[..free.width()].fill(shared);
        }
        let scale = |j: usize| T::rounded(if scales[j].is_normal() { scales[j] } else { 1.0 });
        let to_weights =
            Dense::from_fn(unknowns, scales.len(), |i, j| directions[(i, j)] / scale(j));
        let normal = summary.gram.as_ref().map(|gram| {
            let rows = gram.column_range(0..unknowns).times(&to_weights).transposed();
            [rows.column_range(0..unknowns).times(&to_weights), rows.column_range(targets.clone())]
        });
        Self {
            matrix: columns.times(&to_weights),
            offset: Dense::zeros(unknowns, targets.len()),
            target_lengths: summary.rows.column_range(targets.clone()).lengths(),
            right: summary.rows.column_range(targets),
            normal,
            from_weights: Dense::from_fn(scales.len(), unknowns, |j, i| {
                directions[(i, j)] * scale(j)
            }),
            to_weights,
            fixed,
            is_square: false,
            is_definite: true,
        }
    }

    /// `(K + N) w + P c = y` with `P'w = 0`. With a diagonal `D` that evens out the nuggets, and
    /// `w = D Z x` for a basis `Z` of the null space of `(D P)'`, that is `Z'D (K + N) D Z x = Z'D y`.
    fn square(design: Design, sites: &Sites, nuggets: &[f64], factor: T) -> Self {
        let count = sites.len();
        let unknowns = design.columns();
        let rows = rows_of(design, sites.points.view(), sites.targets.view(), |_| factor);
        let targets = rows.column_range(unknowns..rows.width());
        let mut kernel = rows.column_range(0..count);
        let size =
            kernel.columns.iter().flatten().map(|entry| entry.to_f64().abs()).fold(0.0, f64::max);
        let size = if size > 0.0 { size } else { 1.0 };
        let mut balance = Vec::new();
        for (site, &nugget) in nuggets.iter().enumerate() {
            kernel[(site, site)] = kernel[(site, site)] + T::rounded(nugget) * factor;
            balance.push(T::rounded((size + nugget * factor.to_f64()).sqrt().recip()));
        }
        let balanced =
            |rows: &Dense<T>| Dense::from_fn(count, rows.width(), |i, j| balance[i] * rows[(i, j)]);

        let Tail { qr, rank, null_space } =
            Tail::new(balanced(&rows.column_range(count..unknowns)));
        let directions = balanced(&null_space);
        let fitted = kernel.times(&directions);
        // The tail takes what the kernels leave of the targets.
        let coefficients = |rows: &Dense<T>| qr.solve(balanced(rows), rank);
        let taken = coefficients(&fitted);
        let from_weights = Dense::from_fn(count - rank, unknowns, |j, i| {
            if i < count { null_space[(i, j)] / balance[i] } else { T::rounded(0.0) }
        });
        Self {
            matrix: fitted.transposed().times(&directions),
            right: directions.transposed().times(&targets),
            target_lengths: balanced(&targets).lengths(),
            normal: None,
            to_weights: directions
                .stacked(&Dense::from_fn(taken.rows, taken.width(), |i, j| -taken[(i, j)])),
            offset: Dense::zeros(count, targets.width()).stacked(&coefficients(&targets)),
            from_weights,
            fixed: rank,
            is_square: true,
            is_definite: true,
        }
    }
}
