//! The driver as a running service: a listener, a thread and a real clock around [`Driver`].

use std::net::SocketAddr;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant, SystemTime};

use bunraku_clad::{Incoming, Key, Listener, Order, Pace, Peer, SpeakerReading};
use bunraku_core::Rig;
use bunraku_core::wiring::Wiring;
use tokio::sync::oneshot;

use crate::journal::Journal;
use crate::speaker::{Loudspeaker, RobotSpeaker};
use crate::{BACKENDS, Driver, Error, Output, Stop};

/// Messages that may wait for the driver's thread. The link reads no more while it is full.
const INBOX: usize = 256;
/// How long the joints get to come to rest when the driver ends.
const BRAKING_TIME: Duration = Duration::from_secs(3);
/// How long stopping waits for the log to be written.
const LOG_PATIENCE: Duration = Duration::from_secs(1);

/// What to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// The name of one of the [`BACKENDS`].
    pub backend: String,
    /// Where senders connect. With port 0, [`Robot::address`] tells which was chosen.
    pub listen: SocketAddr,
    /// Where the hardware is, for a back end that has any.
    pub device: Option<String>,
    /// The robot.
    pub rig: Rig,
    /// How its parts are connected.
    pub wiring: Wiring,
    /// A file to replace with a trace of what is applied.
    pub log: Option<PathBuf>,
}

impl Config {
    /// With no device, wiring or log.
    pub fn new(backend: impl Into<String>, listen: SocketAddr, rig: Rig) -> Self {
        let (backend, wiring) = (backend.into(), Wiring::default());
        Self { backend, listen, device: None, rig, wiring, log: None }
    }
}

/// A running driver. Dropping it stops the robot too, but waits for nothing.
#[derive(Debug)]
pub struct Robot {
    switch: Switch,
    listener: Listener,
    stopped: oneshot::Receiver<()>,
    written: oneshot::Receiver<()>,
}

/// Ends the driver's thread when dropped, ahead of whatever is in its inbox.
#[derive(Debug)]
struct Switch {
    off: Arc<AtomicBool>,
    inbox: SyncSender<Option<Incoming>>,
}

impl Drop for Switch {
    fn drop(&mut self) {
        self.off.store(true, Ordering::Release);
        // Only to wake it: if the inbox is full, it is awake already.
        let _ = self.inbox.try_send(None);
    }
}

impl Robot {
    /// Opens the back end and listens for a sender. Call it inside a tokio runtime.
    ///
    /// With a key it is only for senders that have it. Beyond loopback there must be one.
    pub fn start(config: Config, key: Option<&Key>) -> Result<Self, Error> {
        let Config { backend, listen, device, rig, wiring, log } = config;
        let info = BACKENDS.iter().find(|info| info.name == backend);
        let info = info.ok_or(Error::UnknownBackend(backend))?;
        info.check(&rig, &wiring, device.as_deref())?;

        // The port comes first, so that a driver started twice leaves the first one's log and
        // device alone.
        let (inbox, arrivals) = mpsc::sync_channel(INBOX);
        let listener = Listener::bind(listen, key, &rig, info.name, inbox.clone())?;
        let (journal, written) = Journal::start(rig.clone(), log)?;
        let parts = crate::parts::Parts::open(&wiring)?;
        let backend = (info.open)(&crate::backend::Setup {
            rig: &rig,
            wiring: &wiring,
            device: device.as_deref(),
        })?;
        let address = listener.address();
        tracing::info!(backend = info.name, rig = ?rig.name, "the robot driver listens on {address}");

        let switch = Switch { off: Arc::default(), inbox };
        let off = Arc::clone(&switch.off);
        let mut driver = Driver::new(rig, backend);
        driver.parts = parts;
        let service = Service {
            driver,
            journal,
            peer: None,
            speaker: RobotSpeaker::default(),
            epoch: Instant::now(),
        };
        let stopped = spawn("robot-driver", move || service.run(&arrivals, &off))?;
        Ok(Self { switch, listener, stopped, written })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.listener.address()
    }

    /// Stops the robot, then tells the sender, then finishes the log.
    pub async fn stop(self) {
        drop(self.switch);
        let _ = self.stopped.await;
        self.listener.close().await;
        if tokio::time::timeout(LOG_PATIENCE, self.written).await.is_err() {
            tracing::warn!("the log's last lines could not be written in time");
        }
    }
}

/// Starts a thread. The receiver ends when the thread does, and needs no thread to wait on it.
pub(crate) fn spawn(
    name: &str,
    work: impl FnOnce() + Send + 'static,
) -> Result<oneshot::Receiver<()>, Error> {
    let (running, ended) = oneshot::channel();
    let work = move || {
        work();
        drop(running);
    };
    std::thread::Builder::new().name(name.into()).spawn(work).map_err(Error::Thread)?;
    Ok(ended)
}

/// What the driver's thread owns.
struct Service {
    driver: Driver,
    journal: Journal,
    peer: Option<Peer>,
    speaker: RobotSpeaker,
    epoch: Instant,
}

impl Service {
    fn run(mut self, arrivals: &Receiver<Option<Incoming>>, off: &AtomicBool) {
        bunraku_audio::ask_for_real_time();
        // Even a bug must not leave the treads running. The panic has been printed already.
        let _ = panic::catch_unwind(AssertUnwindSafe(|| self.serve(arrivals, off)));
        self.step(Driver::shut_down);
        let limit = self.epoch.elapsed() + BRAKING_TIME;
        while let Some(wake) = self.driver.next_wake().filter(|&wake| wake < limit) {
            std::thread::sleep(wake.saturating_sub(self.epoch.elapsed()));
            self.step(Driver::poll);
        }
    }

    fn serve(&mut self, arrivals: &Receiver<Option<Incoming>>, off: &AtomicBool) {
        // Checked before each wait too, since the call that wakes it may have gone with a backlog.
        while !off.load(Ordering::Acquire) {
            let wake = self.driver.next_wake().unwrap_or(Duration::MAX);
            let first = arrivals.recv_timeout(wake.saturating_sub(self.epoch.elapsed())).ok();
            if off.load(Ordering::Acquire) {
                return;
            }
            // All of a backlog is taken in before the poll, which then applies only its newest
            // frame; but no flood can put the poll off for long.
            for incoming in first.into_iter().chain(arrivals.try_iter().take(INBOX)).flatten() {
                self.handle(incoming);
            }
            self.step(Driver::poll);
        }
    }

    fn handle(&mut self, incoming: Incoming) {
        match incoming {
            Incoming::Connected(peer) => {
                self.peer = Some(peer);
                self.step(Driver::connect);
            }
            Incoming::Frame(frame, timing) => self.step(|d, now| d.receive(now, *frame, timing)),
            Incoming::Events { due, names } => self.driver.receive_events(due, names),
            Incoming::Halt { sent } => self.step(|driver, now| driver.halt(now, sent)),
            Incoming::Offer(pictures) => self.step(|driver, _| driver.offer(pictures)),
            Incoming::Picture(id, png) => self.driver.receive_picture(id, png),
            Incoming::Sound(at, pcm) => self.speaker().play(at, &pcm),
            Incoming::Hush => self.speaker().hush(),
            Incoming::Order(id, order) => {
                let mut answer = Ok(());
                self.step(|driver, now| answer = driver.order(now, order));
                let has_its_own = self.driver.backend_mut().speaker().is_some();
                if order == Order::Speaker && answer.is_ok() && !has_its_own {
                    self.speaker.open();
                }
                if let Some(peer) = &self.peer {
                    peer.answer(id, answer);
                }
            }
            Incoming::Disconnected => {
                self.peer = None;
                self.step(Driver::disconnect);
            }
        }
    }

    /// Calls the driver with the time, and passes on what it says.
    fn step(&mut self, call: impl FnOnce(&mut Driver, Duration)) {
        let wall_clock = SystemTime::now();
        call(&mut self.driver, self.epoch.elapsed());
        let mut has_reported = false;
        for output in self.driver.outputs().collect::<Vec<_>>() {
            match (output, &mut self.peer) {
                (Output::Applied(applied), _) => {
                    if matches!(
                        applied.stopped,
                        Some(Stop::Silence | Stop::LinkClosed | Stop::Shutdown)
                    ) {
                        self.speaker().hush();
                    }
                    self.journal.applied(applied, wall_clock);
                }
                (Output::Warning(warning), _) => self.journal.warn(warning),
                (Output::State(state), Some(peer)) => {
                    peer.report(state);
                    has_reported = true;
                }
                (Output::Want { pictures, urgent }, Some(peer)) => peer.want(pictures, urgent),
                (Output::State(_) | Output::Want { .. }, None) => {}
            }
        }
        if has_reported {
            self.send_pace();
        }
    }

    fn speaker(&mut self) -> &mut dyn Loudspeaker {
        self.driver.backend_mut().speaker().unwrap_or(&mut self.speaker)
    }

    fn send_pace(&mut self) {
        let speaker = self.speaker().read().and_then(|reading| {
            let at = self.driver.senders_time(reading.at.saturating_duration_since(self.epoch))?;
            let bunraku_audio::Reading { heard, lead, latency, underruns, .. } = reading;
            Some(SpeakerReading { at, heard, lead, latency, underruns })
        });
        if let Some((peer, pace)) = self.peer.as_ref().zip(self.driver.pace()) {
            peer.pace(Pace { speaker, ..pace });
        }
    }
}
