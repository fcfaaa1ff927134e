//! The thread that talks to the daemon, and finds it again when it has gone.

use std::convert::Infallible;
use std::error::Error;
use std::io::{self, ErrorKind};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use tungstenite::protocol::WebSocketConfig;
use tungstenite::{HandshakeError, Message, WebSocket};

use super::message::{self, Heard};
use super::{SILENCE, Shared};

/// The longest that a target waits behind a read.
const POLL: Duration = Duration::from_millis(4);
const RETRY: Duration = Duration::from_millis(500);
/// The daemon sends every client the recordings that any of them makes.
const MAX_MESSAGE: usize = 16 << 20;

type Fault = Box<dyn Error>;

/// Runs until the back end is dropped.
pub(super) fn keep(address: &str, shared: &Shared) {
    let mut has_warned = false;
    loop {
        let on_pose = || {
            tracing::info!("Reachy Mini's daemon answers at {address}");
            has_warned = false;
        };
        let Err(cause) = connect(address).and_then(|socket| converse(socket, shared, on_pose));
        let absence = format!("no Reachy Mini daemon at {address}: {cause}");
        let mut exchange = shared.lock();
        (exchange.powered_at, exchange.target, exchange.refusal) = (None, None, None);
        exchange.absence = Some(absence.as_str().into());
        if exchange.closing {
            return;
        }
        drop(exchange);
        if !std::mem::replace(&mut has_warned, true) {
            tracing::warn!("{absence}; trying again");
        }
        std::thread::sleep(RETRY);
        if shared.lock().closing {
            return;
        }
    }
}

fn connect(address: &str) -> Result<WebSocket<TcpStream>, Fault> {
    let mut stream = Err(io::Error::other("the name has no address"));
    for candidate in address.to_socket_addrs()? {
        stream = stream.or_else(|_| TcpStream::connect_timeout(&candidate, SILENCE));
    }
    let stream = stream?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(SILENCE))?;
    stream.set_write_timeout(Some(SILENCE))?;
    let config = WebSocketConfig::default()
        .read_buffer_size(4096)
        .max_message_size(Some(MAX_MESSAGE))
        .max_frame_size(Some(MAX_MESSAGE));
    let url = format!("ws://{address}/ws/sdk");
    match tungstenite::client::client_with_config(url, stream, Some(config)) {
        Ok((socket, _)) => {
            socket.get_ref().set_read_timeout(Some(POLL))?;
            Ok(socket)
        }
        Err(HandshakeError::Interrupted(_)) => Err("it does not answer".into()),
        Err(HandshakeError::Failure(cause)) => Err(cause.into()),
    }
}

/// Ends with the reason why. `on_pose` is called for the first pose alone.
fn converse(
    mut socket: WebSocket<TcpStream>,
    shared: &Shared,
    on_pose: impl FnOnce(),
) -> Result<Infallible, Fault> {
    let mut on_pose = Some(on_pose);
    let (mut heard, mut heard_at) = (Heard::default(), Instant::now());
    let mut mode = None;
    shared.lock().is_ordered = true;
    loop {
        // Before reading, so that what piled up while this process stood still is never believed.
        if heard_at.elapsed() >= SILENCE {
            return Err(format!("it has not given its pose for {SILENCE:?}").into());
        }
        let (power, target, closing) = {
            let mut exchange = shared.lock();
            let power = std::mem::take(&mut exchange.is_ordered).then_some(exchange.power);
            (power, exchange.target.take(), exchange.closing)
        };
        if let Some(power) = power {
            socket.send(Message::text(message::power(power)))?;
        }
        if let Some(target) = target {
            socket.send(Message::text(message::target(target)))?;
        }
        if closing {
            socket.close(None)?;
            // To leave with messages unread would reset the connection, and lose the last target.
            socket.get_ref().set_read_timeout(Some(RETRY))?;
            while heard_at.elapsed() < SILENCE && socket.read().is_ok() {}
            return Err("the driver is ending".into());
        }
        match socket.read() {
            Ok(Message::Text(text)) => {
                let Some(pose) = heard.take(&text).filter(|_| heard_at.elapsed() < SILENCE) else {
                    continue;
                };
                heard_at = Instant::now();
                if let Some(on_pose) = on_pose.take() {
                    on_pose();
                }
                if heard.mode != mode {
                    mode.clone_from(&heard.mode);
                    note_mode(&heard, shared);
                }
                let mut exchange = shared.lock();
                (exchange.pose, exchange.absence) = (pose, None);
                exchange.powered_at = heard.motors_on().then_some(heard_at);
            }
            Ok(_) => {}
            Err(tungstenite::Error::Io(cause)) if is_a_pause(&cause) => {}
            Err(cause) => return Err(cause.into()),
        }
    }
}

fn note_mode(heard: &Heard, shared: &Shared) {
    let Some(mode) = &heard.mode else { return };
    let news = format!("Reachy Mini's daemon has its motors {mode:?}");
    tracing::info!("{news}");
    let refusal = || format!("{news}; `bunraku motors on` asks it to enable them").into();
    shared.lock().refusal = (!heard.motors_on()).then(refusal);
}

fn is_a_pause(cause: &io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}
