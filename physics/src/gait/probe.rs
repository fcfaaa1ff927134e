//! Looking ahead at the terrain, for somewhere to put a foot.

use glam::{Vec2, Vec3};

use super::Build;
use crate::grid::Grid;

/// Metres between the points that are probed.
const SPACING: f32 = 0.02;
/// The level ground that a foot needs behind its ankle, ahead of it, and to each side.
const FOOTPRINT: [f32; 3] = [0.11, 0.20, 0.06];
/// A greater change between neighbouring points is an edge, and a lesser one a slope.
const EDGE: f32 = 0.03;
/// The highest stair, up or down.
const STAIR: f32 = 0.22;
/// How far ahead of the hips a wall or a drop stops the walk.
const STOPPING_ROOM: f32 = 1.15;

/// The terrain, as seen from a foot that stands at some height.
#[derive(Clone, Copy)]
pub(super) struct Probe<'a> {
    grid: &'a Grid,
    build: &'a Build,
    level: f32,
}

/// Ground that a foot can stand on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Foothold {
    /// Under the ankle.
    pub at: Vec3,
    /// Radians by which it rises towards the toes.
    pub slope: f32,
}

impl<'a> Probe<'a> {
    pub fn new(grid: &'a Grid, build: &'a Build, level: f32) -> Self {
        Self { grid, build, level }
    }

    /// The ground's height, as seen from `level`: a roof is not ground, and a wall's top is.
    fn ground(&self, at: Vec2, level: f32) -> f32 {
        self.grid.ground(at, level + self.build.metres(3.0 * STAIR)).unwrap_or(f32::MIN)
    }

    fn line(&self, from: Vec2, to: Vec2) -> impl Iterator<Item = Vec2> + use<> {
        let count = (from.distance(to) / self.build.metres(SPACING)).ceil().clamp(1.0, 200.0);
        (0..=count as usize).map(move |point| from.lerp(to, point as f32 / count))
    }

    /// Whether there is a wall or a drop that way, in the path of either foot.
    pub fn is_blocked(&self, hips: Vec2, planted: Vec3, way: Vec2) -> bool {
        let half = self.build.width / 2.0 + self.build.metres(FOOTPRINT[2]);
        [-half, half].into_iter().any(|side| {
            let from = hips + way.perp() * side;
            let mut level = self.ground(planted.truncate(), self.level);
            // What is already alongside, such as a handrail, is no obstacle.
            let start = from + way * self.build.metres(FOOTPRINT[1]);
            self.line(start, from + way * self.build.metres(STOPPING_ROOM)).any(|at| {
                let ground = self.ground(at, level);
                (ground - std::mem::replace(&mut level, ground)).abs() > self.build.metres(STAIR)
            })
        })
    }

    /// The foothold at a point, for a foot that points `ahead`, unless it is across an edge or out of
    /// reach.
    fn foothold(&self, at: Vec2, ahead: Vec2) -> Option<Foothold> {
        let [behind, before, aside] = FOOTPRINT.map(|length| self.build.metres(length));
        let (heel, toes) = (at - ahead * behind, at + ahead * before);
        let (ground, edge) = (self.ground(at, self.level), self.build.metres(EDGE));
        let is_even = |side: f32| {
            let points = self.line(heel, toes).map(|at| at + ahead.perp() * side);
            let mut last = self.ground(heel, self.level);
            points
                .map(|at| self.ground(at, self.level))
                .all(|ground| (ground - std::mem::replace(&mut last, ground)).abs() <= edge)
        };
        let rise = self.ground(toes, self.level) - self.ground(heel, self.level);
        ((ground - self.level).abs() <= self.build.metres(STAIR)
            && is_even(-aside)
            && is_even(aside))
        .then(|| Foothold { at: at.extend(ground), slope: rise.atan2(behind + before) })
    }

    /// The nearest foothold to `wanted` along the way `ahead`, no more than `room` behind and ahead of
    /// it. Failing that, a foot is put down there on whatever it finds.
    pub fn find(&self, wanted: Vec2, ahead: Vec2, room: [f32; 2]) -> Foothold {
        let spacing = self.build.metres(SPACING);
        let shifts = (0..=(room[0].max(room[1]) / spacing) as usize)
            .flat_map(|count| [count as f32 * spacing, count as f32 * -spacing])
            .filter(|shift| (-room[0]..=room[1]).contains(shift));
        let mut footholds = shifts.filter_map(|shift| self.foothold(wanted + ahead * shift, ahead));
        footholds.next().unwrap_or_else(|| {
            let stair = self.build.metres(STAIR);
            let ground =
                self.ground(wanted, self.level).clamp(self.level - stair, self.level + stair);
            Foothold { at: wanted.extend(ground), slope: 0.0 }
        })
    }

    /// The highest ground that a foot can clear between two points.
    pub fn highest(&self, from: Vec2, to: Vec2) -> f32 {
        let highest =
            self.line(from, to).map(|at| self.ground(at, self.level)).fold(f32::MIN, f32::max);
        highest.min(self.level + self.build.metres(STAIR))
    }

    /// The same terrain, seen from a foothold.
    pub fn from(&self, foothold: Foothold) -> Self {
        Self { level: foothold.at.z, ..*self }
    }
}
