//! A rig file's tables about hardware, and its maps.

use std::f32::consts::{FRAC_PI_2, TAU};

use bunraku_core::wiring::Wiring;
use bunraku_formats::parse_wired_rig;

const JOINTS: &str = r#"version = 1
name = "pet"
[[joint]]
name = "neck"
range_deg = [-90, 90]
speed_deg_s = 90
acceleration_deg_s2 = 900
[[joint]]
name = "mast"
range_mm = [10, 50]
speed_mm_s = 100
acceleration_mm_s2 = 1000
"#;

fn read(tables: &str) -> Result<Wiring, String> {
    parse_wired_rig("pet.toml", format!("{JOINTS}{tables}").as_bytes())
        .map(|(_, wiring)| wiring)
        .map_err(|problem| problem.to_string())
}

#[test]
fn direction_zero_and_gearing_become_one_gain_and_one_offset() {
    let wiring = read(
        "[[servo]]\njoint = 'neck'\nid = 3\nreversed = true\nzero_deg = 90\ngear = 2\n\
         [[servo]]\njoint = 'mast'\nid = 4\nmm_per_turn = 500\n",
    );
    let servos = wiring.unwrap().servos;
    let found: Vec<_> = servos.iter().map(|it| (it.joint, it.id, it.zero, it.gain)).collect();
    assert_eq!(found, [(0, 3, FRAC_PI_2, -2.0), (1, 4, 0.0, 2.0 * TAU)]);
}

#[test]
fn a_mistake_names_the_file_the_line_and_the_cause() {
    let neck = "[[servo]]\njoint = 'neck'\nid = 1\n";
    for (tables, line, cause) in [
        ("[bus]\nbaud = 0\n".into(), 13, "baud must be"),
        ("[[servo]]\njoint = 'tail'\nid = 1\n".into(), 13, "no [[joint]] named \"tail\""),
        ("[[servo]]\njoint = 'neck'\nid = 254\n".into(), 13, "0 to 252"),
        ("[[servo]]\njoint = 'mast'\nid = 1\n".into(), 13, "needs `mm_per_turn`"),
        (format!("{neck}gear = nan\n"), 13, "gear must be"),
        (format!("{neck}[[servo]]\njoint = 'mast'\nid = 1\n"), 16, "two servos have the id 1"),
        (format!("{neck}[[servo]]\njoint = 'neck'\nid = 2\n"), 16, "has a servo already"),
        ("[wheels]\nleft_id = 1\nright_id = 2\ndiameter_mm = 40\n".into(), 13, "no [drive]"),
        ("[framebuffer]\npath = 'fb'\n".into(), 13, "no [screen]"),
        ("[ddp]\naddress = 'lamp:4048'\n".into(), 13, "no `lights`"),
        ("[[map]]\nchannel = 'head'\njoint = 'tail'\n".into(), 13, "no [[joint]] named"),
    ] {
        let error = read(&tables).unwrap_err();
        let words = ["pet.toml", &format!("line {line}"), cause];
        assert!(words.iter().all(|word| error.contains(word)), "{tables}: {error}");
    }
}
