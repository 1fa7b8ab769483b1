//! The coordinates of a map. East and north are no two features with a scale each: turning the map must not
//! change the model.

use rbfnet_core::{Error, Matrix, Profile, Result, Scaling, vector};
use rbfnet_data::schema::Schema;
use rbfnet_data::{Anisotropy, Coordinates, Embedding, Sample};

use crate::Choices;

#[derive(Debug, Clone)]
pub(crate) struct Ground {
    /// The columns that have one unit, each with the length of its own. The first two run east and north.
    pub axes: Vec<(usize, f64)>,
    /// What the user's anisotropy does to the first of them.
    pub ellipse: Option<Matrix>,
    /// Whether a scale for each feature leaves them one scale. A plain network cannot be turned, so there the only
    /// ellipses are those along the axes.
    pub is_tied: bool,
}

impl Ground {
    /// That of a table with coordinates, unless the options settle its scales.
    pub fn of(choices: &Choices, schema: &Schema, sample: &Sample) -> Result<Option<Self>> {
        let anisotropy = choices.shaping.anisotropy.as_ref();
        let found = Coordinates::of(
            &schema.features,
            &sample.ranges(),
            &Embedding::default(),
            anisotropy.is_some(),
        );
        let axes = found.filter(|it| it.share_a_unit).map(|it| it.axes());
        let Some(ellipse) = anisotropy.map(Anisotropy::matrix) else {
            let open = |axes| Self { axes, ellipse: None, is_tied: choices.is_wide() };
            return Ok(axes.filter(|_| choices.has_open_metric()).map(open));
        };
        let reason = format!(
            "it needs {} coordinates in one unit: name them x, y and z, or east, north and depth",
            ellipse.rows()
        );
        let axes = axes.filter(|axes| axes.len() >= ellipse.rows());
        let axes = axes.ok_or_else(|| Error::invalid("anisotropy", reason))?;
        Ok(Some(Self { axes, ellipse: Some(ellipse), is_tied: true }))
    }

    /// How many of its axes share a scale. Layers are mostly thinner than they are wide, so the vertical has its own.
    pub fn shared(&self) -> usize {
        self.ellipse.as_ref().map_or(2, Matrix::rows)
    }

    /// Gives the axes that share a scale, which are at the first of these `places`, one of the same size in all.
    pub fn tie(&self, scaling: &mut Scaling, places: &[usize], profile: &Profile) {
        let axes = || {
            places
                .iter()
                .zip(&self.axes)
                .take(self.shared())
                .map(|(&place, &(_, unit))| (place, unit))
        };
        let scaled = Vec::from_iter(axes().map(|(j, _)| scaling.factor[j] * profile.deviation[j]));
        let on_ground = Vec::from_iter(axes().map(|(j, unit)| unit * profile.deviation[j]));
        let shared =
            Some(vector::norm(&scaled) / vector::norm(&on_ground)).filter(|it| it.is_normal());
        axes().for_each(|(j, unit)| scaling.factor[j] = shared.unwrap_or(1.0) * unit.abs());

        let Some(ellipse) = &self.ellipse else { return };
        let mut mixing = Matrix::identity(scaling.factor.len());
        for ((row, _), axis) in axes().zip(ellipse.iter_rows()) {
            axes()
                .zip(axis)
                .for_each(|((column, unit), part)| mixing[(row, column)] = unit.signum() * part);
        }
        scaling.mixing = Some(mixing);
    }
}
