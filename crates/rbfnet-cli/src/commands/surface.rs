//! `rbfnet surface`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbfnet::internal::text::{count, short};
use rbfnet::surface::{Mesh, Mesher};

use crate::{App, output, progress, usage};

#[derive(Args)]
#[command(after_help = "Examples:
  rbfnet fit scan.ply --normals nx,ny,nz -o scan.json && rbfnet surface scan.json -o scan.stl
  rbfnet surface copper.json --level 0.5 --cell 10 -o ore.obj")]
pub struct Surface {
    /// A model of three numeric features, saved by fit
    model: PathBuf,

    /// The mesh: .ply, .obj or .stl
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// The model's value on the surface
    #[arg(long, value_name = "VALUE", default_value = "0", allow_negative_numbers = true)]
    level: f64,

    /// The size of a cell, in the features' units [default: about the spacing of the points]
    #[arg(long, value_name = "SIZE")]
    cell: Option<f64>,

    /// Which of several targets
    #[arg(long)]
    target: Option<String>,
}

impl Surface {
    pub fn run(&self, app: &App) -> Result<()> {
        output::check_paths(&[Some(&self.output)], [&*self.model])?;
        let write = match &*output::extension(Some(&self.output)) {
            "ply" => Mesh::write_ply,
            "obj" => Mesh::write_obj,
            "stl" => Mesh::write_stl,
            _ => return Err(usage("a mesh's name ends in .ply, .obj or .stl")),
        };
        let model = super::load(app, &self.model)?;
        let mesher = Mesher::new(&model).level(self.level).monitor(progress::monitor());
        let mesher = self.cell.into_iter().fold(mesher, Mesher::cell);
        let mesh = self.target.as_deref().into_iter().fold(mesher, Mesher::target).mesh()?;
        output::write_to(Some(&self.output), |out| Ok(write(&mesh, out)?))?;
        let (faces, volume) = (count(mesh.faces.len(), "triangle"), short(mesh.volume()));
        output::tell("note", format!("wrote {faces}, which enclose a volume of {volume}"));
        Ok(())
    }
}
