//! The ways in which a process is told to stop.

use std::io;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;

/// How long a process has to stop by itself, before it is ended.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// Catches Ctrl-C and SIGTERM from now on, and completes at the first.
pub fn interrupted() -> io::Result<impl Future<Output = ()>> {
    let (mut int, mut term) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = int.recv() => {}
            _ = term.recv() => {}
        }
    })
}

/// Completes when standard input closes; or never, if that is not `watched`.
pub fn orphaned(watched: bool) -> io::Result<impl Future<Output = ()>> {
    let (closed, heard) = oneshot::channel();
    if watched {
        std::thread::Builder::new().name("stdin".into()).spawn(move || {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            let _ = closed.send(());
            // There may be no parent left to end a process that is stuck.
            std::thread::sleep(PATIENCE);
            std::process::exit(1);
        })?;
    }
    Ok(async {
        if heard.await.is_err() {
            std::future::pending().await
        }
    })
}
