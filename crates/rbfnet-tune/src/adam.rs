//! Steps down a noisy gradient (Kingma and Ba, 2015).

/// The shares of their running means that the gradient and its square keep in a step.
const MOMENTUM: f64 = 0.8;
const MEMORY: f64 = 0.95;

/// Parameters that share a step length.
pub(crate) struct Adam {
    pub values: Vec<f64>,
    rate: f64,
    /// A gradient well below this moves its parameter by less than a whole step.
    floor: f64,
    moments: Vec<[f64; 2]>,
    steps: i32,
}

impl Adam {
    pub fn new(values: Vec<f64>, rate: f64, floor: f64) -> Self {
        Self { moments: vec![[0.0; 2]; values.len()], values, rate, floor, steps: 0 }
    }

    /// Takes this `share` of a whole step.
    pub fn step(&mut self, gradient: &[f64], share: f64) {
        self.steps += 1;
        let [first, second] = [MOMENTUM, MEMORY].map(|kept| 1.0 - kept.powi(self.steps));
        for ((value, [mean, square]), slope) in
            self.values.iter_mut().zip(&mut self.moments).zip(gradient)
        {
            *mean += (1.0 - MOMENTUM) * (slope - *mean);
            *square += (1.0 - MEMORY) * (slope * slope - *square);
            *value -=
                share * self.rate * (*mean / first) / ((*square / second).sqrt() + self.floor);
        }
    }
}
