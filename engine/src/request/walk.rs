//! Walking, or driving, at a speed and a rate of turn.

use std::time::Duration;

use bunraku_proto::v1 as wire;

use super::{Body, Request};
use crate::{Client, Speed, TurnRate};

const LEASE: Duration = Duration::from_secs(2);

/// How to go, on legs or on treads.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Walk {
    /// Positive forward.
    pub speed: Speed,
    /// Positive anticlockwise.
    pub turn_rate: TurnRate,
}

impl Walk {
    /// Straight on.
    pub const fn at(speed: Speed) -> Self {
        Self { speed, turn_rate: TurnRate::ZERO }
    }

    /// The same, in a curve or on the spot.
    #[must_use]
    pub const fn turning(self, turn_rate: TurnRate) -> Self {
        Self { turn_rate, ..self }
    }

    pub(crate) fn into_wire(self) -> wire::Walk {
        wire::Walk {
            speed: self.speed.as_metres_per_second(),
            turn_rate: self.turn_rate.as_radians_per_second(),
        }
    }
}

impl Client {
    /// Walks until it is dropped, finished or past its [`duration`](Request::duration), and fails if
    /// the robot falls. Its handle can [`steer`](crate::Handle::steer) it, and renews its lease.
    pub fn walk(&self, walk: Walk) -> Request<Walk> {
        let layer = wire::layer_request::Layer::Walk(walk.into_wire());
        Request::new(self, Body::Layer(layer)).lease(LEASE)
    }
}
