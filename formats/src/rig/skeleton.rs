//! A rig's `skeleton`: the file that gives its bones, and the joints that move them.

use bunraku_core::Rig;
use serde::Deserialize;

use crate::file::File;
use crate::skeletal::{Import, ModelFile, Up};
use crate::text::keyword;

/// Reads the skeleton file at a path from the rig's own.
pub(crate) type Models<'a> = &'a mut dyn FnMut(&str) -> Result<(File, ModelFile), String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, such as { file = \"robot.urdf\" }")]
pub(super) struct SkeletonTable {
    pub file: String,
    unit_mm: Option<f32>,
    up: Option<String>,
}

impl SkeletonTable {
    pub fn rig(&self, models: Models) -> Result<Rig, String> {
        if self.unit_mm.is_some_and(|unit| !(1e-3..=1e6).contains(&unit)) {
            return Err("unit_mm must be 0.001 to 1000000".into());
        }
        let up = self.up.as_deref().map(|word| keyword("up", word, &Up::WORDS)).transpose()?;
        let import = Import { unit: self.unit_mm.map(|unit| unit / 1e3), up };
        let (file, model) = models(&self.file)?;
        model.rig(&file.stem(), import).map_err(|cause| format!("{file}: {cause}"))
    }
}
