//! Addresses as users type them, and the defaults that let the three processes find each other.

use std::net::{SocketAddr, ToSocketAddrs};

/// Where the animation process serves gRPC.
pub const DEFAULT_ANIM: &str = "127.0.0.1:7733";

/// Where the robot driver listens for the link.
pub const DEFAULT_ROBOT: &str = "127.0.0.1:7734";

/// Where the demo serves the studio: the port of Vector's own console.
pub const DEFAULT_HTTP: &str = "127.0.0.1:8889";

/// What the animation process prints before the address of its HTTP, if it serves any.
pub const SERVING_HTTP: &str = "serving HTTP on ";

/// What a process prints before its address, once it is ready.
pub const READY: &str = "listening on ";

/// Reads `host:port`. A name with both kinds of address gives its IPv4 one, so that `localhost`
/// means the same as the defaults.
pub fn socket(text: &str) -> Result<SocketAddr, String> {
    let found = text.to_socket_addrs().map_err(|cause| format!("expected host:port ({cause})"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "the host has no address".into())
}
