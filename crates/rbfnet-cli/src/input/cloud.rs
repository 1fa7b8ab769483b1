//! A table of points with normals.

use anyhow::{Result, ensure};
use rbfnet::Matrix;
use rbfnet::internal::{Coordinates, NumericColumn, text};
use rbfnet::surface::Cloud;
use rbfnet_table::{Content, Table};

use super::Complaint;
use crate::usage;

/// The coordinates are the three `others`, or those of them that are named as such.
pub fn read(table: &Table, normals: &[usize], others: &[usize]) -> Result<Cloud> {
    if normals.len() != 3 {
        return Err(usage("--normals takes three columns, as NX,NY,NZ"));
    }
    let column =
        |&place: &usize| NumericColumn { place, name: &table.names()[place], range: [0.0, 1.0] };
    let named = Coordinates::named(&Vec::from_iter(others.iter().map(column)));
    let named = named.and_then(|it| Some([it.east, it.north, it.vertical?]));
    let Some(coordinates) = <[usize; 3]>::try_from(others).ok().or(named) else {
        let others = text::some_of(others.iter().map(|&place| &table.names()[place]));
        return Err(usage(format!(
            "a cloud has three coordinates beside its normals; name them with --features, among {others}"
        )));
    };

    let (mut complaint, mut fields) = (Complaint::of(table), Vec::new());
    for &column in coordinates.iter().chain(normals) {
        fields.extend(complaint.take(table.field(column, Content::Numbers, None), false)?);
    }
    complaint.check()?;
    let mut entries = Vec::new();
    table.for_each_batch(|batch| {
        for (row, (j, field)) in
            (0..batch.rows()).flat_map(|row| fields.iter().enumerate().map(move |it| (row, it)))
        {
            let number = field.number(&batch, row)?;
            ensure!(
                j >= 3 || !number.is_nan(),
                field.error(&batch, row, "is missing, which a coordinate cannot be")
            );
            entries.push(number);
        }
        Ok(())
    })?;
    let all = Matrix::from_vec(table.rows(), fields.len(), entries)?;
    let (names, rows) = (coordinates.map(|column| &*table.names()[column]), 0..all.rows());
    Ok(Cloud::named(names, all.block(rows.clone(), 0..3), all.block(rows, 3..6))?)
}
