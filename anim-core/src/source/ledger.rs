//! A request's record of which tracks reached the robot, for its result.

use serde::{Deserialize, Serialize};

use crate::{Channel, Channels, Hindrance, Name, Rig, Skipped};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub played: Channels,
    /// The first time that each hindrance met each track.
    skipped: Vec<Skipped>,
    /// The channels in `skipped`, by hindrance, so that the usual frame searches nothing.
    noted: [Channels; Hindrance::Stalled as usize + 1],
}

impl Ledger {
    /// Those of `channels` that have not been noted for this reason yet.
    pub fn fresh(&self, reason: Hindrance, channels: Channels) -> Channels {
        channels - self.noted[reason as usize]
    }

    pub fn note(&mut self, rig: &Rig, channel: Channel, reason: Hindrance, by: Option<Name>) {
        self.noted[reason as usize].insert(channel);
        let track = channel.track(rig);
        if !self.skipped.iter().any(|known| *known.track == *track && known.reason == reason) {
            self.skipped.push(Skipped { track: track.into(), reason, by, partly: false });
        }
    }

    pub fn note_missing_joint(&mut self, joint: &Name) {
        if !self.skipped.iter().any(|skipped| skipped.track == *joint) {
            let (track, reason) = (joint.clone(), Hindrance::NotInRig);
            self.skipped.push(Skipped { track, reason, by: None, partly: false });
        }
    }

    pub fn close(mut self, rig: &Rig) -> Vec<Skipped> {
        for skipped in &mut self.skipped {
            let bone = || rig.bone_channels(&skipped.track).iter().next();
            let channel = Channel::named(rig, &skipped.track).or_else(bone);
            skipped.partly = channel.is_some_and(|channel| self.played.contains(channel));
        }
        self.skipped
    }
}
