//! The arguments that say where assets and rigs come from.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use bunraku_core::Rig;
use bunraku_formats::{Root, parse_wired_rig, read_wired_rig};
use bunraku_resources::{PACK, RIGS};

/// The rig of a command that has no back end to take one from.
pub const DEFAULT_RIG: &str = "vector";

#[derive(clap::Args, Default)]
pub struct Assets {
    /// A Vector resource root, or a folder of clips, groups, sprites and sounds. May be repeated:
    /// later ones win, and the built-in pack lies beneath them all
    #[arg(id = "assets", long = "assets", value_name = "DIR")]
    pub paths: Vec<PathBuf>,
}

impl Assets {
    /// The built-in pack, then each path.
    pub fn roots(&self) -> anyhow::Result<Vec<Root>> {
        let mut roots = vec![Root::Embedded(PACK)];
        for path in &self.paths {
            path.metadata().with_context(|| format!("cannot read the assets at {path:?}"))?;
            roots.push(Root::Path(path.clone()));
        }
        Ok(roots)
    }
}

/// A built-in rig by its name, or else a rig file.
pub fn rig(name_or_file: &Path) -> anyhow::Result<Rig> {
    Ok(wired_rig(name_or_file)?.0)
}

pub fn wired_rig(name_or_file: &Path) -> anyhow::Result<(Rig, bunraku_core::wiring::Wiring)> {
    if let Some((name, text)) = RIGS.iter().find(|(name, _)| name_or_file.as_os_str() == *name) {
        return Ok(parse_wired_rig(name, text.as_bytes())?);
    }
    if !name_or_file.exists() {
        bail!("{name_or_file:?} is neither a rig file nor a built-in rig ({})", rig_names());
    }
    Ok(read_wired_rig(name_or_file)?)
}

/// Help text for a `--rig` option.
pub fn rig_help(purpose: &str) -> String {
    format!("{purpose}: a rig file, or a built-in one ({})", rig_names())
}

fn rig_names() -> String {
    RIGS.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
}
