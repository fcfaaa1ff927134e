//! Files for the tests, good and bad.

use serde_json::{Value, json};

use crate::support::Scratch;

/// A clip of ten frames: the head rises to 20°, the robot drives 10 mm, and there is an event.
pub fn nod(name: &str) -> String {
    clip(
        name,
        json!([
            head(330, 20),
            {"Name": "BodyMotionKeyFrame", "triggerTime_ms": 0, "durationTime_ms": 200,
             "radius_mm": "STRAIGHT", "speed": 50},
            {"Name": "EventKeyFrame", "triggerTime_ms": 99, "event_id": "TAPPED_BLOCK"},
        ]),
    )
}

pub fn clip(name: &str, keys: Value) -> String {
    json!({ name: keys }).to_string()
}

pub fn head(duration_ms: u64, angle_deg: i32) -> Value {
    json!({"Name": "HeadAngleKeyFrame", "triggerTime_ms": 0, "durationTime_ms": duration_ms,
           "angle_deg": angle_deg})
}

pub fn group(entry: &str) -> String {
    json!({"Animations": [{"Name": entry, "Weight": 1, "Mood": "Default"}]}).to_string()
}

/// A clip's file that cannot be used: its name, its content, and a word of the message.
pub fn broken() -> [(&'static str, Vec<u8>, &'static str); 4] {
    // A root table whose list of clips lies beyond the file's end.
    let truncated = [12, 0, 0, 0, 0, 0, 6, 0, 8, 0, 4, 0, 6, 0, 0, 0, 64, 0, 0, 0];
    [
        ("truncated.bin", truncated.into(), "short"),
        ("broken.json", nod("broken")[..60].into(), "line 1"),
        ("nan.json", nod("nan").replace(":20,", ":NaN,").into(), "NaN"),
        ("long.json", clip("long", json!([head(4_000_000_000, 5)])).into(), "hour"),
    ]
}

/// A folder with the clip `nod`, every broken file, a missing sprite and a group cycle.
pub fn mixed_folder(scratch: &Scratch) -> String {
    for (name, content, _) in broken() {
        scratch.write(&format!("mixed/{name}"), content);
    }
    let sprite = json!({"Name": "FaceAnimationKeyFrame", "triggerTime_ms": 0, "animName": "lost"});
    scratch.write("mixed/sprite.json", clip("sprite", json!([head(99, 5), sprite])));
    scratch.write("mixed/hen.json", group("egg"));
    scratch.write("mixed/egg.json", group("hen"));
    scratch.write("mixed/nod.json", nod("nod"));
    scratch.path("mixed")
}

/// A second of sound whose first sample is its loudest.
pub fn tone() -> Vec<i16> {
    (0..48_000).map(|n| ((16_000.0 - n as f32 / 4.0) * (n as f32 * 0.05).cos()) as i16).collect()
}

/// A folder with the clip `beep`, of ten frames, which starts the tone at 110 ms.
pub fn beep_folder(scratch: &Scratch) -> String {
    let audio = json!({"Name": "RobotAudioKeyFrame", "triggerTime_ms": 110,
        "eventGroups": [{"eventIds": ["tone"], "volumes": [1], "probabilities": [1]}]});
    scratch.write("beep/beep.json", clip("beep", json!([head(330, 20), audio])));
    let sample_format = hound::SampleFormat::Int;
    let spec =
        hound::WavSpec { channels: 1, sample_rate: 48_000, bits_per_sample: 16, sample_format };
    let mut wav = hound::WavWriter::create(scratch.path("beep/tone.wav"), spec).unwrap();
    tone().into_iter().for_each(|sample| wav.write_sample(sample).unwrap());
    wav.finalize().unwrap();
    scratch.path("beep")
}
