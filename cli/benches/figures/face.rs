//! Drawing faces that all differ: keyframes from all over the library, at 184 x 96 with noise.
//!
//! `scripts/bench_face.py` counts the instructions of [`draw_each`], and has pycozmo draw the same
//! faces, which are written to the file that `BUNRAKU_BENCH_FACES` names.

use std::hint::black_box;

use bunraku_face::{Face, Renderer, Scene, Style};
use bunraku_formats::Library;

use crate::spread::Spread;
use crate::{library_name, roots, row};

const MOST_FACES: usize = 2_000;

pub fn run() {
    let faces = keyframes();
    if let Some(path) = std::env::var_os("BUNRAKU_BENCH_FACES") {
        std::fs::write(path, serde_json::to_vec(&faces).unwrap()).unwrap();
    }
    let scenes = Vec::from_iter(faces.iter().map(|&face| Scene { face, ..Scene::default() }));
    let mut renderer = Renderer::new(184, 96, Style::Vector);
    draw_each(&mut renderer, &scenes);

    let mut times = Spread::default();
    for (number, scene) in (0..).zip(&scenes) {
        times.time(|| black_box(renderer.draw(scene, number, |_| None).pixels()).len());
    }
    row(format_args!("Draw a changed face with noise, to RGB565, from {}", library_name()), times);
}

/// Evenly spread over the keys of the topmost root, less any that repeats the one before.
fn keyframes() -> Vec<Face> {
    let library = Library::load(&Vec::from_iter(roots().pop()));
    let keys = library.catalog().clips.values().flat_map(|clip| &clip.tracks().face);
    let mut faces = Vec::from_iter(keys.map(|key| key.face));
    faces.dedup();
    let count = faces.len().min(MOST_FACES);
    (0..count).map(|index| faces[index * faces.len() / count]).collect()
}

/// Called once, and a function of its own, so that callgrind can count just this.
#[inline(never)]
fn draw_each(renderer: &mut Renderer, scenes: &[Scene]) {
    for (number, scene) in (0..).zip(scenes) {
        black_box(renderer.draw(scene, number, |_| None).pixels());
    }
}
