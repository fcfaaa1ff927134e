//! Bunraku's own rigs, clips, groups, triggers and sounds, embedded.
//!
//! This crate only holds bytes; reading them is left to `bunraku-formats`. The pack is written
//! by `scripts/make_pack.py`.

/// The built-in pack, laid out like a Vector resource root: each file's relative path, with `/`
/// between its parts, and its content.
pub static PACK: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/pack.rs"));

/// The built-in rigs: each one's name and its TOML text.
pub static RIGS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rigs.rs"));

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_listed_by_their_paths_in_the_pack() {
        let content = |wanted| PACK.iter().find(|(path, _)| *path == wanted).unwrap().1;
        assert!(content("assets/animations/greet_01.json").starts_with(b"{\"greet_01\""));
        assert!(content("sounds/blink.wav").starts_with(b"RIFF"));
    }

    #[test]
    fn rigs_are_named_as_they_name_themselves() {
        assert!(RIGS.iter().any(|(name, _)| *name == "vector"));
        for (name, text) in RIGS {
            assert!(text.contains(&format!("name = \"{name}\"")), "{name}");
        }
    }

    #[test]
    fn the_sounds_stay_small() {
        let sounds = PACK.iter().filter(|(path, _)| path.starts_with("sounds/"));
        assert!(sounds.map(|(_, content)| content.len()).sum::<usize>() < 450_000);
    }
}
