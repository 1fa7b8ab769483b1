//! A kernel that is given as text.

use std::str::FromStr;

use rbfnet_core::{Error, Result};

use crate::definiteness::first_failure;
use crate::kernel::probe_distances;
use crate::{Definiteness, Expression, Kernel};

/// What the name of every formula starts with.
pub(crate) const PREFIX: &str = "formula:";
/// That of the highest tail.
const HIGHEST_DEGREE: usize = 5;

/// A kernel from an [`Expression`], and optionally a claim of `;positive` or `;conditional=DEGREE`.
///
/// A model file holds the formula, so it loads with no registry. A fit refuses a claim that it sees
/// to be false in the dimension of its data.
///
/// ```
/// # use rbfnet_kernels::{Formula, Kernel};
/// let cauchy: Formula = "1/(1+s^2);positive".parse()?;
/// assert_eq!(cauchy.value(2.0), 0.2);
/// # Ok::<(), rbfnet_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Formula {
    name: String,
    expression: Expression,
    definiteness: Definiteness,
    is_scale_free: bool,
}

impl FromStr for Formula {
    type Err = Error;

    /// The text may start with `formula:`, as the kernel's name does.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.strip_prefix(PREFIX).unwrap_or(text);
        let (expression, definiteness) = match text.split_once(';') {
            Some((expression, claim)) => (expression.parse::<Expression>()?, parse_claim(claim)?),
            None => (text.parse()?, Definiteness::Unknown),
        };
        if let Some(s) = probe_distances().find(|&s| !expression.value(s).is_finite()) {
            let reason = format!(
                "{expression} is {} at s = {s:.3}, and a kernel must be finite at every distance",
                expression.value(s)
            );
            return Err(Error::invalid("formula", reason));
        }
        Ok(Self {
            name: format!("{PREFIX}{expression}{}", suffix(definiteness)),
            is_scale_free: is_scale_free(&expression, definiteness),
            expression,
            definiteness,
        })
    }
}

fn parse_claim(claim: &str) -> Result<Definiteness> {
    let claim = String::from_iter(claim.split_whitespace());
    let mut claims =
        (0..=HIGHEST_DEGREE).map(Definiteness::Conditional).chain([Definiteness::Positive]);
    claims.find(|&known| suffix(known)[1..] == claim).ok_or_else(|| {
        let shown = String::from_iter(claim.chars().take(40));
        let reason = format!(
            "after the semicolon comes positive, or conditional=DEGREE with a degree from 0 to \
             {HIGHEST_DEGREE}, not {shown:?}"
        );
        Error::invalid("formula", reason)
    })
}

fn suffix(claim: Definiteness) -> String {
    match claim {
        Definiteness::Unknown => String::new(),
        Definiteness::Positive => ";positive".into(),
        Definiteness::Conditional(degree) => format!(";conditional={degree}"),
    }
}

/// Whether scaling `s` only multiplies the profile, and adds a polynomial in `s²` that the claimed
/// tail absorbs. Differences in `s²` are blind to that polynomial, so they must grow geometrically.
fn is_scale_free(expression: &Expression, claim: Definiteness) -> bool {
    const AGREEMENT: f64 = 1e-8;
    let order = claim.minimum_degree().map_or(0, |degree| degree + 1);
    let difference = |power: i32| {
        let at = |step: usize| expression.value(1.7_f64.powi(power) * (step as f64 + 1.0).sqrt());
        let values = Vec::from_iter((0..=order).map(at));
        let differences = |row: Vec<f64>, _| row.windows(2).map(|pair| pair[1] - pair[0]).collect();
        (0..order).fold(values, differences)[0]
    };
    let differences = Vec::from_iter((-13..=13).map(difference));
    let is_geometric =
        |three: &[f64]| (three[0] * three[2] / three[1].powi(2) - 1.0).abs() < AGREEMENT;
    differences.windows(3).all(is_geometric)
}

impl Kernel for Formula {
    fn name(&self) -> &str {
        &self.name
    }

    fn value(&self, s: f64) -> f64 {
        self.expression.value(s)
    }

    fn expression(&self) -> Option<Expression> {
        Some(self.expression.clone())
    }

    // The default's clone would make all threads write to one counter.
    fn values(&self, squares: &mut [f64]) {
        self.expression.values(squares);
    }

    fn is_scale_free(&self) -> bool {
        self.is_scale_free
    }

    fn definiteness(&self) -> Definiteness {
        self.definiteness
    }

    fn check_dimension(&self, dimension: usize) -> Result<()> {
        let Some(lowest) = first_failure(self, self.definiteness, dimension) else { return Ok(()) };
        let place = match lowest {
            1 => "in every dimension".into(),
            _ => format!("from {lowest} dimensions on, and the data have {dimension}"),
        };
        let reason = format!(
            "the claim {:?} is false for {} {place}: some weights give w'Kw < 0; check the sign and \
             the degree, or leave the claim out",
            &suffix(self.definiteness)[1..],
            self.expression
        );
        Err(Error::invalid("formula", reason))
    }
}
