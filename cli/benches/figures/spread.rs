//! Many timings as one figure.

use std::fmt;
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Spread(pub Vec<Duration>);

impl Spread {
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.0.push(start.elapsed());
        result
    }

    pub fn percentile(&self, percent: usize) -> Duration {
        let mut sorted = self.0.clone();
        sorted.sort();
        sorted[(sorted.len() - 1) * percent / 100]
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tail, percent) = if self.0.len() < 100 { ("worst", 100) } else { ("p99", 99) };
        write!(
            f,
            "median {:.1?}, {tail} {:.1?} (of {})",
            self.percentile(50),
            self.percentile(percent),
            self.0.len()
        )
    }
}
