//! Our own TOML files, each of which has a version.

use std::ops::Range;

use serde::de::DeserializeOwned;

use crate::text::{self, Lines};

/// A file that is valid TOML.
pub(crate) struct Toml {
    text: String,
    lines: Lines,
    top: toml::Table,
}

impl Toml {
    const MAX_BYTES: usize = 1 << 20;
    const VERSION: i64 = 1;

    pub fn new(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > Self::MAX_BYTES {
            return Err("it is larger than 1 MiB, the limit for a TOML file".into());
        }
        let text = text::with_plain_line_ends(&text::decode(bytes)?);
        let mut file = Self { lines: Lines::of(&text), text, top: toml::Table::new() };
        file.top = file.deserialise()?;
        Ok(file)
    }

    /// Whether the top level has any of these keys.
    pub fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|&key| self.top.contains_key(key))
    }

    /// The version comes first: a newer file's unknown keys would be the wrong thing to report.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, String> {
        let ours = Self::VERSION;
        match self.top.get("version").map(toml::Value::as_integer) {
            Some(Some(Self::VERSION)) => self.deserialise(),
            Some(Some(other)) => {
                Err(format!("it is version {other}, and this build reads version {ours}"))
            }
            Some(None) => Err(format!("version must be a whole number, as in `version = {ours}`")),
            None => Err(format!("it has no version: begin the file with `version = {ours}`")),
        }
    }

    /// Puts the line of `span` before `cause`.
    pub fn at(&self, span: Range<usize>, cause: &str) -> String {
        format!("line {}: {cause}", self.lines.at(span.start))
    }

    fn deserialise<T: DeserializeOwned>(&self) -> Result<T, String> {
        toml::from_str(&self.text).map_err(|error| match error.span() {
            Some(span) => {
                // Text copied from a page has these, and they cannot be seen.
                let line = self.text.lines().nth(self.lines.at(span.start) - 1);
                let unseen = line.is_some_and(|line| line.contains('\u{a0}'));
                let hint = if unseen { " (the line has a no-break space)" } else { "" };
                self.at(span, error.message()) + hint
            }
            None => error.message().into(),
        })
    }
}
