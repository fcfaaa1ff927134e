//! What can be played.

use std::time::Duration;

use bunraku_proto::v1 as wire;
use serde::Serialize;

use crate::AssetKind;
use crate::units::{duration, seconds};

/// One thing in the library.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Asset {
    /// Its name.
    pub name: String,
    /// Its kind.
    pub kind: AssetKind,
    /// For a clip or a sequence, how long one pass takes.
    #[serde(serialize_with = "seconds")]
    pub duration: Duration,
    /// For a trigger, what answers it; for a group, its entries.
    pub leads_to: Vec<String>,
    /// For a clip, the tracks that it has keys for.
    pub tracks: Vec<String>,
    /// For a clip, the names of its event keyframes.
    pub events: Vec<String>,
    /// For a clip, whether it comes from the built-in pack.
    pub built_in: bool,
}

impl Asset {
    pub(crate) fn from_wire(asset: wire::Asset) -> Self {
        Self {
            name: asset.name,
            kind: AssetKind::from_wire(asset.kind),
            duration: duration(asset.duration),
            leads_to: asset.leads_to,
            tracks: asset.tracks,
            events: asset.events,
            built_in: asset.built_in,
        }
    }
}
