//! Keeping tracks from others.

use std::time::Duration;

use bunraku_proto::v1 as wire;

use super::{Body, Request, names};
use crate::Client;

const LEASE: Duration = Duration::from_secs(5);

/// The kind of request that keeps tracks from others. Its [`Handle`](crate::Handle) is the guard:
/// it renews the lease in the background, and dropping it frees the tracks.
#[derive(Clone, Copy, Debug)]
pub enum Lock {}

impl Client {
    /// Keeps tracks from other owners, whose requests go on running, unseen on these tracks.
    pub fn lock(&self, tracks: impl IntoIterator<Item = impl Into<String>>) -> Request<Lock> {
        let lock = wire::LockRequest { tracks: names(tracks), ..Default::default() };
        Request::new(self, Body::Lock(lock)).lease(LEASE)
    }

    /// Stills every motor, for every owner, while the eyes stay alive.
    pub fn quiet(&self) -> Request<Lock> {
        let lock = wire::LockRequest { quiet: true, ..Default::default() };
        Request::new(self, Body::Lock(lock)).lease(LEASE)
    }
}
