//! Doing to a simulated robot what the world does to a real one.

use bunraku_proto::v1 as wire;

use crate::{Client, Result};

/// A change to what the sim senses. It lasts until it is changed again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stimulus {
    /// Whether a hand is on it.
    Touched(bool),
    /// Whether it is off the ground.
    PickedUp(bool),
    /// Whether there is an edge in front of it.
    Cliff(bool),
    /// Whether it is on its charger.
    OnCharger(bool),
}

impl Client {
    /// Changes what the sim senses. It is an error with no driver, or with a real robot.
    pub async fn stimulate(&self, stimulus: Stimulus) -> Result<()> {
        let mut request = wire::StimulateRequest::default();
        match stimulus {
            Stimulus::Touched(is) => request.touched = Some(is),
            Stimulus::PickedUp(is) => request.picked_up = Some(is),
            Stimulus::Cliff(is) => request.cliff = Some(is),
            Stimulus::OnCharger(is) => request.on_charger = Some(is),
        }
        self.answer(self.api().stimulate(request).await).map(drop)
    }
}
