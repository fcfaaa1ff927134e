//! The ground and the air around a body.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::skeleton::Transform;

/// Solids to be rasterised into a grid of voxels, a floor, and wind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terrain {
    /// Whether there is level ground without end at Z = 0.
    pub floor: bool,
    /// The grid's lowest and highest corner; absent for those of the solids. What lies outside is lost.
    pub bounds: Option<[Vec3; 2]>,
    /// The sides of one voxel.
    pub voxel: Vec3,
    /// What fills the grid.
    pub solids: Vec<Solid>,
    /// Where they overlap, their winds add.
    pub gusts: Vec<Gust>,
}

/// A piece of terrain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Solid {
    /// With these sides, centred on its place.
    Box(Transform, Vec3),
    /// The half of such a box that lies under a slope which rises along X.
    Ramp(Transform, Vec3),
    /// Vertices in the world, and triangles of them. It need not be closed.
    Mesh(Vec<Vec3>, Vec<[u32; 3]>),
}

/// A region of steady wind.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gust {
    /// Its lowest and highest corner.
    pub bounds: [Vec3; 2],
    /// The air's, in metres a second.
    pub velocity: Vec3,
}

impl Default for Terrain {
    /// Flat ground in still air. The voxels are thin, so that a slope is not a flight of steps.
    fn default() -> Self {
        let voxel = Vec3::new(0.05, 0.05, 0.01);
        Self { floor: true, bounds: None, voxel, solids: Vec::new(), gusts: Vec::new() }
    }
}

impl Terrain {
    pub(super) fn fault(&self) -> Option<(String, String)> {
        let is_sound = self.voxel.is_finite() && self.voxel.min_element() >= 0.001;
        (!is_sound).then(|| ("the terrain".into(), "a voxel's sides must be 1 mm or more".into()))
    }
}
