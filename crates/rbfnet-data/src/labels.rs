//! Classes as targets, and scores as classes.

use rbfnet_core::{Error, Matrix, Result, named_options, vector};

/// One significant digit tells no more whole numbers apart.
const MAX_ORDINAL_CLASSES: usize = 10;

named_options! {
    /// How classes become numbers to fit.
    Labels, "label coding" {
        /// An output for each class, 1 on its rows and 0 on the others. The largest score wins.
        OneHot = "one-hot",
        /// One output, on which the sorted classes are 1, 2, and so on up to 10. A score is decoded
        /// by R's `ceiling(signif(y, 1))`, and held to the known classes.
        Ordinal = "ordinal",
    }
}

named_options! {
    /// How much each class counts in a fit.
    ClassWeight, "class weight" {
        /// As much as its rows do.
        None = "none",
        /// All alike: the sample weights are rescaled so that each class has the same total.
        Balanced = "balanced",
    }
}

impl Labels {
    /// The number of outputs for this many classes.
    #[doc(hidden)]
    pub fn outputs(self, classes: usize) -> Result<usize> {
        match self {
            Self::OneHot => Ok(classes),
            Self::Ordinal if classes <= MAX_ORDINAL_CLASSES => Ok(1),
            Self::Ordinal => Err(Error::invalid(
                "labels",
                format!(
                    "ordinal labels are decoded to one significant digit, which cannot tell more \
                     than {MAX_ORDINAL_CLASSES} classes apart, and there are {classes}; use one-hot"
                ),
            )),
        }
    }

    #[doc(hidden)]
    pub fn encode(self, row_classes: &[usize], classes: usize) -> Result<Matrix> {
        Ok(Matrix::from_fn(row_classes.len(), self.outputs(classes)?, |row, output| match self {
            Self::OneHot => f64::from(row_classes[row] == output),
            Self::Ordinal => (row_classes[row] + 1) as f64,
        }))
    }

    #[doc(hidden)]
    pub fn decode(self, scores: &[f64], classes: usize) -> usize {
        match self {
            Self::OneHot => vector::argmax(scores),
            // From 1 to 10, one significant digit is the nearest whole number, halves to even.
            // Outside that range both rules are held to the same class.
            Self::Ordinal => (scores[0].round_ties_even() as usize).clamp(1, classes) - 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinal_scores_round_to_one_digit_with_halves_to_even() {
        let scores = [-3.0, 0.04, 0.96, 1.49, 1.5, 2.5, 2.51, 3.5, 9.5, 14.9, 15.0];
        let classes = scores.map(|score| Labels::Ordinal.decode(&[score], 10) + 1);
        assert_eq!(classes, [1, 1, 1, 1, 2, 2, 3, 4, 10, 10, 10]);
        assert_eq!(Labels::Ordinal.decode(&[2.9], 2), 1);
    }

    #[test]
    fn eleven_ordinal_classes_are_refused() {
        assert!(Labels::Ordinal.outputs(11).unwrap_err().to_string().contains("10 classes"));
    }
}
