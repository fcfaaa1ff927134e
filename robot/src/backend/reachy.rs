//! Reachy Mini, through the WebSocket of its maker's daemon.

mod link;
mod message;
#[cfg(test)]
mod tests;

use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bunraku_core::{JointTarget, JointUnit, Name, Rgb, Rig, RobotState};
use bunraku_face::Image;

use self::message::{JOINTS, Pose};
use super::Setup;
use crate::{Backend, Error};

/// That of the daemon's own control loop.
const PERIOD: Duration = Duration::from_millis(20);
/// A daemon that has not given its pose for this long is taken to be gone.
const SILENCE: Duration = Duration::from_secs(1);

/// Gives the daemon's address, and the joints' places.
pub(crate) fn check(&Setup { rig, device, .. }: &Setup) -> Result<(String, [usize; 9]), Error> {
    Ok((address(device).map_err(Error::Reachy)?.into(), places(rig).map_err(Error::Reachy)?))
}

pub(crate) fn open(setup: &Setup) -> Result<Box<dyn Backend>, Error> {
    let (address, places) = check(setup)?;
    let pose = places.map(|place| setup.rig.joints[place].rest);
    let absence = Some(format!("Reachy Mini's daemon at {address} has not answered yet").into());
    let exchange = Exchange { power: true, pose, absence, ..<_>::default() };
    let shared = Shared(Arc::new(Mutex::new(exchange)));
    let (running, ended) = mpsc::channel();
    let theirs = shared.clone();
    std::thread::Builder::new()
        .name("reachy-mini".into())
        .spawn(move || {
            link::keep(&address, &theirs);
            drop(running);
        })
        .map_err(Error::Thread)?;
    Ok(Box::new(Reachy { places, shared, ended }))
}

fn address(device: Option<&str>) -> Result<&str, String> {
    const FORM: &str = "the daemon's HOST:PORT, such as reachy-mini.local:8000";
    let device = device.ok_or_else(|| format!("--device is required: {FORM}"))?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-_:[]".contains(c);
    let is_sound = device.chars().all(is_plain)
        && device.rsplit_once(':').is_some_and(|(host, port)| {
            !host.is_empty() && port.parse::<u16>().is_ok_and(|port| port != 0)
        });
    if is_sound { Ok(device) } else { Err(format!("--device {device:?} is not {FORM}")) }
}

/// Where each of [`JOINTS`] is in the rig.
fn places(rig: &Rig) -> Result<[usize; 9], String> {
    let mut places = [0; 9];
    for (place, (name, unit)) in places.iter_mut().zip(JOINTS) {
        let found = rig.joint_index(name).filter(|&index| rig.joints[index].unit == unit);
        let unit = if unit == JointUnit::Metres { "millimetres" } else { "degrees" };
        *place = found
            .ok_or_else(|| format!("the rig {:?} needs a joint {name:?}, in {unit}", rig.name))?;
    }
    match rig.joints.iter().enumerate().find(|(index, _)| !places.contains(index)) {
        Some((_, joint)) => Err(format!("the robot has no joint {:?}", joint.name)),
        None => Ok(places),
    }
}

/// What the driver and the link's thread leave for each other. Only the newest of each matters.
#[derive(Default)]
struct Exchange {
    /// Not yet sent.
    target: Option<Pose>,
    power: bool,
    /// Whether `power` has yet to be sent. The daemon has other clients, so a repeat is sent too.
    is_ordered: bool,
    closing: bool,
    /// As last measured.
    pose: Pose,
    /// When that was, if the daemon is there and its motors have power.
    powered_at: Option<Instant>,
    /// Why there is no pose from the daemon.
    absence: Option<Name>,
    /// That the daemon has its motors in another mode than enabled.
    refusal: Option<Name>,
}

impl Exchange {
    fn follows(&self) -> bool {
        self.power && self.powered_at.is_some_and(|at| at.elapsed() < SILENCE)
    }
}

/// Its lock is never held across I/O.
#[derive(Clone)]
struct Shared(Arc<Mutex<Exchange>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Exchange> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Reachy {
    places: [usize; 9],
    shared: Shared,
    /// Closes when the link's thread ends.
    ended: Receiver<()>,
}

impl Backend for Reachy {
    fn move_joints(&mut self, _now: Duration, targets: &[JointTarget], _arrival: Duration) {
        let mut exchange = self.shared.lock();
        exchange.target =
            exchange.follows().then(|| self.places.map(|place| targets[place].position));
    }

    fn period(&self) -> Option<Duration> {
        Some(PERIOD)
    }

    fn power(&mut self, _now: Duration, on: bool) {
        let mut exchange = self.shared.lock();
        (exchange.power, exchange.is_ordered) = (on, true);
        exchange.target = exchange.target.filter(|_| on);
    }

    fn drive(&mut self, _now: Duration, _treads: [f32; 2]) {}

    fn light(&mut self, _lights: &[Rgb]) {}

    fn show(&mut self, _image: &Image) {}

    fn measure(&mut self, _now: Duration) -> RobotState {
        let mut joints = vec![0.0; JOINTS.len()];
        let exchange = self.shared.lock();
        for (place, position) in self.places.into_iter().zip(exchange.pose) {
            joints[place] = position;
        }
        let refusal = exchange.refusal.as_ref().filter(|_| exchange.power);
        let problem = exchange.absence.as_ref().or(refusal).cloned();
        RobotState { joints, motors_on: exchange.follows(), problem, ..RobotState::default() }
    }
}

/// The robot holds its last target. Its motors stay as they are, or the head would fall.
impl Drop for Reachy {
    fn drop(&mut self) {
        self.shared.lock().closing = true;
        // Not a join, since looking up a name can take any time.
        let _ = self.ended.recv_timeout(SILENCE);
    }
}
