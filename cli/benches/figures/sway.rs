//! The cost of swaying a large mesh.

use std::hint::black_box;
use std::sync::Arc;

use bunraku_core::skeleton::{Mesh, Model, Skeleton, Vec3};
use bunraku_core::source::Wind;
use bunraku_core::sway::Stalk;

use crate::row;
use crate::spread::Spread;

pub fn run() {
    let spiral = |at: f32| Vec3::new(at.cos(), at / 20_000.0, at.sin());
    let positions = (0..100_000).map(|index| spiral(index as f32)).collect();
    let model = Model {
        skeleton: Arc::new(Skeleton { basis: Skeleton::Y_UP, ..Skeleton::default() }),
        meshes: vec![Mesh { positions, triangles: vec![[0, 1, 2]], ..Mesh::default() }],
        motions: Vec::new(),
    };
    let (mut shaping, mut swaying) = (Spread::default(), Spread::default());
    let mut meshes = Vec::new();
    for _ in 0..10 {
        meshes = shaping.time(|| Stalk::default().shape(&model).unwrap());
    }
    let (wind, mut vertices) = (Wind::default(), Vec::new());
    for frame in 0..2_000 {
        swaying
            .time(|| meshes[0].morph(wind.at(f64::from(frame) * 0.033).weights(), &mut vertices));
        black_box(&vertices);
    }
    row("Make the five sway shapes for 100,000 vertices", shaping);
    row("Sway 100,000 vertices for one frame", swaying);
}
