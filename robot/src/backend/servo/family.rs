//! What differs between the makers: where the registers are, and how numbers are written in them.

use std::f32::consts::TAU;
use std::ops::RangeInclusive;

use rustypot::DynamixelProtocolHandler;

const STEPS_A_TURN: i32 = 4096;
const CENTRE: f32 = 2048.0;
const RADIANS_A_STEP: f32 = TAU / STEPS_A_TURN as f32;

/// An address, and a size in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Register(pub u8, pub u8);

pub(crate) struct Family {
    pub name: &'static str,
    pub protocol: fn() -> DynamixelProtocolHandler,
    /// Whether servos take turns to answer a ping to all.
    pub answers_in_turn: bool,
    /// Whether negative numbers are a sign bit and a magnitude, not two's complement.
    sign_and_magnitude: bool,
    /// The three spans that are read. Their sizes differ, so a late reply passes for no other.
    pub whole: Register,
    pub motion: Register,
    pub health: Register,
    pub model: Register,
    pub mode: Register,
    pub position_mode: i32,
    pub velocity_mode: i32,
    pub torque: Register,
    pub goal: Register,
    pub goal_speed: Register,
    pub position: Register,
    pub speed: Register,
    /// Radians a second for each unit of speed.
    pub speed_unit: f32,
    limits: [Register; 2],
    speed_limit: Option<Register>,
    /// A servo's own ramps. They are zeroed, since the driver has shaped the motion already.
    pub ramps: &'static [Register],
    pub watchdog: Option<Register>,
    pub faults: Register,
    fault_names: [&'static str; 6],
}

pub(crate) static DYNAMIXEL: Family = Family {
    name: "dynamixel",
    protocol: DynamixelProtocolHandler::v2,
    answers_in_turn: true,
    sign_and_magnitude: false,
    whole: Register(0, 136),
    motion: Register(128, 8),
    health: Register(64, 35),
    model: Register(0, 2),
    mode: Register(11, 1),
    position_mode: 3,
    velocity_mode: 1,
    torque: Register(64, 1),
    goal: Register(116, 4),
    goal_speed: Register(104, 4),
    position: Register(132, 4),
    speed: Register(128, 4),
    speed_unit: 0.229 * TAU / 60.0,
    limits: [Register(52, 4), Register(48, 4)],
    speed_limit: Some(Register(44, 4)),
    ramps: &[Register(108, 4), Register(112, 4)],
    watchdog: Some(Register(98, 1)),
    faults: Register(70, 1),
    fault_names: ["supply voltage", "", "overheating", "encoder", "electrical shock", "overload"],
};

pub(crate) static FEETECH: Family = Family {
    name: "feetech",
    protocol: DynamixelProtocolHandler::v1,
    answers_in_turn: false,
    sign_and_magnitude: true,
    whole: Register(0, 66),
    motion: Register(56, 4),
    health: Register(40, 26),
    model: Register(3, 2),
    mode: Register(33, 1),
    position_mode: 0,
    velocity_mode: 1,
    torque: Register(40, 1),
    goal: Register(42, 2),
    goal_speed: Register(46, 2),
    position: Register(56, 2),
    speed: Register(58, 2),
    speed_unit: RADIANS_A_STEP,
    limits: [Register(9, 2), Register(11, 2)],
    speed_limit: None,
    ramps: &[Register(41, 1), Register(44, 2), Register(46, 2)],
    watchdog: None,
    faults: Register(65, 1),
    fault_names: ["supply voltage", "encoder", "overheating", "overcurrent", "", "overload"],
};

/// The bit of the faults, in both families, that a servo can run on with.
pub(super) const VOLTAGE_FAULT: i32 = 1;

impl Family {
    pub fn encode(&self, Register(_, size): Register, value: i32) -> Vec<u8> {
        let bits = if self.sign_and_magnitude && value < 0 { -value | 0x8000 } else { value };
        bits.to_le_bytes()[..size.into()].to_vec()
    }

    pub fn name_faults(&self, bits: i32) -> String {
        let name = |bit: usize| match self.fault_names.get(bit) {
            Some(name) if !name.is_empty() => (*name).to_owned(),
            _ => format!("fault {bit}"),
        };
        (0..8).filter(|bit| bits & (1 << bit) != 0).map(name).collect::<Vec<_>>().join(", ")
    }
}

/// A span of one servo's registers, as they were read.
pub(super) struct Reading {
    pub family: &'static Family,
    pub start: u8,
    pub bytes: Vec<u8>,
}

impl Reading {
    /// The register must be inside the span.
    pub fn get(&self, Register(address, size): Register) -> i32 {
        let bytes = &self.bytes[usize::from(address - self.start)..][..size.into()];
        let bits = bytes.iter().rev().fold(0, |bits, &byte| (bits << 8) | i32::from(byte));
        if self.family.sign_and_magnitude && bits >= 0x8000 { -(bits & 0x7fff) } else { bits }
    }

    /// Within one turn: a limp servo goes on counting past it.
    pub fn step(&self) -> i32 {
        self.get(self.family.position).rem_euclid(STEPS_A_TURN)
    }

    /// The goals that the servo is set to accept.
    pub fn travel(&self) -> RangeInclusive<i32> {
        match self.family.limits.map(|limit| self.get(limit).clamp(0, STEPS_A_TURN - 1)) {
            [low, high] if low < high => low..=high,
            _ => 0..=STEPS_A_TURN - 1,
        }
    }

    pub fn top_speed(&self) -> i32 {
        self.family.speed_limit.map_or(0x7fff, |limit| self.get(limit).max(0))
    }
}

/// Radians from the centre.
pub(super) fn angle_of(step: i32) -> f32 {
    (step as f32 - CENTRE) * RADIANS_A_STEP
}

pub(super) fn step_of(angle: f32) -> i32 {
    (angle / RADIANS_A_STEP + CENTRE).round() as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_family_writes_negative_speeds_its_own_way() {
        for (family, bytes) in
            [(&DYNAMIXEL, vec![0xd4, 0xfe, 0xff, 0xff]), (&FEETECH, vec![0x2c, 0x81])]
        {
            assert_eq!(family.encode(family.speed, -300), bytes);
            assert_eq!(Reading { family, start: family.speed.0, bytes }.get(family.speed), -300);
        }
    }

    #[test]
    fn a_quarter_turn_is_1024_steps_from_the_centre() {
        assert_eq!(step_of(TAU / 4.0), 3072);
        assert!((0..STEPS_A_TURN).all(|step| step_of(angle_of(step)) == step));
    }
}
