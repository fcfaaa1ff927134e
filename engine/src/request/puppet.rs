//! An actor of a world, moved frame by frame from here.

use std::time::Duration;

use bunraku_proto::v1 as wire;
use tokio::time::{MissedTickBehavior, interval};

use super::{Body, Request};
use crate::{Angle, Client, Handle, Length, Result};

const FRAME: Duration = Duration::from_millis(33);

/// Where an actor is, and how far into which of its animations.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Placement(pub(crate) wire::Placement);

impl Placement {
    /// In the world, whose Z is up. It faces along X.
    pub fn at(x: Length, y: Length, z: Length) -> Self {
        let [x, y, z] = [x, y, z].map(Length::as_metres);
        Self(wire::Placement { x, y, z, ..wire::Placement::default() })
    }

    /// Turned anticlockwise from X.
    pub fn yaw(self, angle: Angle) -> Self {
        Self(wire::Placement { yaw: angle.as_radians(), ..self.0 })
    }

    /// Tipped about its own X and Y, before the yaw.
    pub fn tilt(self, roll: Angle, pitch: Angle) -> Self {
        Self(wire::Placement { roll: roll.as_radians(), pitch: pitch.as_radians(), ..self.0 })
    }

    /// One of the actor's animations. Without it, the last one stays; at first that is its first.
    pub fn animation(self, name: impl Into<String>) -> Self {
        Self(wire::Placement { animation: name.into(), ..self.0 })
    }

    /// The time in the animation, which wraps at its length.
    pub fn clip_time(self, time: Duration) -> Self {
        Self(wire::Placement { clip_time: time.as_secs_f32(), ..self.0 })
    }

    pub(crate) fn then(self, later: Self) -> Self {
        if later.0.animation.is_empty() { later.animation(self.0.animation) } else { later }
    }
}

impl Client {
    /// Takes an actor over from its script. Its handle can [`steer`](Handle::steer) it.
    pub fn puppet(&self, actor: impl Into<String>, placement: Placement) -> Request<Placement> {
        let puppet = wire::Puppet { actor: actor.into(), placement: Some(placement.0) };
        Request::new(self, Body::Layer(wire::layer_request::Layer::Puppet(puppet)))
    }
}

impl Handle<Placement> {
    /// Asks `controller` for a placement once a frame, until it gives none. It is told the time
    /// since it was last asked.
    pub async fn drive(
        &self,
        mut controller: impl FnMut(Duration) -> Option<Placement>,
    ) -> Result<()> {
        let mut frames = interval(FRAME);
        frames.set_missed_tick_behavior(MissedTickBehavior::Skip);
        let mut last = frames.tick().await;
        loop {
            let now = frames.tick().await;
            match controller(now - std::mem::replace(&mut last, now)) {
                Some(placement) => self.steer(placement)?,
                None => return Ok(()),
            }
        }
    }
}
