//! The gRPC API of the animation process (bunraku.v1).
