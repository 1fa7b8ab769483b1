//! An [`Incremental`] fit as bytes, which Python's pickles hold and Dask sends to its workers.
//!
//! The bytes are postcard, and start with a text that names their version. They do not hold the
//! builder's options, which are kept beside them.

mod v1;
mod v2;
mod v3;

use rbfnet_core::{Error, Matrix, Profile, Result};
use serde::{Deserialize, Serialize};

use crate::{Builder, Incremental};

#[doc(hidden)]
impl Incremental {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(&v3::State::from(self)).expect("all lengths are known")
    }

    pub fn from_bytes(builder: &Builder, bytes: &[u8]) -> Result<Self> {
        let (version, _) = postcard::take_from_bytes::<&str>(bytes).map_err(damaged)?;
        match version {
            v1::VERSION => {
                postcard::from_bytes::<v1::State>(bytes).map_err(damaged)?.restore(builder)
            }
            v2::VERSION => {
                postcard::from_bytes::<v2::State>(bytes).map_err(damaged)?.restore(builder)
            }
            v3::VERSION => {
                postcard::from_bytes::<v3::State>(bytes).map_err(damaged)?.restore(builder)
            }
            _ => Err(Error::invalid("summary", "it is from a later version of rbfnet")),
        }
    }

    pub(crate) fn has_recipe_of(&self, other: &Self) -> bool {
        let [ours, theirs] =
            [self, other].map(|fit| v3::StoredRecipe::from(&*fit.recipe).to_json());
        ours == theirs
    }
}

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::invalid("summary", format!("it is damaged ({error})"))
}

#[derive(Serialize, Deserialize)]
struct StoredMatrix {
    rows: usize,
    columns: usize,
    entries: Vec<f64>,
}

impl From<&Matrix> for StoredMatrix {
    fn from(matrix: &Matrix) -> Self {
        Self { rows: matrix.rows(), columns: matrix.columns(), entries: matrix.as_slice().into() }
    }
}

impl StoredMatrix {
    fn restore(self) -> Result<Matrix> {
        Matrix::from_vec(self.rows, self.columns, self.entries)
    }
}

#[derive(Serialize, Deserialize)]
struct StoredProfile {
    min: Vec<f64>,
    max: Vec<f64>,
    mean: Vec<f64>,
    deviation: Vec<f64>,
    total_weight: f64,
}

impl From<Profile> for StoredProfile {
    fn from(Profile { min, max, mean, deviation, total_weight }: Profile) -> Self {
        Self { min, max, mean, deviation, total_weight }
    }
}

impl From<StoredProfile> for Profile {
    fn from(StoredProfile { min, max, mean, deviation, total_weight }: StoredProfile) -> Self {
        Self { min, max, mean, deviation, total_weight }
    }
}
