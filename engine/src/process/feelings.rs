//! The emotions on tokio's clock, and the mood that the animation process has been told.

use tokio::time::Instant;

use crate::{Client, EmotionEvent, Emotions, Mood, Result};

pub(super) struct Feelings {
    emotions: Emotions,
    as_of: Instant,
    sent: Option<Mood>,
}

impl Feelings {
    pub fn new() -> Self {
        Self { emotions: Emotions::default(), as_of: Instant::now(), sent: None }
    }

    pub fn forget_what_was_sent(&mut self) {
        self.sent = None;
    }

    /// Brings the emotions up to now, moves them by the event, and sends the mood if it is new.
    pub async fn update(&mut self, robot: &Client, event: Option<&EmotionEvent>) -> Result<()> {
        let now = Instant::now();
        self.emotions.advance(now - std::mem::replace(&mut self.as_of, now));
        if let Some(event) = event {
            self.emotions.apply(event);
        }
        let mood = self.emotions.mood();
        if self.sent.replace(mood) != Some(mood) {
            tracing::info!("the mood is {mood}");
            robot.set_mood(mood).await?;
        }
        Ok(())
    }
}
