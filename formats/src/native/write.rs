//! Writing our own format.
