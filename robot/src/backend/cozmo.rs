//! An unmodified Cozmo, over its Wi-Fi protocol.
//!
//! [`Session`] is the whole protocol, on made-up time. This file adds a socket and a thread.

mod face;
mod link;
mod message;
mod session;
mod sound;
mod stream;
#[cfg(test)]
mod test;

use std::io;
use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use bunraku_audio::{ClockSource, Reading};
use bunraku_core::{JointTarget, Name, Rgb, RobotState, Samples};
use bunraku_face::Image;

use self::session::Session;
use super::Setup;
use crate::{Backend, Error, Loudspeaker, Stop};

/// How long the last stop may take to be acknowledged, when the driver ends.
const FAREWELL: Duration = Duration::from_secs(1);
/// The pause before a new socket is tried.
const RETRY: Duration = Duration::from_millis(500);
const SILENT: &str = "it does not answer";

/// Gives the robot's address.
pub(crate) fn check(&Setup { rig, device, .. }: &Setup) -> Result<SocketAddrV4, Error> {
    let refuse = Error::Cozmo;
    let example = "the robot's IPv4 address and port, such as 172.31.1.1:5551";
    let device = device.ok_or_else(|| refuse(format!("it needs --device, {example}")))?;
    let address: SocketAddrV4 =
        device.parse().map_err(|_| refuse(format!("--device {device:?} is not {example}")))?;
    let names: Vec<&str> = rig.joints.iter().map(|joint| &*joint.name).collect();
    let fits = rig.screen.is_none_or(|screen| (screen.width, screen.height) == (128, 64));
    if names != ["head", "lift"] || !fits {
        let needs = "the joints head and lift, in that order, and a screen of 128 x 64";
        return Err(refuse(format!("the rig {:?} must have {needs}", rig.name)));
    }
    Ok(address)
}

fn absence(address: SocketAddrV4, cause: impl std::fmt::Display) -> Name {
    format!("no Cozmo at {address}: {cause}; is this machine on its Wi-Fi?").into()
}

pub(crate) fn open(setup: &Setup) -> Result<Box<dyn Backend>, Error> {
    let address = check(setup)?;
    let shared = Arc::new(Shared {
        absence: Mutex::new(absence(address, SILENT)),
        session: Mutex::new(Session::new(Duration::ZERO)),
        epoch: Instant::now(),
        closing: AtomicBool::new(false),
    });
    let theirs = Arc::clone(&shared);
    let thread = std::thread::Builder::new().name("cozmo".into());
    let thread = thread.spawn(move || theirs.run(address)).map_err(Error::Thread)?;
    let rest = setup.rig.joints.iter().map(|joint| joint.rest).collect();
    Ok(Box::new(Cozmo { shared, thread: Some(thread), rest }))
}

struct Cozmo {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
    /// The pose to report while the robot is absent.
    rest: Vec<f32>,
}

struct Shared {
    /// Never held across a call to the socket.
    session: Mutex<Session>,
    /// What to say while it does not report.
    absence: Mutex<Name>,
    epoch: Instant,
    closing: AtomicBool,
}

impl Shared {
    fn session(&self) -> MutexGuard<'_, Session> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn absence(&self) -> MutexGuard<'_, Name> {
        self.absence.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn now(&self) -> Duration {
        self.epoch.elapsed()
    }

    fn is_closing(&self) -> bool {
        self.closing.load(Ordering::Acquire)
    }

    fn run(&self, address: SocketAddrV4) {
        let mut has_warned = false;
        while !self.is_closing() {
            let Err(cause) = self.converse(address, &mut has_warned) else { return };
            *self.session() = Session::new(self.now() + RETRY);
            let problem = absence(address, cause);
            if !std::mem::replace(&mut has_warned, true) {
                tracing::warn!("{problem}");
            }
            *self.absence() = problem;
            std::thread::sleep(RETRY);
        }
    }

    /// One connection. Each has a new socket, since the robot tells them apart by their port.
    fn converse(&self, address: SocketAddrV4, has_warned: &mut bool) -> io::Result<()> {
        let is_local = address.ip().is_loopback();
        let ours = if is_local { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED };
        let socket = UdpSocket::bind((ours, 0))?;
        socket.connect(address)?;
        socket.set_read_timeout(Some(link::GAP))?;
        socket.set_write_timeout(Some(link::GAP))?;
        let (mut buffer, mut leave_by, mut was_ready) = ([0; 2_048], None, false);
        loop {
            // A failure either way is a lost datagram: only silence ends the link.
            let received = socket.recv(&mut buffer);
            let (now, mut session) = (self.now(), self.session());
            if let Ok(length) = received {
                session.receive(now, &buffer[..length]);
            }
            if self.is_closing() && leave_by.is_none() {
                session.stop_everything(now);
                leave_by = Some(now + FAREWELL);
            }
            if leave_by.is_some_and(|by| now >= by || session.has_stopped()) {
                let farewell = session.farewell();
                drop(session);
                if let Some(farewell) = farewell {
                    let _ = socket.send(&farewell);
                }
                return Ok(());
            }
            if let Some(cause) = session.fault(now) {
                return Err(io::Error::other(cause));
            }
            let (datagram, is_ready) = (session.poll(now), session.is_ready(now));
            drop(session);
            if let Some(datagram) = datagram {
                let _ = socket.send(&datagram);
            }
            if is_ready && !std::mem::replace(&mut was_ready, true) {
                *has_warned = false;
                *self.absence() = absence(address, SILENT);
                tracing::info!("Cozmo at {address} is ready");
            }
        }
    }
}

impl Drop for Cozmo {
    fn drop(&mut self) {
        self.shared.closing.store(true, Ordering::Release);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

impl Backend for Cozmo {
    fn move_joints(&mut self, now: Duration, targets: &[JointTarget], arrival: Duration) {
        self.shared.session().move_joints(self.shared.now(), targets, arrival.saturating_sub(now));
    }

    /// Cozmo's motors cannot be made limp. The driver has stopped them, and sends no more motion.
    fn power(&mut self, _now: Duration, _on: bool) {}

    fn drive(&mut self, _now: Duration, treads: [f32; 2]) {
        self.shared.session().drive(self.shared.now(), treads);
    }

    fn stopped(&mut self, why: Stop) {
        match why {
            // The ordinary end of a move, which must keep its length.
            Stop::Expired => {}
            Stop::Halt | Stop::Danger(_) => self.shared.session().stop_treads(),
            _ => self.shared.session().stop_everything(self.shared.now()),
        }
    }

    fn light(&mut self, lights: &[Rgb]) {
        self.shared.session().stream.light(lights);
    }

    fn show(&mut self, image: &Image) {
        let face = face::Face::from_pixels(image.pixels());
        self.shared.session().stream.show(face);
    }

    fn measure(&mut self, _now: Duration) -> RobotState {
        let (now, session) = (self.shared.now(), self.shared.session());
        let (state, is_heard) = (session.state(now), session.is_heard(now));
        drop(session);
        let at_rest = || RobotState { joints: self.rest.clone(), ..RobotState::default() };
        let state = state.unwrap_or_else(at_rest);
        let problem = (!state.motors_on).then(|| match is_heard {
            true => "Cozmo is calibrating its head and lift".into(),
            false => self.shared.absence().clone(),
        });
        RobotState { problem, ..state }
    }

    fn speaker(&mut self) -> Option<&mut dyn Loudspeaker> {
        Some(self)
    }
}

impl Loudspeaker for Cozmo {
    fn read(&mut self) -> Option<Reading> {
        let (now, session) = (self.shared.now(), self.shared.session());
        Some(Reading {
            heard: session.stream.heard(now).filter(|_| session.is_ready(now))?,
            at: self.shared.epoch + now,
            lead: stream::SOUND_LEAD.into(),
            latency: stream::AHEAD.into(),
            source: ClockSource::Device,
            underruns: session.stream.underruns,
        })
    }

    fn play(&mut self, at: Samples, pcm: &[i16]) {
        self.shared.session().stream.sound.play(at, pcm);
    }

    fn hush(&mut self) {
        self.shared.session().stream.sound.hush();
    }
}
