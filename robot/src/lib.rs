//! The robot driver: play-out, limits, watchdog and back ends.
