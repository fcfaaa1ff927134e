//! The one mixer. For each channel it takes base sources by priority, lays the layers over them,
//! and adds the decaying offset that hides any change in who contributes.
//!
//! The offset comes after the layers so that one mechanism smooths a layer's coming and going as
//! well as a change of base. The rig's limits come later still, once a frame.

mod blend;
mod fold;
mod verdict;

use bunraku_face::Face;
use serde::{Deserialize, Serialize};

use self::blend::Blend;
use self::fold::Weight;
use self::verdict::Judge;
pub(crate) use self::verdict::Verdict;
use crate::pose::{Offer, Point, Pose, Slice, Treads};
use crate::source::Source;
use crate::{Channel, Channels, Rgb, Rig, Samples};

/// The share of its range that carried speed may move a value.
const COAST_SHARE: f32 = 0.1;

/// A channel's change of hands, waiting for the next slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum HandOver {
    /// With the blend time of the source that left.
    Left(Samples),
    /// With the blend time of the source that came, which overrules the other.
    Came(Samples),
}

/// A value for each joint, and a face.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Posture {
    pub joints: Vec<f32>,
    pub face: Face,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mixer {
    /// What lies beneath every source: the base as its last driver left it.
    held: Posture,
    /// The base at the end of the last slice, without layers or offset.
    pub base: Posture,
    hand_overs: Vec<Option<HandOver>>,
    joints: Vec<Blend>,
    face: Vec<Blend>,
    treads: [Blend; 2],
}

impl Mixer {
    pub fn new(rig: &Rig, face: Face) -> Self {
        let held = Posture { joints: rig.joints.iter().map(|joint| joint.rest).collect(), face };
        Self {
            hand_overs: vec![None; Channel::count(rig)],
            joints: held.joints.iter().copied().map(Blend::resting_at).collect(),
            face: face.0.map(Blend::resting_at).to_vec(),
            treads: Default::default(),
            base: held.clone(),
            held,
        }
    }

    /// A joint's mixed value at the end of the last slice.
    pub fn output(&self, joint: usize) -> f32 {
        self.joints[joint].carried.value
    }

    /// Carries on from where a joint really is, reaching whatever drives it over `blend`.
    pub fn resume_from(&mut self, joint: usize, position: f32, blend: Samples) {
        self.held.joints[joint] = position;
        self.base.joints[joint] = position;
        self.joints[joint] = Blend::resting_at(position);
        self.note(Channels::NONE.with(Channel::joint(joint)), HandOver::Came(blend));
    }

    /// Takes a source's leave of the channels that it had.
    pub fn release(&mut self, source: &Source) {
        self.change(source, Verdict::default(), false);
    }

    /// Mixes one slice into `mix`. The cast is in rising order of rank, with one offer each.
    pub fn mix(
        &mut self,
        rig: &Rig,
        slice: Slice,
        cast: &mut [Source],
        offers: &[Offer],
        mix: &mut Pose,
    ) {
        let weight = |source: &Source| Weight { ends: source.weights, slice };
        let mut judge = Judge::new(Channels::of(rig));
        for (source, offer) in cast.iter_mut().zip(offers).rev() {
            let verdict = judge.judge(source, offer, weight(source).is_full());
            self.change(source, verdict, offer.jumped);
            // A lock stills a joint where it is, so what a barred layer was adding is kept.
            for joint in (verdict.locked & source.standing.verdict.layer).joints() {
                self.held.joints[joint] = self.output(joint);
                self.base.joints[joint] = self.output(joint);
            }
            source.standing.verdict = verdict;
        }

        self.lay_floor(mix);
        for (source, offer) in cast.iter().zip(offers) {
            fold::base(mix, &offer.base, source.standing.verdict.base, weight(source));
        }
        for (base, points) in self.base.joints.iter_mut().zip(&mix.joints) {
            *base = points[1].value;
        }
        self.base.face = mix.face[1];
        for (source, offer) in cast.iter().zip(offers) {
            fold::layer(mix, &offer.layer, source.standing.verdict.layer, weight(source));
        }

        self.smooth_joints(rig, slice, mix);
        self.smooth_face(slice, &mut mix.face);
        self.smooth_treads(slice, &mut mix.treads);
    }

    /// Notes the hand-overs that a source's new verdict brings.
    fn change(&mut self, source: &Source, new: Verdict, jumped: bool) {
        let (old, blend) = (source.standing.verdict, source.options.blend);
        let left_base = old.base - new.base;
        left_base.joints().for_each(|joint| self.held.joints[joint] = self.base.joints[joint]);
        if left_base.contains(Channel::FACE) {
            self.held.face = self.base.face;
        }
        self.note(left_base | (old.layer - new.layer), HandOver::Left(blend));
        let before = if jumped { Verdict::default() } else { old };
        self.note((new.base - before.base) | (new.layer - before.layer), HandOver::Came(blend));
    }

    fn note(&mut self, channels: Channels, hand_over: HandOver) {
        for channel in channels.iter() {
            let noted = &mut self.hand_overs[channel.index()];
            *noted = (*noted).max(Some(hand_over));
        }
    }

    fn take_hand_over(&mut self, channel: Channel) -> Option<Samples> {
        let (HandOver::Left(blend) | HandOver::Came(blend)) =
            self.hand_overs[channel.index()].take()?;
        Some(blend)
    }

    fn lay_floor(&self, mix: &mut Pose) {
        mix.clear();
        for (points, &held) in mix.joints.iter_mut().zip(&self.held.joints) {
            *points = [Point::still(held); 2];
        }
        mix.goals.fill(None);
        mix.face = [self.held.face; 2];
        mix.treads = Treads { speeds: [0.0; 2], steady_for: Samples::from_millis(1_000) };
        mix.lights = [Rgb::BLACK; 3];
    }

    fn smooth_joints(&mut self, rig: &Rig, slice: Slice, mix: &mut Pose) {
        for (index, joint) in rig.joints.iter().enumerate() {
            if let Some(time) = self.take_hand_over(Channel::joint(index)) {
                let reach = (joint.max - joint.min) * COAST_SHARE;
                self.joints[index].hand_over(slice.start, mix.joints[index][0], time, reach);
            }
            if self.joints[index].is_active(slice.start) {
                mix.goals[index] = None;
            }
            mix.joints[index] = self.joints[index].apply(slice, mix.joints[index]);
        }
    }

    fn smooth_face(&mut self, slice: Slice, face: &mut [Face; 2]) {
        let hand_over = self.take_hand_over(Channel::FACE);
        for (index, (blend, rule)) in self.face.iter_mut().zip(&Face::RULES).enumerate() {
            let short = |step: f32| match rule.is_angle {
                true => step - 360.0 * libm::roundf(step / 360.0),
                false => step,
            };
            let values = [face[0].0[index], face[1].0[index]];
            let velocity = short(values[1] - values[0]) / slice.seconds();
            let points = values.map(|value| Point { value, velocity });
            if let Some(time) = hand_over {
                blend.carried.value = values[0] + short(blend.carried.value - values[0]);
                let reach = (rule.max - rule.min).min(200.0) * COAST_SHARE;
                blend.hand_over(slice.start, points[0], time, reach);
            }
            for (end, point) in blend.apply(slice, points).into_iter().enumerate() {
                // Layers may leave a parameter's range, but an offset must not turn an eye
                // inside out.
                let floor = if rule.min == 0.0 { 0.0 } else { f32::MIN };
                face[end].0[index] = point.value.max(floor);
            }
        }
    }

    /// What is blended is each tread's travel, not its speed, and only within the incoming drive
    /// key. So the speed carries across, the clip covers exactly its own ground, and treads that
    /// nobody drives never move.
    fn smooth_treads(&mut self, slice: Slice, treads: &mut Treads) {
        let hand_over = self.take_hand_over(Channel::BODY);
        let driven = treads.speeds != [0.0; 2];
        let steady_for = treads.steady_for;
        for (blend, speed) in self.treads.iter_mut().zip(&mut treads.speeds) {
            let point = Point { value: 0.0, velocity: *speed };
            if !driven {
                *blend = Blend::default();
            } else if let Some(time) = hand_over {
                blend.carried.value = 0.0;
                blend.hand_over(slice.start, point, time.min(steady_for), f32::INFINITY);
            }
            if blend.is_active(slice.start) {
                treads.steady_for = slice.length;
            }
            let [from, to] = blend.apply(slice, [point; 2]);
            *speed += (to.value - from.value) / slice.seconds();
        }
    }
}
