//! Following frames, requests and the robot as they go.

use std::collections::BTreeMap;
use std::time::Duration;

use bunraku_proto::v1 as wire;
use serde::Serialize;
use tonic::Streaming;

use crate::units::{duration, seconds};
use crate::update::if_any;
use crate::{Client, Error, Face, Result, RobotState, Speed, Update};

/// Something to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Topic {
    /// Each frame, when it is due.
    Frames,
    /// Each frame, with its screen drawn.
    Pixels,
    /// The updates of every client's requests.
    Requests,
    /// The robot's reports.
    Robot,
}

/// One thing that happened.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WatchUpdate {
    /// A frame came due.
    Frame(Frame),
    /// News of someone's request.
    Update(Update),
    /// The robot reported.
    Robot(RobotState),
    /// This many items were left out here, because the watcher was slow.
    Missed(u64),
}

/// A subscription, which lasts until it is dropped. It never delays the robot.
#[derive(Debug)]
pub struct Watch {
    client: Client,
    items: Streaming<wire::WatchUpdate>,
}

impl Client {
    /// Follows these topics; with none, frames and requests.
    pub async fn watch(&self, topics: &[Topic]) -> Result<Watch> {
        let request = wire::WatchRequest {
            frames: topics.contains(&Topic::Frames),
            pixels: topics.contains(&Topic::Pixels),
            requests: topics.contains(&Topic::Requests),
            robot: topics.contains(&Topic::Robot),
        };
        Ok(Watch { items: self.answer(self.api().watch(request).await)?, client: self.clone() })
    }
}

impl Watch {
    /// Waits for the next thing to happen. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Result<WatchUpdate> {
        use wire::watch_update::Item;
        loop {
            let message =
                self.items.message().await.map_err(|status| self.client.error(&status))?;
            let known = message.ok_or_else(Error::hung_up)?.item.and_then(|item| match item {
                Item::Frame(frame) => Some(WatchUpdate::Frame(Frame::from_wire(frame))),
                Item::Update(update) => Update::from_wire(update).map(WatchUpdate::Update),
                Item::Robot(state) => Some(WatchUpdate::Robot(RobotState::from_wire(state))),
                Item::Missed(count) => Some(WatchUpdate::Missed(count)),
            });
            if let Some(update) = known {
                return Ok(update);
            }
        }
    }
}

/// What the robot is told for 33 ms.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Frame {
    /// Counts from 0; it jumps where frames were skipped.
    pub number: u64,
    /// When it starts, on the sample clock.
    #[serde(serialize_with = "seconds")]
    pub time: Duration,
    /// The foremost clip, if one plays.
    pub clip: Option<String>,
    /// Where each joint should be when the frame ends, in radians or metres.
    pub joints: BTreeMap<String, f32>,
    /// The left tread's speed.
    pub left: Speed,
    /// The right tread's speed.
    pub right: Speed,
    /// Each light, as `0xRRGGBB`.
    pub lights: Vec<u32>,
    /// The face.
    pub face: Face,
    /// The event keyframes that fall in it.
    pub events: Vec<String>,
    /// The screen, with [`Topic::Pixels`] and a rig that has one.
    pub screen: Option<Screen>,
}

impl Frame {
    fn from_wire(frame: wire::Frame) -> Self {
        Self {
            number: frame.number,
            time: duration(frame.time),
            clip: if_any(frame.clip),
            joints: frame.joints,
            left: Speed::metres_per_second(frame.left),
            right: Speed::metres_per_second(frame.right),
            lights: frame.lights,
            face: Face(frame.face.unwrap_or_default().values),
            events: frame.events,
            screen: frame.screen.map(Screen::from_wire),
        }
    }
}

/// A picture of the screen.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Screen {
    /// Its width.
    pub width_px: u32,
    /// Its height.
    pub height_px: u32,
    /// Its pixels, red in the top five bits, in rows from the top.
    pub rgb565: Vec<u16>,
}

impl Screen {
    fn from_wire(screen: wire::Screen) -> Self {
        Self {
            width_px: screen.width_px,
            height_px: screen.height_px,
            rgb565: screen.rgb565.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect(),
        }
    }
}
