//! Playing clips.

use std::time::Duration;

use bunraku_proto::v1 as wire;
use wire::step::What;

use super::{Body, Request};
use crate::{Client, Clip, Control, Handle, Result};

/// The kind of request that plays clips.
#[derive(Clone, Copy, Debug)]
pub enum Play {}

/// One clip of a sequence, played once unless told otherwise. A name or a [`Clip`] converts to one.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Step(wire::Step);

impl Step {
    fn of(what: What) -> Self {
        Self(wire::Step { what: Some(what), ..Default::default() })
    }

    /// A trigger, or else a group, or else a clip.
    pub fn named(name: impl Into<String>) -> Self {
        Self::of(What::Name(name.into()))
    }

    /// Only a trigger.
    pub fn trigger(name: impl Into<String>) -> Self {
        Self::of(What::Trigger(name.into()))
    }

    /// Only a group.
    pub fn group(name: impl Into<String>) -> Self {
        Self::of(What::Group(name.into()))
    }

    /// Only a clip.
    pub fn clip(name: impl Into<String>) -> Self {
        Self::of(What::Clip(name.into()))
    }

    /// Plays this many passes. 0 is refused: see [`forever`](Self::forever).
    pub fn loops(self, passes: u32) -> Self {
        Self(wire::Step { loops: Some(passes), forever: false, ..self.0 })
    }

    /// Repeats until the request is finished or cancelled.
    pub fn forever(self) -> Self {
        Self(wire::Step { loops: None, forever: true, ..self.0 })
    }

    /// Chooses afresh from the group for each pass.
    pub fn reselect(self) -> Self {
        Self(wire::Step { reselect: true, ..self.0 })
    }

    /// Begins the first pass this far into the clip.
    pub fn start_offset(self, offset: Duration) -> Self {
        Self(wire::Step { start_offset: offset.as_secs_f64(), ..self.0 })
    }

    /// Repeats only this stretch; what is before and after it plays once.
    pub fn region(self, start: Duration, end: Duration) -> Self {
        let region = wire::Region { start: start.as_secs_f64(), end: end.as_secs_f64() };
        Self(wire::Step { region: Some(region), ..self.0 })
    }
}

impl From<&str> for Step {
    fn from(name: &str) -> Self {
        Self::named(name)
    }
}

impl From<&String> for Step {
    fn from(name: &String) -> Self {
        Self::named(name)
    }
}

impl From<String> for Step {
    fn from(name: String) -> Self {
        Self::named(name)
    }
}

impl From<Clip> for Step {
    fn from(clip: Clip) -> Self {
        Self::of(What::Procedural(clip.into_wire()))
    }
}

impl Client {
    /// Plays a trigger, group or clip by name, or a [`Step`], or a [`Clip`] of one's own.
    pub fn play(&self, step: impl Into<Step>) -> Request<Play> {
        self.sequence([step])
    }

    /// Plays steps one after another, with no gap.
    pub fn sequence(&self, steps: impl IntoIterator<Item = impl Into<Step>>) -> Request<Play> {
        let steps = steps.into_iter().map(|step| step.into().0).collect();
        Request::new(self, Body::Play(wire::PlayRequest { steps, ..Default::default() }))
    }
}

impl Request<Play> {
    fn with_play(mut self, change: impl FnOnce(&mut wire::PlayRequest)) -> Self {
        if let Body::Play(play) = &mut self.body {
            change(play);
        }
        self
    }

    fn with_last_step(self, change: impl FnOnce(Step) -> Step) -> Self {
        self.with_play(|play| {
            let last = play.steps.pop();
            play.steps.extend(last.map(|step| change(Step(step)).0));
        })
    }

    /// Adds a step, which follows with no gap.
    pub fn then(self, step: impl Into<Step>) -> Self {
        self.with_play(|play| play.steps.push(step.into().0))
    }

    /// [`Step::loops`], for the last step so far.
    pub fn loops(self, passes: u32) -> Self {
        self.with_last_step(|step| step.loops(passes))
    }

    /// [`Step::forever`], for the last step so far.
    pub fn forever(self) -> Self {
        self.with_last_step(Step::forever)
    }

    /// 0.05 to 10. The treads cover the same ground at any speed.
    pub fn speed(self, speed: f32) -> Self {
        self.with_play(|play| play.speed = Some(speed))
    }

    /// Lays the clips over whatever else plays, relative to their first keys.
    pub fn additive(self) -> Self {
        self.with_play(|play| play.additive = true)
    }

    /// Fails rather than choose a clip that is cooling down.
    pub fn strict_cooldown(self) -> Self {
        self.with_play(|play| play.strict_cooldown = true)
    }

    /// Draws every sprite in the eyes' colour.
    pub fn sprites_in_eye_colour(self) -> Self {
        self.with_play(|play| play.sprites_in_eye_colour = true)
    }

    /// Shows this sprite in a box, such as `SpriteBox_1`, in place of the clips' own.
    pub fn box_sprite(self, sprite_box: impl Into<String>, sprite: impl Into<String>) -> Self {
        self.with_play(|play| drop(play.box_sprites.insert(sprite_box.into(), sprite.into())))
    }
}

impl Handle<Play> {
    /// Holds it where it is.
    pub async fn pause(&self) -> Result<()> {
        self.control(Control::Pause).await
    }

    /// Carries on after a pause or a step.
    pub async fn resume(&self) -> Result<()> {
        self.control(Control::Resume).await
    }

    /// Moves the playhead to this time in the present clip.
    pub async fn seek(&self, time: Duration) -> Result<()> {
        self.control(Control::Seek(time)).await
    }

    /// Pauses, and moves the playhead by this many frames either way.
    pub async fn step(&self, frames: i32) -> Result<()> {
        self.control(Control::Step(frames)).await
    }

    /// Changes its speed: 0.05 to 10.
    pub async fn set_speed(&self, speed: f32) -> Result<()> {
        self.control(Control::Speed(speed)).await
    }
}
