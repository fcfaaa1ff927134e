//! The gRPC API of the animation process, `bunraku.v1`: messages, client and server.
//!
//! The protos under `bunraku/v1` are the reference. This crate holds no behaviour.
//!
//! This crate is meant for users who want the bare API; `bunraku-engine` is the easier client.
//! `bunraku.v1` only ever gains fields, so fill a message in with `..Default::default()`.

/// Version 1 of the API.
#[allow(missing_docs, clippy::all)]
pub mod v1 {
    tonic::include_proto!("bunraku.v1");
}

/// The compiled protos with their comments, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
