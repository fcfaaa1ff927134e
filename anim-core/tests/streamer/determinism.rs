//! The same state and inputs give the same frames, and a steady frame allocates nothing.

use assert_no_alloc::{AllocDisabler, assert_no_alloc, violation_count};
use bunraku_core::clip::SequenceEnd;

use crate::harness::*;
use crate::wild::Mischief;

#[global_allocator]
static ALLOCATOR: AllocDisabler = AllocDisabler;

#[test]
fn a_snapshot_through_json_gives_the_same_frames_bit_for_bit() {
    // `Debug` tells apart any two floats whose bits differ, as `==` does not.
    let outputs = |bench: &mut Bench| {
        let Bench { frames, reports, cues, .. } = bench;
        format!("{:?}", (std::mem::take(frames), std::mem::take(reports), std::mem::take(cues)))
    };
    for seed in 100..110 {
        let ((mut mischief, original), mut random) = (Mischief::new(seed), Random::new(seed));
        let mut benches = [original, Mischief::new(seed).1];
        for _ in 0..20 {
            (0..random.whole(1, 40)).for_each(|_| mischief.act(&mut benches));
            assert!(outputs(&mut benches[0]) == outputs(&mut benches[1]), "seed {seed}");
            let saved = serde_json::to_string(benches[0].streamer.snapshot()).unwrap();
            benches[1] = benches[0].resume(serde_json::from_str(&saved).unwrap());
            assert!(
                benches[0].streamer.snapshot() == benches[1].streamer.snapshot(),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn another_seed_gives_other_draws() {
    let [first, again, other] = [1, 1, 2].map(|seed| {
        Bench::with(Catalog::default(), |s| (s.seed, s.keep_alive) = (seed, true)).trace(500, eyes)
    });
    assert!(first == again && first != other);
}

#[test]
fn steady_play_allocates_nothing() {
    let dots = [sprite_key(99, "dots", 0, SequenceEnd::Clear)];
    let busy =
        keys("busy").sprite("box", dots).eyes(330, 3.0).lights(200, RED).event(660, "end").clip();
    let steps = [&busy, &generated_clips()[0], &nod()].map(|clip| step(clip, Loops::Times(2)));
    let steps: Vec<_> = steps.into_iter().cycle().take(Play::MAX_STEPS).collect();
    let sprites = [("dots".into(), catalog::Sprite::new("dots", 3))].into();
    let mut bench = Bench::with(Catalog { sprites, ..<_>::default() }, |s| s.keep_alive = true);
    for ask in [sequence(steps), gaze(20.0), lock("lift"), repeat(&nod()).additive()] {
        bench.start(ask);
    }
    let talk = bench.start(speech(OtherSounds::Duck));
    bench.control(talk, utter(9_000, 0.1, &[]));
    // Until the history has gone round once.
    bench.run(2_500);
    let (streamer, mut reports) = (&mut bench.streamer, 0);
    assert_no_alloc(|| {
        for _ in 0..3_000 {
            streamer.step();
            reports += streamer.reports().count() + streamer.sounds().count();
        }
    });
    assert_eq!(violation_count(), 0);
    assert!(reports > 3_000);
    drop(assert_no_alloc(|| std::hint::black_box(Box::new(1))));
    assert_eq!(violation_count(), 1, "the trap is not set");
}
