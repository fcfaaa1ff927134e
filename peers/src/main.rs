//! Three skeletal clips of 67 joints, sampled and blended by Bunraku and by fyrox-animation.
//!
//! Run it with `cargo run --release --manifest-path peers/Cargo.toml`.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use bunraku_core::clip::Tracks;
use bunraku_core::skeleton::{
    Bone, BoneMotion, Curve, Interpolation, Model, Motion, Quat, Skeleton, Transform, Vec3,
};
use bunraku_core::source::{Action, ClipRef, Loops, Play, Step};
use bunraku_core::{Clip, Request, RequestId, Rig, Settings, Streamer};
use fyrox_animation::container::{TrackDataContainer, TrackValueKind};
use fyrox_animation::core::math::curve::{CurveKey, CurveKeyKind};
use fyrox_animation::core::pool::ErasedHandle;
use fyrox_animation::track::{Track, TrackBinding};
use fyrox_animation::value::ValueBinding;
use fyrox_animation::{Animation, AnimationPose};

const JOINTS: usize = 67;
const KEYS: usize = 61;
const SECONDS: f32 = 2.0;
const TICK: f32 = 0.033;
/// Each clip's share of what lies beneath it, which gives all three a third.
const WEIGHTS: [f32; 3] = [1.0, 0.5, 1.0 / 3.0];

/// A swing of up to 35° at 1 Hz, about an axis of the joint's own.
fn key(clip: usize, joint: usize, key: usize) -> (f32, Vec3, Quat) {
    let time = SECONDS * key as f32 / (KEYS - 1) as f32;
    let phase = (clip * JOINTS + joint) as f32;
    let swing = (time * std::f32::consts::TAU + phase).sin();
    let axis = Vec3::new(phase.sin(), phase.cos(), 0.5).normalize();
    (time, Vec3::new(0.1, 0.01 * swing, 0.0), Quat::from_axis_angle(axis, 0.6 * swing))
}

fn motions(all_translate: bool) -> [Motion; 3] {
    let bone = |index: usize| Bone {
        name: format!("joint{index}").into(),
        parent: index.checked_sub(1).map(|before| before / 2),
        is_joint: true,
        ..Bone::default()
    };
    let skeleton = Arc::new(Skeleton { bones: (0..JOINTS).map(bone).collect(), ..<_>::default() });
    std::array::from_fn(|clip| {
        let curves = |bone| {
            let (times, places, turns): (Vec<_>, Vec<_>, Vec<_>) =
                (0..KEYS).map(|index| key(clip, bone, index)).collect();
            let translation = Curve::new(times.clone(), places, Interpolation::Linear).unwrap();
            BoneMotion {
                bone,
                translation: (all_translate || bone == 0).then_some(translation),
                rotation: Some(Curve::new(times, turns, Interpolation::Linear).unwrap()),
                ..BoneMotion::default()
            }
        };
        Motion {
            skeleton: skeleton.clone(),
            bones: (0..JOINTS).map(curves).collect(),
            numbers: vec![],
        }
    })
}

/// The curves and the blend that the mixer uses, with nothing else: what animation libraries do.
fn sample_and_blend() -> impl FnMut() {
    let (motions, mut time) = (motions(true), 0.0);
    let mut pose = vec![Transform::IDENTITY; JOINTS];
    move || {
        time = (time + TICK) % SECONDS;
        for (motion, weight) in motions.iter().zip(WEIGHTS) {
            for (curves, below) in motion.bones.iter().zip(&mut pose) {
                let over = curves.at(time, Transform::IDENTITY);
                if weight == 1.0 {
                    *below = over;
                    continue;
                }
                below.translation = below.translation.lerp(over.translation, weight);
                below.rotation = below.rotation.lerp(over.rotation, weight);
            }
        }
        black_box(&pose);
    }
}

/// Three plays at part weights, with priorities, hand-overs, limits and the history for `why`.
fn whole_frame(all_translate: bool) -> impl FnMut() {
    let motions = motions(all_translate);
    let model = Model {
        skeleton: motions[0].skeleton.clone(),
        motions: vec![(None, motions[0].clone())],
        meshes: vec![],
    };
    let settings = Settings::offline(Rig::of_model("figure", &model), 0);
    let mut streamer = Streamer::new(settings, Arc::default());
    // From the top down, so that none replaces another.
    for (index, motion) in motions.into_iter().enumerate().rev() {
        let clip = Arc::new(Clip::new("swing", Tracks::of_motion(motion)).unwrap());
        let step = Step { loops: Loops::Forever, ..Step::of(ClipRef::Given(clip)) };
        let play = Action::Play(Play::new(vec![step]));
        let mut request = Request::new(RequestId(1 + index as u64), "bench", play);
        (request.options.priority, request.options.weight) = (Some(index as i32), WEIGHTS[index]);
        streamer.handle(request.into()).unwrap();
    }
    assert_eq!(streamer.activities().count(), 3);
    move || {
        black_box(streamer.step());
        streamer.reports().for_each(drop);
    }
}

fn fyrox() -> impl FnMut() {
    let mut clips: [Animation<ErasedHandle>; 3] = std::array::from_fn(|clip| {
        let mut animation = Animation::default();
        for joint in 0..JOINTS {
            let mut places = TrackDataContainer::new(TrackValueKind::Vector3);
            let mut turns = TrackDataContainer::new(TrackValueKind::UnitQuaternion);
            for (time, place, turn) in (0..KEYS).map(|index| key(clip, joint, index)) {
                let values = place.to_array().into_iter().chain(turn.to_array());
                for (curve, value) in
                    places.curves_mut().iter_mut().chain(turns.curves_mut()).zip(values)
                {
                    curve.add_key(CurveKey::new(time, value, CurveKeyKind::Linear));
                }
            }
            for (data, binding) in
                [(places, ValueBinding::Position), (turns, ValueBinding::Rotation)]
            {
                let target = TrackBinding::new(ErasedHandle::new(joint as u32, 1));
                animation.add_track_with_binding(target, Track::new(data, binding));
            }
        }
        animation.set_time_slice(0.0..SECONDS);
        animation
    });
    let mut pose = AnimationPose::default();
    move || {
        clips.iter_mut().for_each(|clip| clip.tick(TICK));
        clips[0].pose().clone_into(&mut pose);
        clips
            .iter()
            .zip(WEIGHTS)
            .skip(1)
            .for_each(|(clip, share)| pose.blend_with(clip.pose(), share));
        assert_eq!(black_box(&pose).poses().len(), JOINTS);
    }
}

fn row(work: &str, mut tick: impl FnMut()) {
    const TICKS: usize = 61;
    let batch = |_| {
        let start = Instant::now();
        (0..TICKS).for_each(|_| tick());
        start.elapsed().as_nanos() as usize / TICKS / JOINTS
    };
    let mut batches: Vec<_> = (0..301).map(batch).collect();
    batches.sort_unstable();
    println!("| {work} | {} | {} |", batches[0], batches[batches.len() / 2]);
}

fn main() {
    println!("| Work, in ns a joint | Best batch | Median |\n|---|---|---|");
    row("Bunraku: sample three clips and blend", sample_and_blend());
    row("fyrox-animation: the same", fyrox());
    row("Bunraku: a whole frame of those three plays", whole_frame(true));
    row("The same, when only the root has a position", whole_frame(false));
}
