//! Bunraku's own rigs, clips, groups, triggers and sounds, embedded.
//!
//! This crate only holds bytes; reading them is left to `bunraku-formats`. The pack is written
//! by `scripts/make_pack.py`.

/// The built-in pack, laid out like a Vector resource root: each file's relative path, with `/`
/// between its parts, and its content.
pub static PACK: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/pack.rs"));

/// The built-in rigs: each one's name and its TOML text.
pub static RIGS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rigs.rs"));
