//! The functions that a Gaussian is expanded in.

use rbfnet_core::{MatrixView, Scaling, vector};

/// Products, over the coordinates, of `h_n(z) = exp(-decay z²) H_n(z) / sqrt(2^n n!)`. `H_n` is the Hermite
/// polynomial of degree `n`, and `z` is the scaled coordinate.
#[derive(Debug, Clone, PartialEq)]
pub struct Series {
    /// It has no mixing.
    pub scaling: Scaling,
    pub decay: Vec<f64>,
    degrees: Vec<Vec<usize>>,
    /// The [`recurrence`](Self::recurrence) from each degree, up to the highest that a term has.
    steps: Vec<[f64; 2]>,
}

impl Series {
    /// Each of the `degrees` is one term's, in each coordinate.
    pub fn new(scaling: Scaling, decay: Vec<f64>, degrees: Vec<Vec<usize>>) -> Self {
        let highest = degrees.iter().flatten().copied().max().unwrap_or(0);
        Self { scaling, decay, degrees, steps: (0..=highest).map(Self::recurrence).collect() }
    }

    /// The factors `[a, b]` of `h_(n+1) = a z h_n - b h_(n-1)`.
    pub fn recurrence(n: usize) -> [f64; 2] {
        [2.0, n as f64].map(|numerator| (numerator / (n + 1) as f64).sqrt())
    }

    pub fn degrees(&self) -> &[Vec<usize>] {
        &self.degrees
    }

    /// The length of the `factors` that the other methods take as room.
    pub(crate) fn room(&self) -> usize {
        self.decay.len() * self.steps.len()
    }

    /// Fills `out` with the terms at one row of `x`.
    pub(crate) fn values(&self, x: MatrixView, row: usize, factors: &mut [f64], out: &mut [f64]) {
        self.fill_factors(x, row, factors);
        self.multiply(factors, out);
    }

    /// Fills `out` with the terms at one row of `x`, differentiated by one or two `coordinates`.
    pub(crate) fn derivatives(
        &self,
        x: MatrixView,
        row: usize,
        coordinates: &[usize],
        factors: &mut [f64],
        out: &mut [f64],
    ) {
        self.fill_factors(x, row, factors);
        let place = |j: usize| j * self.steps.len()..(j + 1) * self.steps.len();
        let twice = match *coordinates {
            [a, b] if a == b => Some((a, factors[place(a)].to_vec())),
            _ => None,
        };
        // The derivative of `h_n` is `sqrt(2n) h_(n-1) - 2 decay z h_n`.
        for &j in coordinates {
            let own = &mut factors[place(j)];
            let fall = 2.0 * self.decay[j] * self.scaled(x, row, j);
            for n in (0..own.len()).rev() {
                let rise = (2.0 * n as f64).sqrt() * own[n.saturating_sub(1)];
                own[n] = (rise - fall * own[n]) * self.scaling.factor[j];
            }
        }
        // The second time, the `z` in that formula has a derivative too.
        if let Some((j, values)) = twice {
            let fall = 2.0 * self.decay[j] * self.scaling.factor[j].powi(2);
            vector::add_scaled(&mut factors[place(j)], -fall, &values);
        }
        self.multiply(factors, out);
    }

    fn scaled(&self, x: MatrixView, row: usize, j: usize) -> f64 {
        (x.get(row, j) - self.scaling.offset[j]) * self.scaling.factor[j]
    }

    /// Fills `factors` with every `h_n` of the first coordinate, then of the second, and so on.
    fn fill_factors(&self, x: MatrixView, row: usize, factors: &mut [f64]) {
        for (j, own) in factors.chunks_exact_mut(self.steps.len()).enumerate() {
            let z = self.scaled(x, row, j);
            let (mut last, mut next) = (0.0, (-self.decay[j] * z * z).exp());
            for (factor, [a, b]) in own.iter_mut().zip(&self.steps) {
                *factor = next;
                (last, next) = (next, a * z * next - b * last);
            }
        }
    }

    fn multiply(&self, factors: &[f64], out: &mut [f64]) {
        for (out, degrees) in out.iter_mut().zip(&self.degrees) {
            let factor = |(j, &n): (usize, &usize)| factors[j * self.steps.len() + n];
            *out = degrees.iter().enumerate().map(factor).product();
        }
    }
}
