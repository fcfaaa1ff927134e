//! The robot link: FlatBuffers messages over QUIC, both ends.
