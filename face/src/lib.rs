//! Face parameters and sprites to pixels.
//!
//! A [`Scene`] says what the screen shows; this crate draws it. It knows nothing of time or I/O.

mod params;
mod scene;

pub use params::{EyeParam, Face, FaceParam, Layering, Rule, Side};
pub use scene::{Colour, Glitch, PictureId, Placement, Scene};
