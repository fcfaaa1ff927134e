//! How much faster than real time the built-in bodies are simulated, on one thread.

use std::time::{Duration, Instant};

use bunraku_physics::Simulation;
use bunraku_resources::{PUPPET, RIGS};

use crate::row;

const SIMULATED: Duration = Duration::from_secs(20);
/// As often as the back end measures.
const STEPS_A_REPORT: usize = 4;

pub fn run() {
    for (name, text) in RIGS.iter().filter(|rig| ["biped", "stairs", "whip"].contains(&rig.0)) {
        let (rig, _) = bunraku_formats::parse_built_in_rig(name, text.as_bytes(), PUPPET).unwrap();
        let mut simulation = Simulation::new(&rig).unwrap();
        simulation.drive([0.5; 2]);
        let start = Instant::now();
        for step in 0..SIMULATED.div_duration_f64(Simulation::STEP) as usize {
            simulation.step();
            if step % STEPS_A_REPORT == 0 {
                std::hint::black_box(simulation.measure());
            }
        }
        let pace = SIMULATED.div_duration_f64(start.elapsed());
        row(format!("Simulate `{name}` for 20 s"), format!("{pace:.0} times real time"));
    }
}
