//! Joints on their way from one pose to the next.

use std::time::Duration;

use bunraku_core::JointTarget;

/// Each joint moves at a steady speed, and all arrive together.
#[derive(Clone, Debug)]
pub(crate) struct Glide {
    /// From and to.
    joints: Vec<(f32, f32)>,
    start: Duration,
    arrival: Duration,
}

impl Glide {
    pub(crate) fn still(positions: impl Iterator<Item = f32>) -> Self {
        let joints = positions.map(|at| (at, at)).collect();
        Self { joints, start: Duration::ZERO, arrival: Duration::ZERO }
    }

    pub(crate) fn at(&self, now: Duration) -> impl Iterator<Item = f32> {
        let share = (now < self.arrival && self.start < self.arrival)
            .then(|| now.saturating_sub(self.start).div_duration_f32(self.arrival - self.start));
        self.joints.iter().map(move |&(from, to)| share.map_or(to, |s| from + (to - from) * s))
    }

    pub(crate) fn arrival(&self) -> Duration {
        self.arrival
    }

    /// Sets off from wherever the joints have got to.
    pub(crate) fn retarget(&mut self, now: Duration, targets: &[JointTarget], arrival: Duration) {
        let joints = self.at(now).zip(targets).map(|(at, to)| (at, to.position)).collect();
        *self = Self { joints, start: now, arrival };
    }
}
