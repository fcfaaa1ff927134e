//! Fetching the flight recorder's tape.

use std::time::Duration;

use bunraku_proto::v1 as wire;
use tonic::Streaming;

use crate::{Client, Result};

/// What to record. The default is the last minute alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// How much longer to record; [`Duration::MAX`] goes on until the [`Recording`] is dropped.
    pub further: Duration,
    /// Whether to add the sound of what is spoken from now on.
    pub speech: bool,
}

/// A recording on its way. It never delays the robot.
#[derive(Debug)]
pub struct Recording {
    client: Client,
    replies: Streaming<wire::RecordReply>,
}

impl Client {
    /// Fetches the last minute, and perhaps what follows it.
    pub async fn record(&self, Record { further, speech }: Record) -> Result<Recording> {
        let follow = further == Duration::MAX;
        let seconds = if follow { 0.0 } else { further.as_secs_f64() };
        let replies = self.api().record(wire::RecordRequest { seconds, follow, speech }).await;
        Ok(Recording { replies: self.answer(replies)?, client: self.clone() })
    }
}

impl Recording {
    /// The next stretch of tape, for `bunraku_anim::recorder::Writer` to turn into MCAP; `None` at
    /// the end. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let reply = self.replies.message().await.map_err(|status| self.client.error(&status))?;
        Ok(reply.map(|reply| reply.tape))
    }
}
