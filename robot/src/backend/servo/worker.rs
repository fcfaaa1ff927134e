//! The thread that owns the bus: it finds the servos, gives them torque, and steps them.

use std::ops::RangeInclusive;
use std::thread;
use std::time::{Duration, Instant};

use bunraku_core::Rig;
use bunraku_core::wiring::{Servo, Wiring};

use super::bus::Bus;
use super::family::{Family, Reading, Register, VOLTAGE_FAULT, angle_of, step_of};
use super::trouble::Trouble;
use super::{Shared, USUAL_BAUD};

/// A little over the period, so that the driver's steps set the rhythm while there are any.
const IDLE_STEP: Duration = Duration::from_millis(25);
const RETRY: Duration = Duration::from_millis(250);
/// Reads that may fail in a row before the robot stops.
const MISSES: u32 = 8;
/// Steps from one servo's health check to the next one's.
const STEPS_A_CHECK: usize = 4;
/// In units of 20 ms.
const WATCHDOG: i32 = 10;
/// The driver renews the wheels' speeds with each frame, so older ones mean that it has hung.
const TREADS_LAST: Duration = Duration::from_millis(200);
/// For a servo to store a new mode.
const STORING_TIME: Duration = Duration::from_millis(50);
/// The steps, 1.4°, by which a servo may stand outside its stored limits and still get torque.
const LEEWAY: i32 = 16;
/// The most troubles that are logged before the bus works again.
const MAX_TOLD: usize = 32;

enum Role {
    Joint { servo: Servo, travel: RangeInclusive<i32> },
    Wheel { side: usize, gain: f32, top_speed: i32 },
}

struct Motor {
    id: u8,
    name: String,
    role: Role,
    faults: i32,
}

impl Motor {
    fn complaint(&self, family: &Family) -> String {
        format!("servo {} ({}) reports: {}", self.id, self.name, family.name_faults(self.faults))
    }
}

pub(super) struct Worker {
    family: &'static Family,
    device: String,
    baud: u32,
    motors: Vec<Motor>,
    shared: Shared,
    /// What has been logged since the bus last worked.
    told: Vec<Trouble>,
}

impl Worker {
    pub fn new(
        family: &'static Family,
        device: &str,
        rig: &Rig,
        wiring: &Wiring,
        shared: Shared,
    ) -> Self {
        let motor = |id, name, role| Motor { id, name, role, faults: 0 };
        let joints = wiring.servos.iter().map(|&servo| {
            let name = format!("{:?}", rig.joints[servo.joint].name);
            motor(servo.id, name, Role::Joint { servo, travel: 0..=0 })
        });
        let wheels = wiring.wheels.iter().flatten().enumerate().map(|(side, wheel)| {
            let name = ["left wheel", "right wheel"][side].into();
            motor(wheel.id, name, Role::Wheel { side, gain: wheel.gain, top_speed: 0 })
        });
        let (motors, baud) = (joints.chain(wheels).collect(), wiring.baud.unwrap_or(USUAL_BAUD));
        Self { family, device: device.into(), baud, motors, shared, told: Vec::new() }
    }

    pub fn run(mut self) {
        bunraku_audio::ask_for_real_time();
        while !self.is_closing() {
            match Bus::open(self.family, &self.device, self.baud) {
                Ok(mut bus) => self.use_port(&mut bus),
                Err(trouble) => self.suffer(trouble),
            }
        }
    }

    fn is_closing(&self) -> bool {
        self.shared.lock().closing
    }

    /// Until the port fails or the driver ends.
    fn use_port(&mut self, bus: &mut Bus) {
        while !self.is_closing() {
            if let Err(trouble) = self.serve(bus) {
                let _ = self.turn_wheels(bus, [0.0; 2]);
                let is_lost = matches!(trouble, Trouble::Port(_));
                self.suffer(trouble);
                if is_lost {
                    return;
                }
            }
        }
        // Nothing confirms a write, and this one must not be lost.
        for _ in 0..3 {
            let _ = self.turn_wheels(bus, [0.0; 2]);
        }
    }

    fn suffer(&mut self, trouble: Trouble) {
        let cause = self.describe(&trouble);
        let mut exchange = self.shared.lock();
        exchange.lapse();
        exchange.problem = Some(cause.as_str().into());
        drop(exchange);
        if !self.told.contains(&trouble) && self.told.len() < MAX_TOLD {
            tracing::warn!("{cause}; nothing will move until that is put right");
            self.told.push(trouble);
        }
        thread::park_timeout(RETRY);
    }

    fn describe(&self, trouble: &Trouble) -> String {
        let Self { device, baud, motors, .. } = self;
        let cause = trouble.describe(device, |id| {
            let motor = motors.iter().find(|motor| motor.id == id);
            format!("servo {id} ({})", motor.map_or("", |motor| &motor.name))
        });
        match trouble {
            // The advice goes first, since a long list is cut short on its way to the user.
            Trouble::Silent(ids) if ids.len() == motors.len() => format!(
                "no servo of the rig answers at {baud} baud (check their power and cables; \
                 `bunraku scan` finds their ids and baud): {cause}"
            ),
            _ => cause,
        }
    }

    /// Tells the driver of the faults that servos are running on with, or that there are none.
    fn publish_faults(&self) {
        let faulty = self.motors.iter().filter(|motor| motor.faults != 0);
        let faults: Vec<_> = faulty.map(|motor| motor.complaint(self.family)).collect();
        self.shared.lock().problem = (!faults.is_empty()).then(|| faults.join("; ").into());
    }

    /// Until the motors are switched or the driver ends.
    fn serve(&mut self, bus: &mut Bus) -> Result<(), Trouble> {
        // A driver that was killed may have left them running.
        self.turn_wheels(bus, [0.0; 2])?;
        let limp = self.shared.lock().limp;
        if limp {
            self.shared.lock().lapse();
            self.set_all(bus, self.family.torque, 0)?;
            self.survey(bus)?;
            self.shared.lock().problem = None;
        } else {
            self.engage(bus)?;
            self.publish_faults();
            self.shared.lock().engaged = true;
            self.told.clear();
            tracing::info!("every servo on {:?} answers and has torque", self.device);
        }
        let mut misses = 0;
        for step in 0_usize.. {
            let began = Instant::now();
            let exchange = self.shared.lock();
            if exchange.limp != limp {
                break;
            }
            let (goals, treads, closing) =
                (exchange.goals.clone(), exchange.treads, exchange.closing);
            drop(exchange);
            if limp {
                self.set_all(bus, self.family.torque, 0)?;
            } else {
                let treads = treads.filter(|(_, since)| since.elapsed() < TREADS_LAST);
                self.turn_wheels(bus, treads.map_or([0.0; 2], |(speeds, _)| speeds))?;
                // Goals are repeated at rest too, since the last one may have been garbled.
                goals.map_or(Ok(()), |goals| self.move_joints(bus, &goals))?;
            }
            if closing {
                break;
            }
            let ids: Vec<_> = self.motors.iter().map(|motor| motor.id).collect();
            match bus.read_all(&ids, self.family.motion) {
                Ok(readings) => {
                    misses = 0;
                    self.publish(&readings);
                }
                Err(Trouble::Servo(..) | Trouble::Silent(_)) if misses + 1 < MISSES => misses += 1,
                Err(trouble) => return Err(trouble),
            }
            if misses == 0 && !limp && step.is_multiple_of(STEPS_A_CHECK) {
                self.check_health(bus, step / STEPS_A_CHECK % ids.len())?;
            }
            thread::park_timeout(IDLE_STEP.saturating_sub(began.elapsed()));
        }
        Ok(())
    }

    /// Gives every servo torque where it stands, or none if one is not fit to have it.
    fn engage(&mut self, bus: &mut Bus) -> Result<(), Trouble> {
        let family = self.family;
        let mut readings = self.survey(bus)?;
        for (motor, reading) in self.motors.iter().zip(&mut readings) {
            let faults = reading.get(family.faults);
            if faults & !VOLTAGE_FAULT != 0 && reading.get(family.torque) == 0 {
                return Err(shut_down(family, motor.id, faults));
            }
            let mode = match motor.role {
                Role::Joint { .. } => family.position_mode,
                Role::Wheel { .. } => family.velocity_mode,
            };
            if reading.get(family.mode) != mode {
                bus.write(family.torque, [(motor.id, 0)])?;
                bus.write(family.mode, [(motor.id, mode)])?;
                thread::sleep(STORING_TIME);
                *reading = bus.survey(motor.id)?;
                if reading.get(family.mode) != mode {
                    return Err(Trouble::Servo(motor.id, "does not change its mode".into()));
                }
            }
        }
        // A watchdog that has tripped refuses goals until it is cleared.
        family.watchdog.map_or(Ok(()), |watchdog| self.set_all(bus, watchdog, 0))?;
        self.turn_wheels(bus, [0.0; 2])?;
        let mut goals = Vec::new();
        for (motor, reading) in self.motors.iter_mut().zip(&readings) {
            match &mut motor.role {
                Role::Joint { travel, .. } => {
                    *travel = reading.travel();
                    goals.push((motor.id, first_goal(motor.id, reading.step(), travel)?));
                }
                Role::Wheel { top_speed, .. } => *top_speed = reading.top_speed(),
            }
        }
        bus.write(family.goal, goals.iter().copied())?;
        for &(id, goal) in &goals {
            if bus.survey(id)?.get(family.goal) != goal {
                return Err(Trouble::Servo(id, "does not take its position as its goal".into()));
            }
        }
        for &ramp in family.ramps {
            self.set_all(bus, ramp, 0)?;
        }
        self.set_all(bus, family.torque, 1)?;
        family.watchdog.map_or(Ok(()), |watchdog| self.set_all(bus, watchdog, WATCHDOG))?;
        let readings = self.survey(bus)?;
        self.publish(&readings);
        readings.iter().enumerate().try_for_each(|(index, reading)| self.judge(index, reading))
    }

    /// It goes on past a silent servo so as to name them all, unless there is more urgent work.
    fn survey(&self, bus: &mut Bus) -> Result<Vec<Reading>, Trouble> {
        let (mut readings, mut silent, limp) = (Vec::new(), Vec::new(), self.shared.lock().limp);
        for motor in &self.motors {
            match bus.survey(motor.id) {
                Ok(reading) => readings.push(reading),
                Err(Trouble::Silent(ids)) => silent.extend(ids),
                Err(trouble) => return Err(trouble),
            }
            if !silent.is_empty() && (self.is_closing() || self.shared.lock().limp != limp) {
                break;
            }
        }
        if silent.is_empty() { Ok(readings) } else { Err(Trouble::Silent(silent)) }
    }

    fn check_health(&mut self, bus: &mut Bus, index: usize) -> Result<(), Trouble> {
        // A servo that stays silent is caught by the reads of each step.
        let reading = bus.read(self.motors[index].id, self.family.health);
        reading.map_or(Ok(()), |reading| self.judge(index, &reading))?;
        self.publish_faults();
        Ok(())
    }

    fn judge(&mut self, index: usize, reading: &Reading) -> Result<(), Trouble> {
        let (family, motor) = (self.family, &mut self.motors[index]);
        let (id, faults) = (motor.id, reading.get(family.faults));
        let known = std::mem::replace(&mut motor.faults, faults);
        match reading.get(family.torque) {
            0 if faults != 0 => return Err(shut_down(family, id, faults)),
            0 => return Err(Trouble::Servo(id, "has no torque, as after a dip in power".into())),
            _ if faults & !known != 0 => tracing::warn!("{}", motor.complaint(family)),
            _ => {}
        }
        if family.watchdog.is_some_and(|watchdog| reading.get(watchdog) != WATCHDOG) {
            return Err(Trouble::Servo(id, "was stopped by its bus watchdog".into()));
        }
        Ok(())
    }

    fn publish(&self, readings: &[Reading]) {
        let mut exchange = self.shared.lock();
        for (motor, reading) in self.motors.iter().zip(readings) {
            match motor.role {
                Role::Joint { servo: Servo { joint, zero, gain, .. }, .. } => {
                    exchange.positions[joint] = Some((angle_of(reading.step()) - zero) / gain);
                }
                Role::Wheel { side, gain, .. } => {
                    let speed = reading.get(self.family.speed) as f32 * self.family.speed_unit;
                    exchange.speeds[side] = speed / gain;
                }
            }
        }
    }

    fn set_all(&self, bus: &mut Bus, register: Register, value: i32) -> Result<(), Trouble> {
        bus.write(register, self.motors.iter().map(|motor| (motor.id, value)))
    }

    fn move_joints(&self, bus: &mut Bus, positions: &[f32]) -> Result<(), Trouble> {
        let goals = self.motors.iter().filter_map(|motor| {
            let Role::Joint { servo, travel } = &motor.role else { return None };
            let step = step_of(servo.zero + servo.gain * positions.get(servo.joint)?);
            Some((motor.id, within(step, travel)))
        });
        bus.write(self.family.goal, goals)
    }

    fn turn_wheels(&self, bus: &mut Bus, treads: [f32; 2]) -> Result<(), Trouble> {
        let wheels = self.motors.iter().filter_map(|motor| {
            let Role::Wheel { side, gain, top_speed } = motor.role else { return None };
            Some((motor.id, treads[side] * gain / self.family.speed_unit, top_speed as f32))
        });
        // A servo ignores a speed over its limit. Both slow down together, so an arc keeps its radius.
        let share = wheels.clone().map(|(_, speed, top)| top / speed.abs()).fold(1.0, f32::min);
        let speeds = wheels.map(|(id, speed, _)| (id, (speed * share).round() as i32));
        bus.write(self.family.goal_speed, speeds)
    }
}

fn within(step: i32, travel: &RangeInclusive<i32>) -> i32 {
    step.clamp(*travel.start(), *travel.end())
}

/// A servo takes no goal outside its stored limits, so from out there torque would make it jump.
fn first_goal(id: u8, step: i32, travel: &RangeInclusive<i32>) -> Result<i32, Trouble> {
    let goal = within(step, travel);
    if (goal - step).abs() <= LEEWAY {
        return Ok(goal);
    }
    let [low, high] = [travel.start(), travel.end()].map(|&end| angle_of(end).to_degrees());
    let what = format!(
        "stands outside the limits stored in it, {low:.0}° to {high:.0}° from its centre, and \
         would jump; turn it inside them by hand"
    );
    Err(Trouble::Servo(id, what))
}

fn shut_down(family: &Family, id: u8, faults: i32) -> Trouble {
    let faults = family.name_faults(faults);
    Trouble::Servo(id, format!("has shut down ({faults}), and needs its power cycled"))
}
