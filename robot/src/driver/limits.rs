//! The rig's limits, enforced again on whatever the sender asks for.

use std::time::Duration;

use bunraku_core::{Drive, Goal, JointTarget, Limiter, Rig, Samples};

use super::{FRAME, SILENCE};
use crate::glide::Glide;

#[derive(Debug)]
pub(super) struct Limits {
    limiter: Limiter,
    /// Where the joints have been told to be, from moment to moment.
    commanded: Glide,
    /// The last point given to a back end with a rate of its own, and when.
    stepped: Option<(Vec<f32>, Duration)>,
}

impl Limits {
    /// Starts from a measured pose, with nothing moving.
    pub(super) fn new(rig: &Rig, measured: &[f32]) -> Self {
        let mut limiter = Limiter::new(rig);
        limiter.reset(rig, measured);
        let commanded = Glide::still((0..rig.joints.len()).map(|index| limiter.position(index)));
        Self { limiter, commanded, stepped: None }
    }

    /// Brings a frame's joints within the limits, and returns when they should arrive.
    pub(super) fn joints(
        &mut self,
        rig: &Rig,
        targets: &mut [JointTarget],
        now: Duration,
        due: Duration,
    ) -> Duration {
        for (index, target) in targets.iter_mut().enumerate() {
            *target = self.joint(rig, index, *target);
        }

        // A late frame has less than its 33 ms left, which must not make a joint too fast.
        let moves = self.commanded.at(now).zip(&*targets).zip(&rig.joints);
        let seconds = moves.map(|((at, to), joint)| (to.position - at).abs() / joint.max_speed);
        let needed = Duration::try_from_secs_f32(seconds.fold(0.0, f32::max)).unwrap_or(FRAME);
        let arrival = (due + FRAME).max(now + needed);
        self.commanded.retarget(now, targets, arrival);
        arrival
    }

    /// Slows every joint for a frame's time. `None` if that leaves them all where they are.
    pub(super) fn brake(&mut self, rig: &Rig, now: Duration) -> Option<Vec<JointTarget>> {
        let slowed = |index| {
            self.limiter.brake_joint(rig, index, FRAME.as_secs_f32());
            JointTarget {
                position: self.limiter.position(index),
                velocity: self.limiter.velocity(index),
                goal: None,
            }
        };
        let targets: Vec<_> = (0..rig.joints.len()).map(slowed).collect();
        targets.iter().any(|target| target.velocity != 0.0).then(|| {
            self.commanded.retarget(now, &targets, now + FRAME);
            targets
        })
    }

    /// The point to reach a period from now, and whether another must follow it.
    ///
    /// A point beyond a frame's end waits there, so the next would make up for it in one leap. The
    /// joints keep to their speed instead, and run up to a period behind.
    pub(super) fn step(
        &mut self,
        rig: &Rig,
        now: Duration,
        period: Duration,
    ) -> (Vec<JointTarget>, bool) {
        let (points, seconds) = match self.stepped.take() {
            Some((points, at)) => (points, (now - at).as_secs_f32()),
            None => (self.commanded.at(now).collect(), period.as_secs_f32()),
        };
        let mut goes_on = now < self.commanded.arrival();
        let moves = points.into_iter().zip(self.commanded.at(now + period)).zip(&rig.joints);
        let targets: Vec<_> = moves
            .map(|((from, to), joint)| {
                let reach = joint.max_speed * seconds;
                let position = to.clamp(from - reach, from + reach);
                goes_on |= position != to;
                let velocity = (position - from) / period.as_secs_f32();
                JointTarget { position, velocity, goal: None }
            })
            .collect();
        self.stepped = Some((targets.iter().map(|target| target.position).collect(), now));
        (targets, goes_on)
    }

    /// Notes that the treads were stopped dead, so that they start again from rest.
    pub(super) fn treads_stopped(&mut self, rig: &Rig) {
        if let Some(base) = &rig.drive {
            self.limiter.step_treads(base, [0.0; 2], f32::INFINITY);
        }
    }

    fn joint(&mut self, rig: &Rig, index: usize, asked: JointTarget) -> JointTarget {
        let joint = &rig.joints[index];
        let present = self.limiter.position(index);
        let stays = self.limiter.velocity(index) == 0.0
            && (asked.position - present).abs() < joint.dead_band;
        let wanted = if stays { present } else { asked.position };
        let limited = self.limiter.step_joint(rig, index, wanted, FRAME.as_secs_f32());
        // A device that shapes its own motion would go round the limits by way of the goal.
        let goal = asked.goal.filter(|goal| !stays && !limited.any() && !goal.position.is_nan());
        let goal = goal.map(|goal| {
            let position = goal.position.clamp(joint.min, joint.max);
            let least =
                Samples::from_seconds(((position - present).abs() / joint.max_speed).into());
            Goal { position, time_left: goal.time_left.max(least) }
        });
        JointTarget {
            position: self.limiter.position(index),
            velocity: self.limiter.velocity(index),
            goal,
        }
    }

    pub(super) fn drive(&mut self, rig: &Rig, asked: Drive) -> Drive {
        let Some(base) = rig.drive.as_ref().filter(|_| asked.valid_for > Samples::ZERO) else {
            self.treads_stopped(rig);
            return Drive::default();
        };
        let wanted = [asked.left, asked.right];
        let ([left, right], _) = self.limiter.step_treads(base, wanted, FRAME.as_secs_f32());
        Drive { left, right, valid_for: asked.valid_for.min(SILENCE.into()) }
    }
}
