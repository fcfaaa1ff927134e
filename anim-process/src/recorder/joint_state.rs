//! ROS 2's `sensor_msgs/msg/JointState`, in little-endian CDR.

pub(super) const NAME: &str = "sensor_msgs/msg/JointState";

pub(super) const SCHEMA: &str = "\
std_msgs/Header header
string[] name
float64[] position
float64[] velocity
float64[] effort
================================================================================
MSG: std_msgs/Header
builtin_interfaces/Time stamp
string frame_id
================================================================================
MSG: builtin_interfaces/Time
int32 sec
uint32 nanosec
";

const PREAMBLE: [u8; 4] = [0, 1, 0, 0];

struct Cdr(Vec<u8>);

impl Cdr {
    /// A value is aligned to its own size, counted from the preamble's end.
    fn put<const N: usize>(&mut self, bytes: [u8; N]) {
        let aligned = (self.0.len() - PREAMBLE.len()).next_multiple_of(N);
        self.0.resize(PREAMBLE.len() + aligned, 0);
        self.0.extend(bytes);
    }

    fn count(&mut self, count: usize) {
        self.put((count as u32).to_le_bytes());
    }

    fn string(&mut self, text: &str) {
        self.count(text.len() + 1);
        self.0.extend(text.bytes().chain([0]));
    }
}

pub(super) fn encode(
    unix_ns: u64,
    names: &[String],
    position: &[f32],
    velocity: &[f32],
) -> Vec<u8> {
    let mut cdr = Cdr(PREAMBLE.into());
    cdr.put(((unix_ns / 1_000_000_000) as i32).to_le_bytes());
    cdr.put(((unix_ns % 1_000_000_000) as u32).to_le_bytes());
    cdr.string("");
    cdr.count(names.len());
    names.iter().for_each(|name| cdr.string(name));
    for values in [position, velocity, &[]] {
        cdr.count(values.len());
        values.iter().for_each(|&value| cdr.put(f64::from(value).to_le_bytes()));
    }
    cdr.0
}
