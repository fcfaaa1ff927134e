//! A request's record of which tracks reached the robot, for its result.

use serde::{Deserialize, Serialize};

use crate::{Channel, Channels, Hindrance, Name, Rig, Skipped};

const HINDRANCES: usize = Hindrance::Stalled as usize + 1;

/// It takes its room at once and names nothing until it is closed, so a note allocates nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub played: Channels,
    /// The tracks that the rig has no channel for.
    missing: Vec<Name>,
    /// The first time that each hindrance met each channel, and who was behind it.
    hindered: Vec<(Channel, Hindrance, Option<Name>)>,
    /// The channels in `hindered`, by hindrance, so that the usual frame searches nothing.
    noted: [Channels; HINDRANCES],
}

impl Ledger {
    /// How many tracks that the rig lacks a play has room for at first.
    pub const MISSING_ROOM: usize = 8;

    pub fn new(rig: &Rig) -> Self {
        Self {
            played: Channels::NONE,
            missing: Vec::with_capacity(Self::MISSING_ROOM),
            hindered: Vec::with_capacity(HINDRANCES * Channel::count(rig)),
            noted: [Channels::NONE; HINDRANCES],
        }
    }

    /// Those of `channels` that have not been noted for this reason yet.
    pub fn fresh(&self, reason: Hindrance, channels: Channels) -> Channels {
        channels - self.noted[reason as usize]
    }

    pub fn note(&mut self, channel: Channel, reason: Hindrance, by: Option<Name>) {
        self.noted[reason as usize].insert(channel);
        self.hindered.push((channel, reason, by));
    }

    pub fn note_missing_joint(&mut self, joint: &Name) {
        if !self.missing.contains(joint) {
            self.missing.push(joint.clone());
        }
    }

    pub fn close(self, rig: &Rig) -> Vec<Skipped> {
        let missing = self.missing.into_iter().map(|track| (track, Hindrance::NotInRig, None));
        let hindered = self.hindered.into_iter();
        let hindered =
            hindered.map(|(channel, reason, by)| (channel.track(rig).into(), reason, by));
        let mut skipped = Vec::<Skipped>::new();
        for (track, reason, by) in missing.chain(hindered) {
            // A ball's channels are one track.
            if !skipped.iter().any(|known| known.reason == reason && known.track == track) {
                let bone = || rig.bone_channels(&track).iter().next();
                let channel = Channel::named(rig, &track).or_else(bone);
                let partly = channel.is_some_and(|channel| self.played.contains(channel));
                skipped.push(Skipped { track, reason, by, partly });
            }
        }
        skipped
    }
}
