//! Voices, sound output and the played-sample clock.
