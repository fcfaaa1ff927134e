//! The lead that the driver asks for, its outputs' latencies, and back ends with their own rate.

use bunraku_core::{JointTarget, Latency, Random, RobotState};
use bunraku_face::Image;
use bunraku_robot::Backend;

use super::*;

#[test]
fn the_lead_follows_the_jitter_up_to_its_cap_and_slowly_down() {
    let (mut bench, mut random, mut number) =
        (Bench::new(Rig { screen: None, ..vector() }), Random::new(1), 0);
    for (slowest, expected) in [(0, 3..4), (30, 30..36), (400, 250..251), (0, 3..6)] {
        let mut before = bench.driver.pace().unwrap().lead;
        for _ in 0..1_000 {
            let sent = number * 33;
            // Frames are delayed in order, as in a queue.
            let arrives = (sent + random.whole(0, slowest) as u64 * (number % 20 / 10))
                .max(bench.outputs.last().map_or(0, |last| last.0.as_millis() as u64 + 1));
            bench.deliver(frame(number, 0.0, STILL), sent, arrives, sent + 450);
            let lead = bench.driver.pace().unwrap().lead;
            assert!(lead + ms(1) > std::mem::replace(&mut before, lead) || lead.is_zero());
            number += 1;
        }
        assert!(expected.contains(&before.as_millis()), "{before:?} for up to {slowest} ms");
    }
}

#[test]
fn the_drift_is_found() {
    let mut driver = Bench::new(Rig { screen: None, ..vector() }).driver;
    for sent in (0..2_000).map(|number| ms(number * 33)) {
        let arrives = sent.mul_f64(1.000_3) + ms(1);
        driver.run_until(arrives);
        driver.receive(
            arrives,
            frame(0, 0.0, STILL),
            Timing { sent, due: sent + ms(9), transit: ms(1) },
        );
    }
    assert!((driver.pace().unwrap().drift_ppm - 300.0).abs() < 5.0, "{:?}", driver.pace());
}

#[test]
fn each_output_is_fed_early_by_its_own_latency() {
    let [motors, screen, lights] = [60, 25, 0].map(Samples::from_millis);
    let mut bench = Bench::new(Rig {
        latency: Latency { motors, screen, lights, ..<_>::default() },
        ..vector()
    });
    bench.deliver(Frame { lights: vec![Rgb([9; 3])], ..lasting(frame(0, 0.0, AHEAD)) }, 0, 0, 100);
    let seen = [39, 40, 74, 75, 99, 100].map(|at| {
        bench.run(at);
        let sim = bench.sim();
        [sim.treads() == AHEAD, sim.screen().is_some(), sim.lights()[0] != Rgb::BLACK]
            .map(u8::from)
            .iter()
            .sum::<u8>()
    });
    assert_eq!(seen, [0, 1, 1, 2, 2, 3]);
}

/// Wants a position every 5 ms, and notes when each is to be reached.
#[derive(Default)]
struct Servos(Vec<(Duration, f32)>, Vec<String>);

impl Backend for Servos {
    fn period(&self) -> Option<Duration> {
        Some(ms(5))
    }

    fn move_joints(&mut self, _: Duration, targets: &[JointTarget], arrival: Duration) {
        self.0.push((arrival, targets[0].position));
    }

    fn power(&mut self, _: Duration, on: bool) {
        self.1.push(format!("power {on}"));
    }

    fn stopped(&mut self, why: Stop) {
        self.1.push(why.to_string());
    }

    fn drive(&mut self, _: Duration, _: [f32; 2]) {}

    fn light(&mut self, _: &[Rgb]) {}

    fn show(&mut self, _: &Image) {}

    fn measure(&mut self, _: Duration) -> RobotState {
        RobotState { joints: vec![0.0, 0.032], motors_on: true, ..<_>::default() }
    }
}

#[test]
fn a_back_end_with_its_own_rate_gets_points_between_the_frames() {
    let mut driver = Driver::new(vector(), Box::new(Servos::default()));
    driver.connect(ms(0));
    for number in 0..10 {
        let sent = ms(number * 33);
        driver.run_until(sent);
        let ramp = frame(number, 0.033 * (number + 1) as f32, STILL);
        driver.receive(sent, ramp, Timing { sent, due: sent + ms(10), transit: ms(0) });
    }
    driver.run_until(ms(1_000));
    let points = &driver.backend().0;
    assert!(points.len() >= 66 && points.last().unwrap().1 > 0.3299, "{points:?}");
    for pair in points.windows(2) {
        let (at, position) = pair[1];
        assert!(at - pair[0].0 == ms(5) && position >= pair[0].1, "{pair:?}");
        // A point that falls just after a frame's end waits there for the next frame.
        assert!(((at.as_secs_f32() - 0.010).min(0.33) - position).abs() < 0.005, "{pair:?}");
    }
}

#[test]
fn a_back_end_hears_of_every_order_for_its_motors_and_of_each_stop() {
    let mut driver = Driver::new(vector(), Box::new(Servos::default()));
    driver.connect(ms(0));
    for on in [true, false, false] {
        driver.order(ms(0), bunraku_robot::Order::Motors(on)).unwrap();
    }
    assert_eq!(driver.backend().1, ["power true", "motors off", "power false", "power false"]);
}

#[test]
fn no_point_between_frames_is_further_from_the_last_than_top_speed_allows() {
    let mut rig = vector();
    rig.joints[0].max_speed = 1.0;
    let mut driver = Driver::new(rig, Box::new(Servos::default()));
    driver.connect(ms(0));
    for number in 0..30 {
        let sent = ms(number * 33);
        driver.run_until(sent);
        let timing = Timing { sent, due: sent + ms(10), transit: ms(0) };
        driver.receive(sent, frame(number, 0.7, STILL), timing);
    }
    let points = &driver.backend().0;
    for pair in points.windows(2) {
        let most = (pair[1].0 - pair[0].0).as_secs_f32() * 1.001;
        assert!((0.0..=most).contains(&(pair[1].1 - pair[0].1)), "{pair:?}");
    }
    let &(arrival, _) = points.iter().find(|(_, position)| *position == 0.7).unwrap();
    assert!(arrival <= ms(10 + 22 * 33 + 10), "{arrival:?}");
}
