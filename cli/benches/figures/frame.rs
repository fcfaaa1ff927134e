//! The cost of one frame, over every clip in turn.

use std::hint::black_box;

use bunraku_core::source::{Action, ClipRef, Play, Step};
use bunraku_core::{Request, RequestId, Settings, Streamer};
use bunraku_formats::Library;

use crate::spread::Spread;
use crate::{roots, row};

pub fn run() {
    let (name, text) = bunraku_resources::RIGS.iter().find(|rig| rig.0 == "vector").unwrap();
    let rig = bunraku_formats::parse_rig(name, text.as_bytes()).unwrap();
    let catalog = Library::load(&roots()).catalog().clone();
    let mut renderer = rig.screen.unwrap().renderer();
    let mut streamer = Streamer::new(Settings::offline(rig, 0), catalog.clone());

    let (mut mixing, mut drawing) = (Spread::default(), Spread::default());
    for (id, clip) in (1..).zip(catalog.clips.values()) {
        let play = Play::new(vec![Step::of(ClipRef::Given(clip.clone()))]);
        streamer.handle(Request::new(RequestId(id), "bench", Action::Play(play)).into()).unwrap();
        while !streamer.is_idle() {
            let frame = mixing.time(|| streamer.step());
            drawing.time(|| black_box(renderer.draw(&frame.scene, frame.number, |_| None).width()));
            black_box(streamer.reports().count() + streamer.sounds().count());
        }
    }
    row("Mix one frame of a clip", mixing);
    row("Draw its eyes at 184 x 96, with noise", drawing);
}
