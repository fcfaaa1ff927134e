//! The units that clients say their joint targets are in.

use bunraku_core::{JointUnit, Rig};
use bunraku_proto::v1;
use tonic::Status;

use super::invalid;

pub(crate) fn symbol(unit: JointUnit) -> &'static str {
    match unit {
        JointUnit::Radians => "rad",
        JointUnit::Metres => "m",
        JointUnit::Ratio => "1",
    }
}

/// A message that may hold joint targets.
pub(crate) trait HasUnits {
    /// Each target's joint and unit.
    fn units(&self) -> impl Iterator<Item = (&String, &String)>;

    /// Refuses an angle for a joint that slides, and a length for one that turns.
    fn check_units(&self, rig: &Rig) -> Result<(), Status> {
        self.units().try_for_each(|(name, given)| match rig.unit_of(name).map(symbol) {
            Some(unit) if !given.is_empty() && given != unit => Err(invalid(format!(
                "the joint {name:?} is measured in {unit:?}, and its target in {given:?}"
            ))),
            _ => Ok(()),
        })
    }
}

impl HasUnits for v1::PlayRequest {
    fn units(&self) -> impl Iterator<Item = (&String, &String)> {
        let keys = self.steps.iter().flat_map(|step| match &step.what {
            Some(v1::step::What::Procedural(clip)) => &clip.joints[..],
            _ => &[],
        });
        keys.map(|key| (&key.joint, &key.unit))
    }
}

impl HasUnits for v1::LayerRequest {
    fn units(&self) -> impl Iterator<Item = (&String, &String)> {
        let Some(v1::layer_request::Layer::Pose(pose)) = &self.layer else {
            return Default::default();
        };
        pose.units.iter()
    }
}

impl HasUnits for v1::ControlRequest {
    fn units(&self) -> impl Iterator<Item = (&String, &String)> {
        let Some(v1::control_request::Change::Pose(pose)) = &self.change else {
            return Default::default();
        };
        pose.units.iter()
    }
}
