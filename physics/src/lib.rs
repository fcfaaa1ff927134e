//! A rig as rigid bodies on voxel terrain, and a gait that walks it.
