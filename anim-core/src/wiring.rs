//! How a home-made robot's parts are connected. Only the driver needs this, so it is no part of
//! the [`Rig`](crate::Rig) that travels, though it is written in the same file.

use std::path::PathBuf;

/// The parts of one robot.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wiring {
    /// The servo bus's speed in bits a second, if it is not the usual one.
    pub baud: Option<u32>,
    /// The servos that move joints.
    pub servos: Vec<Servo>,
    /// The left wheel and the right.
    pub wheels: Option<[Wheel; 2]>,
    /// Where the face is drawn.
    pub framebuffer: Option<Framebuffer>,
    /// Where the lights are sent.
    pub ddp: Option<Ddp>,
}

/// A servo in position mode: `angle = zero + gain * position`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Servo {
    /// The joint's place in the rig.
    pub joint: usize,
    /// Its id on the bus.
    pub id: u8,
    /// Radians from the servo's centre at which the joint is at 0.
    pub zero: f32,
    /// The servo's radians for each of the joint's radians or metres; negative if reversed.
    pub gain: f32,
}

/// A servo in velocity mode.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wheel {
    /// Its id on the bus.
    pub id: u8,
    /// The servo's radians for each metre forward; negative if reversed.
    pub gain: f32,
}

/// A Linux framebuffer, of the size of the rig's screen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Framebuffer {
    /// Such as `/dev/fb1`.
    pub path: PathBuf,
    /// How a pixel is stored.
    pub format: PixelFormat,
    /// Bytes from one row to the next; at least a row's own.
    pub stride: usize,
}

/// How a framebuffer stores a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PixelFormat {
    /// Two bytes, little-endian, red in the top five bits.
    Rgb565,
    /// The same, big-endian.
    Rgb565Be,
    /// Blue, green and red bytes.
    Rgb888,
    /// Blue, green, red and an opaque fourth byte.
    Xrgb8888,
}

impl PixelFormat {
    /// The size of a pixel.
    pub fn bytes(self) -> usize {
        match self {
            Self::Rgb565 | Self::Rgb565Be => 2,
            Self::Rgb888 => 3,
            Self::Xrgb8888 => 4,
        }
    }
}

/// A light controller that speaks DDP, such as WLED.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ddp {
    /// `host:port`.
    pub address: String,
    /// Which of its lights is the rig's first.
    pub first_light: u32,
}
