//! Voices, sound output and the played-sample clock.

mod decode;
mod resampler;
mod sound;

pub use decode::DecodeError;
pub use resampler::{FormatError, Resampler};
pub use sound::Sound;
