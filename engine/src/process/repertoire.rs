//! Which triggers the engine sends.

use serde::Deserialize;

use crate::{AssetKind, Client, Error, Result};

const VERSION: u32 = 1;

#[derive(Deserialize)]
struct File {
    version: u32,
    repertoire: Vec<Repertoire>,
}

#[derive(Deserialize)]
struct Repertoire {
    triggers: Vec<String>,
}

pub(super) async fn choose(robot: &Client) -> Result<Vec<String>> {
    let loaded = robot.list("", &[AssetKind::Trigger]).await?;
    suited(|name| loaded.iter().any(|asset| asset.name == name))
        .ok_or_else(|| Error::NotFound("no repertoire suits the triggers that are loaded".into()))
}

fn suited(is_loaded: impl Fn(&str) -> bool) -> Option<Vec<String>> {
    let file: File = toml::from_str(include_str!("repertoires.toml")).expect("it is built in");
    assert_eq!(file.version, VERSION);
    file.repertoire.into_iter().find_map(|Repertoire { mut triggers }| {
        let all = triggers.len();
        triggers.retain(|name| is_loaded(name));
        (triggers.len() * 2 > all).then_some(triggers)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_triggers_win_when_most_are_loaded() {
        let is_ours = |name: &str| name.starts_with(char::is_lowercase);
        assert_eq!(suited(|name| name != "ReactToGreeting").unwrap()[0], "EyeColorSwitch");
        assert_eq!(suited(|name| is_ours(name) || name == "ReactToGreeting").unwrap()[0], "greet");
        assert_eq!(suited(|_| false), None);
    }
}
