//! Robots made of bus servos. The back end leaves what it wants in an [`Exchange`], and a thread
//! of its own does the talking.

mod bus;
mod family;
mod scan;
mod trouble;
mod worker;

use std::os::unix::fs::FileTypeExt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use bunraku_core::{JointTarget, Name, Rgb, RobotState};
use bunraku_face::Image;

use self::family::Family;
pub(crate) use self::family::{DYNAMIXEL, FEETECH};
pub use self::scan::{FoundServo, ServoScan, scan_servos};
use self::worker::Worker;
use super::Setup;
use crate::{Backend, Error, Sim};

const PERIOD: Duration = Duration::from_millis(20);
const USUAL_BAUD: u32 = 1_000_000;

/// Gives the port's path. One that is absent will do, since it may be plugged in later.
pub(crate) fn check<'a>(family: &Family, setup: &Setup<'a>) -> Result<&'a str, Error> {
    let Setup { wiring, device, .. } = *setup;
    let refuse = |lack: &str| Error::Servos(format!("the {} back end needs {lack}", family.name));
    let device = device.ok_or_else(|| refuse("--device PATH, the bus's serial port"))?;
    if wiring.servos.is_empty() && wiring.wheels.is_none() {
        return Err(refuse("a rig with a [[servo]] or [wheels]; `bunraku scan` writes one"));
    }
    if std::fs::metadata(device).is_ok_and(|found| !found.file_type().is_char_device()) {
        return Err(refuse(&format!("a serial port, and {device:?} is not a character device")));
    }
    Ok(device)
}

pub(crate) fn open(family: &'static Family, setup: &Setup) -> Result<Box<dyn Backend>, Error> {
    let (&Setup { rig, wiring, .. }, device) = (setup, check(family, setup)?);
    for (index, joint) in rig.joints.iter().enumerate() {
        if wiring.servos.iter().all(|servo| servo.joint != index) {
            tracing::warn!("the joint {:?} has no [[servo]], so it moves nothing", joint.name);
        }
    }
    if rig.drive.is_some() && wiring.wheels.is_none() {
        tracing::warn!("the rig has no [wheels], so its [drive] moves nothing");
    }
    let positions = vec![None; rig.joints.len()];
    let shared = Shared(Arc::new(Mutex::new(Exchange { positions, ..Exchange::default() })));
    let worker = Worker::new(family, device, rig, wiring, shared.clone());
    let thread = std::thread::Builder::new().name("servo-bus".into()).spawn(|| worker.run());
    let thread = Some(thread.map_err(Error::Thread)?);
    Ok(Box::new(Servos { shared, thread, model: Sim::new(rig) }))
}

/// The newest of what each side has to tell the other. It is never locked during I/O.
#[derive(Default)]
struct Exchange {
    goals: Option<Vec<f32>>,
    /// Metres a second, and when they were asked for.
    treads: Option<([f32; 2], Instant)>,
    limp: bool,
    closing: bool,
    /// For each of the rig's joints, once its servo has been read.
    positions: Vec<Option<f32>>,
    speeds: [f32; 2],
    /// Whether every servo answers and has torque.
    engaged: bool,
    /// Whether the driver has yet to hear of a lapse, however short. Until it has, what it asks
    /// for starts from a pose that is out of date.
    lapsed: bool,
    /// Why the bus is not engaged, or else the faults that its servos are running on with.
    problem: Option<Name>,
}

impl Exchange {
    fn follows(&self) -> bool {
        self.engaged && !self.lapsed && !self.limp
    }

    fn lapse(&mut self) {
        (self.engaged, self.lapsed) = (false, true);
        (self.goals, self.treads, self.speeds) = (None, None, [0.0; 2]);
    }
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Exchange>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Exchange> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Servos {
    shared: Shared,
    thread: Option<JoinHandle<()>>,
    /// Adds the wheels' measured speeds up into odometry, and stands in for joints with no servo.
    model: Sim,
}

impl Servos {
    fn wake(&self) {
        if let Some(thread) = &self.thread {
            thread.thread().unpark();
        }
    }
}

impl Backend for Servos {
    fn move_joints(&mut self, now: Duration, targets: &[JointTarget], arrival: Duration) {
        self.model.move_joints(now, targets, arrival);
        let mut exchange = self.shared.lock();
        if exchange.follows() {
            exchange.goals = Some(targets.iter().map(|target| target.position).collect());
            self.wake();
        }
    }

    fn period(&self) -> Option<Duration> {
        Some(PERIOD)
    }

    fn power(&mut self, _now: Duration, on: bool) {
        let mut exchange = self.shared.lock();
        if std::mem::replace(&mut exchange.limp, !on) == on {
            (exchange.goals, exchange.treads) = (None, None);
        }
        self.wake();
    }

    fn drive(&mut self, _now: Duration, treads: [f32; 2]) {
        let mut exchange = self.shared.lock();
        if treads != [0.0; 2] && exchange.follows() {
            exchange.treads = Some((treads, Instant::now()));
        } else if exchange.treads.take().is_some() {
            // A stop does not wait for the next step.
            self.wake();
        }
    }

    fn light(&mut self, _lights: &[Rgb]) {}

    fn show(&mut self, _image: &Image) {}

    fn measure(&mut self, now: Duration) -> RobotState {
        let mut exchange = self.shared.lock();
        self.model.drive(now, exchange.speeds);
        let mut state = self.model.measure(now);
        for (joint, read) in state.joints.iter_mut().zip(&exchange.positions) {
            *joint = read.unwrap_or(*joint);
        }
        (state.motors_on, state.problem) = (exchange.follows(), exchange.problem.clone());
        exchange.lapsed = false;
        state
    }
}

impl Drop for Servos {
    fn drop(&mut self) {
        self.shared.lock().closing = true;
        self.wake();
        // The process may end next, and the wheels must have been told to stop by then.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
