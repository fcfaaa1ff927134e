//! Clips made for head, lift and treads, on a rig that has other joints.

use bunraku_core::{Joint, JointUnit, Mapping, Rig, Route};

use crate::clips::keys;
use crate::harness::*;

/// Pitch runs downward, two ears stand for the lift, and a waist for the treads.
fn rabbit() -> Rig {
    let joint = |name: &str| Joint {
        name: name.into(),
        unit: JointUnit::Radians,
        min: -3.0,
        max: 3.0,
        ..vector().joints[0].clone()
    };
    let map = |channel: &str, joint, scale, offset| Mapping {
        channel: channel.into(),
        route: Route { joint, scale, offset },
    };
    let rig = Rig {
        joints: ["pitch", "left_ear", "right_ear", "waist"].map(joint).into(),
        map: vec![
            map("head", 0, -0.5, 0.1),
            map("lift", 1, 10.0, -0.32),
            map("lift", 2, -10.0, 0.32),
            map("turn", 3, 1.0, 0.0),
            map("gaze", 3, 1.0, 0.0),
        ],
        drive: None,
        ..vector()
    };
    rig.validate().unwrap();
    rig
}

fn positions(bench: &mut Bench, frames: usize) -> Vec<f32> {
    bench.after(frames).joints.iter().map(|joint| joint.position).collect()
}

#[test]
fn standard_channels_move_the_joints_that_they_are_mapped_to() {
    let mut bench = Bench::on(&rabbit());
    let id = bench.start(play(
        &keys("all").head(0, 330, 20.0).lift(0, 330, 82.0).drive(0, 500, 0.0, 60.0).clip(),
    ));
    let expected = [0.1 - 10_f32.to_radians(), 0.5, -0.5, 30_f32.to_radians()];
    positions(&mut bench, 30)
        .into_iter()
        .zip(expected)
        .for_each(|(at, expected)| near(at, expected, 1e-4));
    assert_eq!(bench.skipped(id).len(), 1, "only the treads' own travel is lacking");
}

#[test]
fn masks_locks_poses_and_why_know_the_standard_names() {
    let mut bench = Bench::on(&rabbit());
    bench.start(lock("head").by("other"));
    bench.start(
        play(&keys("all").head(0, 99, 20.0).lift(0, 99, 82.0).drive(0, 999, 0.0, 60.0).clip())
            .mute("lift")
            .mute("body"),
    );
    assert_eq!(positions(&mut bench, 10), [0.0; 4]);
    assert!(bench.why("head").to_string().contains("locked"));

    let mut bench = Bench::on(&rabbit());
    bench.start(hold(-20.0));
    near(positions(&mut bench, 10)[0], 0.1 + 10_f32.to_radians(), 1e-5);
}

#[test]
fn a_nod_rides_on_a_gaze_through_the_map() {
    let mut bench = Bench::on(&rabbit());
    bench.start(gaze(20.0));
    near(positions(&mut bench, 90)[0], 0.1 - 10_f32.to_radians(), 1e-4);
    bench.start(play(&keys("nod").head(0, 330, 10.0).head(660, 330, 0.0).clip()));
    near(positions(&mut bench, 15)[0], 0.1 - 15_f32.to_radians(), 1e-4);
}
