//! Bunraku's own rigs, clips, groups, triggers and sounds, embedded.
