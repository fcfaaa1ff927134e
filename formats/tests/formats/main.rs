//! The crate as its users see it: files in, a library and problems out.

mod binary;
mod check;
mod clips;
mod folders;
mod groups;
mod real;
mod rigs;
mod sounds;
mod support;
mod wiring;
