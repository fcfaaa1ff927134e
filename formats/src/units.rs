//! From the units of files to those of the core. Every reader converts here, so that a clip's 45°
//! and a rig's 45° are the same number.

pub(crate) fn radians(degrees: f64) -> f32 {
    degrees.to_radians() as f32
}

pub(crate) fn metres(millimetres: f64) -> f32 {
    (millimetres / 1_000.0) as f32
}
