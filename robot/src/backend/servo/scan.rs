//! Finding out what is on a bus. Nothing is written to any servo.

use super::USUAL_BAUD;
use super::bus::Bus;
use super::family::{DYNAMIXEL, FEETECH, Reading, angle_of};
use super::trouble::Trouble;
use crate::Error;

/// The speeds at which servos leave their makers, the likeliest first.
const BAUDS: [u32; 3] = [USUAL_BAUD, 57_600, 115_200];

/// What is on a bus.
#[derive(Clone, Debug, PartialEq)]
pub struct ServoScan {
    /// The speed at which it answered, in bits a second.
    pub baud: u32,
    /// The servos, by id.
    pub servos: Vec<FoundServo>,
    /// A sentence about each id that answered a ping but could not be read.
    pub problems: Vec<String>,
}

/// A servo that answered.
#[derive(Clone, Debug, PartialEq)]
pub struct FoundServo {
    /// Its id on the bus.
    pub id: u8,
    /// Its maker's model number.
    pub model: i32,
    /// Where it stands, in radians from its centre.
    pub angle: f32,
    /// The ends of the travel that it is set to allow, likewise.
    pub travel: [f32; 2],
    /// Whether it is in velocity mode.
    pub is_wheel: bool,
    /// Its faults in words; empty if it has none.
    pub faults: String,
}

/// Lists the servos of a back end's bus, at `baud` or else at the first usual speed at which any
/// answers. It blocks for several seconds, and finding none is an error.
pub fn scan_servos(backend: &str, device: &str, baud: Option<u32>) -> Result<ServoScan, Error> {
    let family = [&DYNAMIXEL, &FEETECH].into_iter().find(|family| family.name == backend);
    let family = family.ok_or_else(|| Error::Servos(format!("{backend:?} is no servo bus")))?;
    let describe = |trouble: Trouble| trouble.describe(device, |id| format!("servo {id}"));
    let bauds = baud.map_or(BAUDS.to_vec(), |baud| vec![baud]);
    for &baud in &bauds {
        let fail = |trouble| Error::Servos(describe(trouble));
        let mut bus = Bus::open(family, device, baud).map_err(fail)?;
        let ids = bus.roll_call().map_err(fail)?;
        let mut scan = ServoScan { baud, servos: Vec::new(), problems: Vec::new() };
        for &id in &ids {
            match bus.survey(id) {
                Ok(reading) => scan.servos.push(found(id, &reading)),
                Err(trouble) => scan.problems.push(describe(trouble)),
            }
        }
        if !ids.is_empty() {
            return Ok(scan);
        }
    }
    Err(Error::Servos(format!(
        "no {backend} servo answers on {device:?} at {bauds:?} baud; check the servos' power and \
         cables, or give another --baud"
    )))
}

fn found(id: u8, reading: &Reading) -> FoundServo {
    let (family, travel) = (reading.family, reading.travel());
    FoundServo {
        id,
        model: reading.get(family.model),
        angle: angle_of(reading.step()),
        travel: [*travel.start(), *travel.end()].map(angle_of),
        is_wheel: reading.get(family.mode) == family.velocity_mode,
        faults: family.name_faults(reading.get(family.faults)),
    }
}
