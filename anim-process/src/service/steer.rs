//! Live targets at any rate. They are merged here, so that the streamer's thread sees only the
//! newest, a few times a frame.

use std::time::Duration;

use bunraku_core::source::Control;
use bunraku_core::{Input, RequestId};
use bunraku_proto::v1;
use tokio::time::{Instant, sleep_until};
use tonic::{Status, Streaming};

use super::Service;
use crate::wire;

/// The least time between two merged changes of one stream.
const SPACING: Duration = Duration::from_millis(4);

impl Service {
    pub(super) async fn follow(
        &self,
        mut changes: Streaming<v1::ControlRequest>,
    ) -> Result<(), Status> {
        let mut pending: Option<(RequestId, Control)> = None;
        let mut allowed_at = Instant::now();
        loop {
            let ready = tokio::select! {
                biased;
                () = sleep_until(allowed_at), if pending.is_some() => pending.take(),
                change = changes.message() => match change? {
                    Some(change) => {
                        let (id, control) = wire::control(change)?;
                        // Unknown joints would pile up in the merge.
                        control.check(&self.rig()).map_err(|error| wire::input_error(error.into()))?;
                        merge(&mut pending, id, control)
                    }
                    None => break,
                },
            };
            if let Some((id, control)) = ready {
                self.give(Input::Control(id, control)).await?;
                allowed_at = Instant::now() + SPACING;
            }
        }
        match pending {
            Some((id, control)) => self.give(Input::Control(id, control)).await,
            None => Ok(()),
        }
    }
}

/// Folds a change into the pending one if it can, or else takes its place and returns that one.
fn merge(
    pending: &mut Option<(RequestId, Control)>,
    id: RequestId,
    control: Control,
) -> Option<(RequestId, Control)> {
    match (pending.as_mut().filter(|pending| pending.0 == id), control) {
        (Some((_, Control::Targets(old))), Control::Targets(new)) => old.merge(*new),
        (Some((_, Control::Look(old))), Control::Look(new)) => *old = new,
        (Some(_), Control::Renew) => {}
        (_, control) => return pending.replace((id, control)),
    }
    None
}
