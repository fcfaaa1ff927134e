//! Pictures onto the screen: scaled with it, clipped, and transparent where black.

use std::ops::Range;

use crate::image::widen;
use crate::paint::Tint;
use crate::screen::{Area, SCENE_SIZE, Screen};
use crate::{Image, Picture, Placement, Style};

/// Fractional bits of a position in a picture.
const BITS: u32 = 32;

/// Draws a picture, and says which pixels it may have changed.
pub(crate) fn draw(
    picture: &Picture,
    placement: &Placement,
    tint: Tint,
    screen: &Screen,
    image: &mut Image,
) -> Area {
    let zoom = f64::from(screen.zoom(SCENE_SIZE));
    let across = Axis::new(placement.x, picture.width(), SCENE_SIZE[0], screen.width, zoom);
    let down = Axis::new(placement.y, picture.height(), SCENE_SIZE[1], screen.height, zoom);
    let area = Area { columns: across.pixels.clone(), rows: down.pixels.clone() };
    let ink = |colour: u16, grey: u8| match screen.style {
        // By the brightest channel, since pure red or blue is dark as a grey.
        Style::Cozmo if widen(colour).iter().any(|&channel| channel >= 128) => u16::MAX,
        Style::Cozmo => 0,
        Style::Vector if placement.eye_colour => tint.at(grey.into()),
        Style::Vector => colour,
    };
    for (y, source_y) in area.rows.clone().zip(down.sources()) {
        let (colours, greys) = picture.row(source_y);
        for (pixel, x) in image.row(y)[area.columns.clone()].iter_mut().zip(across.sources()) {
            if greys[x] != 0 {
                *pixel = ink(colours[x], greys[x]);
            }
        }
    }
    area
}

/// How a picture lies along one side of the screen.
struct Axis {
    /// The screen's pixels whose centres are in the picture.
    pixels: Range<usize>,
    /// Where in the picture the first of them is, and how much further each next one.
    first: u64,
    step: u64,
    last_source: usize,
}

impl Axis {
    fn new(position: i16, length: u16, scene_size: f32, screen_size: usize, zoom: f64) -> Self {
        let from_middle = f64::from(position) - f64::from(scene_size) / 2.0;
        let start = screen_size as f64 / 2.0 + zoom * from_middle;
        let pixel = |edge: f64| (libm::ceil(edge - 0.5) as usize).min(screen_size);
        let pixels = pixel(start)..pixel(start + zoom * f64::from(length));
        let fixed = |pixels: f64| (pixels / zoom * (1u64 << BITS) as f64) as u64;
        let first = fixed(pixels.start as f64 + 0.5 - start);
        Self { pixels, first, step: fixed(1.0), last_source: usize::from(length) - 1 }
    }

    /// The picture's nearest pixel for each of the screen's.
    fn sources(&self) -> impl Iterator<Item = usize> {
        (0..).map(|i| (((self.first + i * self.step) >> BITS) as usize).min(self.last_source))
    }
}
