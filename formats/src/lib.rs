//! Files to validated clips, groups and rigs; the asset library.
