//! Reading the library, with its files in the page cache.

use bunraku_formats::Library;

use crate::spread::Spread;
use crate::{roots, row};

pub fn run() {
    let mut times = Spread::default();
    let clips = (0..9).map(|_| times.time(|| Library::load(&roots())).catalog().clips.len()).last();
    row(format_args!("Load {} clips, their groups and the sprite index", clips.unwrap()), times);
}
