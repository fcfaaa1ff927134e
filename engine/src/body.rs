//! What a body that is simulated with weight reports. Vectors are along the world's X, Y and Z (up).

use bunraku_proto::v1 as wire;
use serde::Serialize;

use crate::{Length, Stride};

/// The forces on a body with weight.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Body {
    /// One for each bone that bears on the terrain, hardest first.
    pub contacts: Vec<Contact>,
    /// If the rig has one.
    pub gait: Option<Gait>,
}

/// A bone bearing on the terrain.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Contact {
    /// The bone's name.
    pub bone: String,
    /// The centre of the pressure.
    pub at: [Length; 3],
    /// In newtons.
    pub force: f32,
}

/// How the walk is going.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Gait {
    /// What the legs are doing.
    pub stride: Stride,
    /// How often the left and the right foot have landed.
    pub footfalls: [u32; 2],
    /// The ground that the look-ahead has found for the next step.
    pub probe: [Length; 3],
    /// How far this step lifts the foot above where it left the ground.
    pub step_height: Length,
    /// The pull of the harness that helps it balance, in newtons. It never lifts.
    pub harness_force: [f32; 3],
    /// The harness's righting, in newton-metres.
    pub harness_torque: [f32; 3],
    /// The rig's cap on that force.
    pub max_harness_force: f32,
    /// The rig's cap on that torque.
    pub max_harness_torque: f32,
}

fn parts(vector: Option<wire::Vector3>) -> [f32; 3] {
    let wire::Vector3 { x, y, z } = vector.unwrap_or_default();
    [x, y, z]
}

impl Body {
    pub(crate) fn from_wire(body: wire::Body) -> Self {
        let contacts = body.contacts.into_iter().map(|contact| Contact {
            bone: contact.bone,
            at: parts(contact.at).map(Length::metres),
            force: contact.force,
        });
        let gait = body.gait.map(|gait| Gait {
            stride: Stride::from_wire(gait.stride),
            footfalls: [0, 1].map(|foot| gait.footfalls.get(foot).copied().unwrap_or(0)),
            probe: parts(gait.probe).map(Length::metres),
            step_height: Length::metres(gait.step_height),
            harness_force: parts(gait.harness_force),
            harness_torque: parts(gait.harness_torque),
            max_harness_force: gait.max_harness_force,
            max_harness_torque: gait.max_harness_torque,
        });
        Self { contacts: contacts.collect(), gait }
    }
}
