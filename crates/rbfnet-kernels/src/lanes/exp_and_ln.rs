//! `exp` and `ln` of a SIMD vector, by series. As in the parent module, every method must be inlined.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use pulp::Simd;

use super::{Lanes, map_lanes};

/// Replaces each `x` with `e^x` by SIMD, to a few units of roundoff: for [`Kernel::values`](crate::Kernel::values).
///
/// It gives 0 from -708 down, and stays at `e^709` above 709. The result for NaN is unspecified.
pub fn exp_in_place(values: &mut [f64]) {
    map_lanes!(values, |x| x.exp());
}

/// Replaces each finite `x >= 0` with `ln x` by SIMD, to a few units of roundoff.
///
/// Anything below [`f64::MIN_POSITIVE`] counts as that, so `x ln x` is 0 at 0. The results for
/// infinity and NaN are unspecified.
pub fn ln_in_place(values: &mut [f64]) {
    map_lanes!(values, |x| x.ln());
}

/// Bits in the fraction of an `f64`.
const FRACTION_BITS: u32 = 52;
const EXPONENT_BIAS: f64 = 1023.0;
/// `2^52`. From here to twice that, floats are whole numbers whose low bits are the number itself.
const WHOLE: f64 = (1_u64 << FRACTION_BITS) as f64;
/// `ln 2` cut to 32 bits, so that its product with any exponent is exact.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !((1 << 21) - 1));
/// The rest of `ln 2`, including the part that `LN_2` itself rounds away.
const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.3190468138462996e-17;
/// Between these, `exp` is a normal number.
const EXP_RANGE: (f64, f64) = (-708.0, 709.0);

/// A polynomial within 4e-18 of `exp r` for `|r| <= ln 2 / 2`: the series up to `r^13 / 13!`, less the
/// multiples of the Chebyshev polynomials on that interval that cancel its last two terms.
const EXP_SERIES: [f64; 12] = {
    const TERMS: usize = 14;
    // Monic: `T(n + 1) = r T(n) - (a / 2)² T(n - 1)` on `[-a, a]`, from `T(0) = 2` and `T(1) = r`.
    let (mut series, mut chebyshev) = ([1.0; TERMS], [[0.0; TERMS]; TERMS]);
    (chebyshev[0][0], chebyshev[1][1]) = (2.0, 1.0);
    let mut n = 2;
    while n < TERMS {
        series[n] = series[n - 1] / n as f64;
        let mut k = 0;
        while k <= n {
            let raised = if k > 0 { chebyshev[n - 1][k - 1] } else { 0.0 };
            chebyshev[n][k] = raised - LN_2 * LN_2 / 16.0 * chebyshev[n - 2][k];
            k += 1;
        }
        n += 1;
    }
    let (mut terms, mut k) = ([0.0; 12], 0);
    while k < terms.len() {
        terms[k] = series[k] - series[12] * chebyshev[12][k] - series[13] * chebyshev[13][k];
        k += 1;
    }
    terms
};

/// `2 / (2k + 1)`, the series of `2 atanh(f) / f` in `f²`. For `|f| < 0.172` the first term left
/// out is below 3e-17 of the sum.
const ATANH_SERIES: [f64; 10] = {
    let (mut terms, mut k) = ([0.0; 10], 0);
    while k < terms.len() {
        terms[k] = 2.0 / (2 * k + 1) as f64;
        k += 1;
    }
    terms
};

impl<S: Simd, const N: usize> Lanes<S, N> {
    /// `e^x = 2^n e^r`, with `x = n ln 2 + r`. Zero below -708; stays at `e^709` above 709.
    #[inline(always)]
    pub fn exp(self) -> Self {
        let x = self.min(EXP_RANGE.1);
        // The sum rounds to a whole number and leaves `n + bias` in its low bits.
        let shifted = x.mul_add(x.splat(LOG2_E), x.splat(WHOLE + EXPONENT_BIAS));
        let n = shifted - (WHOLE + EXPONENT_BIAS);
        let r = n.mul_add(x.splat(-LN_2_LOW), n.mul_add(x.splat(-LN_2_HIGH), x));
        let two_to_the_n = shifted.map_bits(|bits| bits << FRACTION_BITS);
        (r.polynomial(&EXP_SERIES) * two_to_the_n).where_above(self, EXP_RANGE.0)
    }

    /// As [`exp`](Self::exp), but infinite from 709 on, and NaN for NaN.
    #[inline(always)]
    pub fn exp_of_any(self) -> Self {
        self.if_less(self.splat(EXP_RANGE.1), self.exp(), self * f64::INFINITY)
    }

    /// As [`ln`](Self::ln), but minus infinity at 0, NaN below, and infinite at infinity.
    #[inline(always)]
    pub fn ln_of_any(self) -> Self {
        let zero = self.splat(0.0);
        let unbounded = self.if_less(zero, self.splat(f64::NAN), self.splat(f64::NEG_INFINITY));
        let finite = zero.if_less(self, self.ln(), unbounded);
        self.if_less(self.splat(f64::INFINITY), finite, self)
    }

    /// `ln x = n ln 2 + 2 atanh((m - 1) / (m + 1))`, with `x = 2^n m` and `m` within a factor of
    /// `sqrt 2` of 1. Zero counts as the least normal number, so `x ln x` is 0 there.
    #[inline(always)]
    pub fn ln(self) -> Self {
        const LEAST_M: u64 = FRAC_1_SQRT_2.to_bits();
        const FRACTION: u64 = (1 << FRACTION_BITS) - 1;
        // This addition carries into the exponent exactly when the fraction passes `sqrt 2`.
        let moved = self.max(f64::MIN_POSITIVE).map_bits(|bits| bits + (1_f64.to_bits() - LEAST_M));
        let m = moved.map_bits(|bits| (bits & FRACTION) + LEAST_M);
        let biased = moved.map_bits(|bits| (bits >> FRACTION_BITS) | WHOLE.to_bits());
        let n = biased - (WHOLE + EXPONENT_BIAS);
        let f = (m - 1.0) / (m + 1.0);
        let small = f.mul_add((f * f).polynomial(&ATANH_SERIES), n * LN_2_LOW);
        n.mul_add(n.splat(LN_2_HIGH), small)
    }

    /// Horner's rule in `x²` on the even and the odd terms, two chains that run side by side.
    #[inline(always)]
    fn polynomial<const TERMS: usize>(self, coefficients: &[f64; TERMS]) -> Self {
        let square = self * self;
        let mut even = self.splat(coefficients[TERMS - 2]);
        let mut odd = self.splat(coefficients[TERMS - 1]);
        for pair in (1..TERMS / 2 - 1).rev() {
            even = even.mul_add(square, self.splat(coefficients[2 * pair]));
            odd = odd.mul_add(square, self.splat(coefficients[2 * pair + 1]));
        }
        // The two largest terms come last, so that they are rounded least.
        let higher = odd.mul_add(self, even).mul_add(self, self.splat(coefficients[1]));
        higher.mul_add(self, self.splat(coefficients[0]))
    }

    /// pulp has no portable 64-bit shifts, but the compiler turns this loop into one instruction.
    #[inline(always)]
    fn map_bits(mut self, map: impl Fn(u64) -> u64) -> Self {
        for bits in bytemuck::cast_slice_mut::<_, u64>(&mut self.1) {
            *bits = map(*bits);
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lanes::{LaneFormula, Map};

    struct Exp;
    struct Ln;

    impl LaneFormula for Exp {
        #[inline(always)]
        fn apply<S: Simd, const N: usize>(&self, x: Lanes<S, N>) -> Lanes<S, N> {
            x.exp()
        }
    }

    impl LaneFormula for Ln {
        #[inline(always)]
        fn apply<S: Simd, const N: usize>(&self, x: Lanes<S, N>) -> Lanes<S, N> {
            x.ln()
        }
    }

    /// The worst error in units of the last place, on each instruction set that this machine has.
    fn worst_error<F: LaneFormula>(formula: fn() -> F, cases: &[(f64, f64)]) -> u64 {
        let mut architectures = vec![pulp::Arch::Scalar, pulp::Arch::new()];
        #[cfg(target_arch = "x86_64")]
        architectures.extend(pulp::x86::V3::try_new().map(pulp::Arch::V3));
        let errors = architectures.into_iter().flat_map(|arch| {
            let mut values: Vec<f64> = cases.iter().map(|case| case.0).collect();
            arch.dispatch(Map(formula(), &mut values));
            values
                .into_iter()
                .zip(cases)
                .map(|(got, case)| got.to_bits().abs_diff(case.1.to_bits()))
        });
        errors.max().unwrap()
    }

    #[test]
    fn exp_and_ln_match_a_high_precision_reference() {
        // Computed to 30 digits with mpmath.
        let exp = [
            (-700.25, 7.678723813110872e-305),
            (-91.125, 2.6602064159439866e-40),
            (-10.5, 2.7536449349747158e-5),
            (-0.34657, 0.7071093199024199),
            (-1e-9, 0.999999999),
            (0.3, 1.3498588075760032),
            (25.75, 152434373093.43985),
            (709.0, 8.218407461554972e307),
        ];
        let ln = [
            (1e-300, -690.7755278982137),
            (1e-5, -11.512925464970229),
            (0.7, -0.35667494393873245),
            (0.99999999, -1.0000000100247594e-8),
            (1.42, 0.35065687161316933),
            (12345.678, 9.421061321291832),
            (1e300, 690.7755278982137),
        ];
        assert!(worst_error(|| Exp, &exp) <= 1);
        assert!(worst_error(|| Ln, &ln) <= 2);
    }

    #[test]
    fn exp_and_ln_follow_the_standard_library_over_their_range() {
        let points = || (0..100_003).map(|i| -707.9 + f64::from(i) * 0.01416);
        let exp: Vec<_> = points().map(|x| (x, x.exp())).collect();
        let near_one = points().map(|x| (x / 700.0).exp());
        let ln: Vec<_> = points().map(f64::exp).chain(near_one).map(|x| (x, x.ln())).collect();
        assert!(worst_error(|| Exp, &exp) <= 1);
        assert!(worst_error(|| Ln, &ln) <= 3);
    }

    #[test]
    fn exp_underflows_to_zero() {
        let cases = [(0.0, 1.0), (-709.0, 0.0), (-1e300, 0.0), (f64::NEG_INFINITY, 0.0)];
        assert_eq!(worst_error(|| Exp, &cases), 0);
    }
}
