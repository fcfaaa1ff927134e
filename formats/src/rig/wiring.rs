//! A rig file's tables about hardware: servos, wheels, the framebuffer and the lights.

use std::f64::consts::TAU;

use bunraku_core::wiring::{Ddp, Framebuffer, PixelFormat, Servo, Wheel, Wiring};
use bunraku_core::{JointUnit, Rig};
use serde::Deserialize;

use super::RigFile;
use super::map::joint_named;
use crate::text::keyword;
use crate::toml_text::Toml;

/// Higher ids are reserved on both kinds of bus.
const MAX_ID: u8 = 252;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [bus] table")]
pub(super) struct BusTable {
    baud: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[servo]] table")]
pub(super) struct ServoTable {
    joint: String,
    id: u8,
    #[serde(default)]
    reversed: bool,
    #[serde(default)]
    zero_deg: f64,
    gear: Option<f64>,
    mm_per_turn: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [wheels] table")]
pub(super) struct WheelsTable {
    left_id: u8,
    right_id: u8,
    #[serde(default)]
    left_reversed: bool,
    #[serde(default)]
    right_reversed: bool,
    diameter_mm: f64,
    gear: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [framebuffer] table")]
pub(super) struct FramebufferTable {
    path: String,
    format: Option<String>,
    stride_bytes: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [ddp] table")]
pub(super) struct DdpTable {
    address: String,
    #[serde(default)]
    first_light: u16,
}

pub(super) fn read(toml: &Toml, file: &RigFile, rig: &Rig) -> Result<Wiring, String> {
    let mut wiring = Wiring::default();
    let mut ids = Vec::new();
    let mut claim = |id: u8| match id {
        _ if id > MAX_ID => Err(format!("an id must be 0 to {MAX_ID}, not {id}")),
        _ if ids.contains(&id) => Err(format!("two servos have the id {id}")),
        _ => {
            ids.push(id);
            Ok(())
        }
    };
    if let Some(table) = &file.bus {
        let baud = Some(table.as_ref().baud).filter(|baud| (9_600..=12_000_000).contains(baud));
        wiring.baud =
            Some(baud.ok_or_else(|| toml.at(table.span(), "baud must be 9,600 to 12,000,000"))?);
    }
    for table in &file.servo {
        let servo = claim(table.as_ref().id).and_then(|()| table.as_ref().servo(rig, &wiring));
        wiring
            .servos
            .push(servo.map_err(|cause| toml.at(table.span(), &format!("servo: {cause}")))?);
    }
    if let Some(table) = &file.wheels {
        let wheels = table.as_ref();
        let wheels =
            claim(wheels.left_id).and(claim(wheels.right_id)).and_then(|()| wheels.wheels(rig));
        wiring.wheels =
            Some(wheels.map_err(|cause| toml.at(table.span(), &format!("wheels: {cause}")))?);
    }
    if let Some(table) = &file.framebuffer {
        let framebuffer = table.as_ref().framebuffer(rig);
        wiring.framebuffer = Some(
            framebuffer.map_err(|cause| toml.at(table.span(), &format!("framebuffer: {cause}")))?,
        );
    }
    if let Some(table) = &file.ddp {
        if rig.lights == 0 {
            return Err(toml.at(table.span(), "ddp: the rig has no `lights`"));
        }
        let DdpTable { address, first_light } = table.as_ref();
        wiring.ddp = Some(Ddp { address: address.clone(), first_light: (*first_light).into() });
    }
    Ok(wiring)
}

fn positive(key: &str, value: f64) -> Result<f64, String> {
    Some(value)
        .filter(|value| (1e-3..=1e5).contains(value))
        .ok_or(format!("{key} must be 0.001 to 100,000, not {value}"))
}

fn signed(gain: f64, reversed: bool) -> f32 {
    (if reversed { -gain } else { gain }) as f32
}

impl ServoTable {
    fn servo(&self, rig: &Rig, wiring: &Wiring) -> Result<Servo, String> {
        let joint = joint_named(rig, &self.joint)?;
        if wiring.servos.iter().any(|other| other.joint == joint) {
            return Err(format!("the joint {:?} has a servo already", self.joint));
        }
        let gain = match (rig.joints[joint].unit, self.gear, self.mm_per_turn) {
            (JointUnit::Radians, gear, None) => positive("gear", gear.unwrap_or(1.0))?,
            (JointUnit::Metres, None, Some(mm)) => TAU / (positive("mm_per_turn", mm)? * 1e-3),
            _ => {
                return Err(
                    "a joint that turns takes `gear`, and one that slides needs `mm_per_turn`"
                        .into(),
                );
            }
        };
        if !(-180.0..=180.0).contains(&self.zero_deg) {
            return Err(format!("zero_deg must be -180 to 180, not {}", self.zero_deg));
        }
        Ok(Servo {
            joint,
            id: self.id,
            zero: self.zero_deg.to_radians() as f32,
            gain: signed(gain, self.reversed),
        })
    }
}

impl WheelsTable {
    fn wheels(&self, rig: &Rig) -> Result<[Wheel; 2], String> {
        rig.drive.ok_or("the rig has no [drive]")?;
        let gain = positive("gear", self.gear.unwrap_or(1.0))?
            / (positive("diameter_mm", self.diameter_mm)? * 0.5e-3);
        let sides = [(self.left_id, self.left_reversed), (self.right_id, self.right_reversed)];
        Ok(sides.map(|(id, reversed)| Wheel { id, gain: signed(gain, reversed) }))
    }
}

impl FramebufferTable {
    fn framebuffer(&self, rig: &Rig) -> Result<Framebuffer, String> {
        let screen = rig.screen.ok_or("the rig has no [screen]")?;
        let formats = [
            ("rgb565", PixelFormat::Rgb565),
            ("rgb565be", PixelFormat::Rgb565Be),
            ("rgb888", PixelFormat::Rgb888),
            ("xrgb8888", PixelFormat::Xrgb8888),
        ];
        let format = keyword("format", self.format.as_deref().unwrap_or("rgb565"), &formats)?;
        let row = usize::from(screen.width) * format.bytes();
        match self.stride_bytes.unwrap_or(row) {
            stride if (row..=1 << 16).contains(&stride) => {
                Ok(Framebuffer { path: (&self.path).into(), format, stride })
            }
            stride => Err(format!("stride_bytes must be {row} to 65,536, not {stride}")),
        }
    }
}
