//! Fetching what the flight recorder holds.

use std::time::Duration;

use bunraku_proto::v1 as wire;
use tonic::Streaming;

use crate::{Client, Result};

/// What to record. The default is the last minute alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record {
    further: Duration,
    speech: bool,
    tape: bool,
}

impl Record {
    /// The last minute alone, as an MCAP file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Records on for this long; [`Duration::MAX`] goes on until the [`Recording`] is dropped.
    pub fn further(self, time: Duration) -> Self {
        Self { further: time, ..self }
    }

    /// Adds the sound of what is spoken from now on.
    pub fn speech(self) -> Self {
        Self { speech: true, ..self }
    }

    /// Gives the recorder's bare tape instead of MCAP. `bunraku record` takes that, so that it can
    /// finish the file itself at any moment.
    pub fn tape(self) -> Self {
        Self { tape: true, ..self }
    }
}

/// A recording on its way. It never delays the robot.
#[derive(Debug)]
pub struct Recording {
    client: Client,
    replies: Streaming<wire::RecordReply>,
}

impl Client {
    /// Fetches the last minute, and perhaps what follows it.
    pub async fn record(&self, Record { further, speech, tape }: Record) -> Result<Recording> {
        let follow = further == Duration::MAX;
        let seconds = if follow { 0.0 } else { further.as_secs_f64() };
        let request = wire::RecordRequest { seconds, follow, speech, mcap: !tape };
        let replies = self.api().record(request).await;
        Ok(Recording { replies: self.answer(replies)?, client: self.clone() })
    }
}

impl Recording {
    /// The next stretch of the file; `None` at the end. A file that is left before then has no
    /// index, and replays up to the cut. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let reply = self.replies.message().await.map_err(|status| self.client.error(&status))?;
        Ok(reply.map(|reply| if reply.mcap.is_empty() { reply.tape } else { reply.mcap }))
    }
}
