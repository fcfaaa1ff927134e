//! `bunraku doctor`: what is wrong with this machine's set-up, and what to do about it.
//!
//! It moves nothing, and never takes the robot from an animation process.

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bunraku_audio::{ClockChoice, Speaker};
use bunraku_core::wiring::Wiring;
use bunraku_core::{JointUnit, Rig};
use bunraku_engine::{Client, Status};
use bunraku_robot::{BackendInfo, DeviceKind};
use rustix::fs::{Access, access};
use serde::Serialize;

use crate::address::{self, DEFAULT_ANIM, DEFAULT_ROBOT};
use crate::key::KeyFile;
use crate::{assets, print, serve};

/// As a share of a joint's range.
const FAR_FROM_REST: f32 = 0.1;

#[derive(clap::Args)]
pub struct Args {
    /// The driver's --backend
    #[arg(long, value_name = "NAME", default_value = "sim", value_parser = serve::backend())]
    backend: &'static BackendInfo,
    #[arg(long, value_name = "NAME|FILE")]
    #[arg(help = assets::rig_help("The robot, if not the back end's usual one"))]
    rig: Option<PathBuf>,
    /// The driver's --device, if it has one
    #[arg(long, value_name = "ADDR|PATH")]
    device: Option<String>,
    /// Where the animation process listens, or will
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ANIM, value_parser = address::socket)]
    anim: SocketAddr,
    /// Where the driver listens, or will
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ROBOT, value_parser = address::socket)]
    robot: SocketAddr,
    #[command(flatten)]
    key: KeyFile,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Ok,
    Warning,
    Failure,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    verdict: Verdict,
    seen: String,
    advice: String,
}

fn fine(check: &'static str, seen: impl ToString) -> Finding {
    Finding { check, verdict: Verdict::Ok, seen: seen.to_string(), advice: String::new() }
}

fn warning(check: &'static str, seen: impl ToString, advice: &str) -> Finding {
    Finding { verdict: Verdict::Warning, advice: advice.into(), ..fine(check, seen) }
}

fn failure(check: &'static str, seen: impl ToString, advice: &str) -> Finding {
    Finding { verdict: Verdict::Failure, advice: advice.into(), ..fine(check, seen) }
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut findings = vec![sound()];
    let read = assets::wired_rig(args.rig.as_deref().unwrap_or(args.backend.default_rig.as_ref()));
    match &read {
        Ok((described, wiring)) => {
            findings.extend(rig(described, wiring));
            findings.push(backend(&args, described, wiring));
        }
        Err(error) => {
            findings.push(failure("rig", error, "Mend the file; docs/rigs.md lists the keys."));
        }
    }
    findings.extend(args.device.as_deref().map(|given| device(args.backend, given)));
    findings.extend(processes(&args, read.as_ref().ok().map(|(rig, _)| rig)).await);

    if args.json {
        print::json(&findings)?;
    }
    for Finding { check, verdict, seen, advice } in findings.iter().filter(|_| !args.json) {
        let mark = ["ok", "warning", "FAILED"][*verdict as usize];
        print::line(format_args!("{mark:8}{check}: {seen}"))?;
        if !advice.is_empty() {
            print::line(format_args!("{:8}{advice}", ""))?;
        }
    }
    let failed = findings.iter().any(|finding| finding.verdict == Verdict::Failure);
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn sound() -> Finding {
    match Speaker::start(ClockChoice::Audio) {
        Ok(mut speaker) => fine(
            "sound",
            format!(
                "the default device keeps time; its latency is {} ms",
                speaker.read().latency.millis()
            ),
        ),
        Err(error) => warning(
            "sound",
            error,
            "Clips will play silently here. See `aplay -l`, and join the group `audio`; or use --clock robot.",
        ),
    }
}

fn rig(rig: &Rig, wiring: &Wiring) -> Vec<Finding> {
    let has_head = rig.unit_of("head").is_some();
    let seen = format!("{:?}, with {}", rig.name, print::count(rig.joints.len(), "joint"));
    let mut findings = vec![match has_head || rig.joints.is_empty() {
        true => fine("rig", seen),
        false => warning(
            "rig",
            seen,
            "Nothing follows `head`, so most clips will not move it. Add a [[map]].",
        ),
    }];
    let advice = "Join the group `video`, then log in again.";
    findings.extend(
        wiring.framebuffer.iter().map(|screen| writable("framebuffer", &screen.path, advice)),
    );
    findings.extend(wiring.ddp.iter().map(|lights| resolvable("lights", &lights.address)));
    findings
}

fn backend(args: &Args, rig: &Rig, wiring: &Wiring) -> Finding {
    match args.backend.check(rig, wiring, args.device.as_deref()) {
        Ok(()) => fine("backend", format!("{} takes this set-up", args.backend.name)),
        Err(error) => failure(
            "backend",
            error,
            "The driver would refuse to start. Mend --rig or --device; see docs/robots/.",
        ),
    }
}

fn device(backend: &BackendInfo, device: &str) -> Finding {
    match backend.device {
        DeviceKind::None => failure(
            "device",
            format!("the {} back end would not use {device:?}", backend.name),
            "Give the driver's --backend too.",
        ),
        DeviceKind::SerialPort => writable(
            "device",
            Path::new(device),
            "Join the port's group, usually `dialout`, then log in again.",
        ),
        DeviceKind::Address => resolvable("device", device),
    }
}

/// It is not opened, since opening a serial port can reset what is on it.
fn writable(check: &'static str, path: &Path, if_denied: &'static str) -> Finding {
    match access(path, Access::READ_OK | Access::WRITE_OK).map_err(std::io::Error::from) {
        Ok(()) if path.is_dir() => failure(
            check,
            format!("{path:?} is a folder"),
            "Look for the device's name under /dev.",
        ),
        Ok(()) => fine(check, format!("{path:?} can be read and written")),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            failure(check, format!("{path:?}: {error}"), if_denied)
        }
        Err(error) => failure(
            check,
            format!("{path:?}: {error}"),
            "Plug it in, and look for its name under /dev.",
        ),
    }
}

fn resolvable(check: &'static str, address: &str) -> Finding {
    match address.to_socket_addrs() {
        Ok(_) => fine(check, format!("{address} is a usable address; nothing was sent to it")),
        Err(error) => failure(check, format!("{address:?}: {error}"), "Give it as host:port."),
    }
}

async fn processes(args: &Args, rig: Option<&Rig>) -> Vec<Finding> {
    let key = match args.key.read() {
        Ok(key) => key,
        Err(error) => {
            return vec![failure(
                "key",
                error,
                "Copy the key again, or make one with `bunraku key`.",
            )];
        }
    };
    let error = match async {
        Client::connect_with(args.anim.to_string(), key.as_ref()).await?.status().await
    }
    .await
    {
        Ok(status) => {
            let port = fine("ports", format!("an animation process answers at {}", args.anim));
            let pose = rig.and_then(|rig| pose(rig, &status));
            return [Some(port), Some(link(&status)), robot(&status), pose]
                .into_iter()
                .flatten()
                .collect();
        }
        Err(error) => error,
    };
    let port = match TcpListener::bind(args.anim) {
        Ok(_) => fine("ports", format!("{} is free for the animation process", args.anim)),
        Err(cause) if cause.kind() == ErrorKind::AddrInUse => failure(
            "ports",
            format!("{} is in use, and: {error}", args.anim),
            "Stop what has the port, or choose another with --listen.",
        ),
        Err(_) => {
            failure("ports", error, "Start `bunraku anim` on that machine, with the same key.")
        }
    };
    let driver = match UdpSocket::bind(args.robot) {
        Ok(_) => "no driver listens",
        Err(cause) if cause.kind() == ErrorKind::AddrInUse => "something listens",
        Err(_) => "the driver would be on another machine",
    };
    let seen = format!("not tried, with no animation process; {driver} at {}", args.robot);
    vec![
        port,
        warning("link", seen, "Start `bunraku robot` and `bunraku anim`, then run this again."),
    ]
}

fn link(status: &Status) -> Finding {
    let (Some(link), Some(_)) = (&status.link, &status.robot) else {
        let (address, problem) =
            (status.driver.address.as_deref(), status.driver.problem.as_deref());
        let seen = format!(
            "no driver at {}: {}",
            address.unwrap_or("its address"),
            problem.unwrap_or("it has not reported")
        );
        return failure(
            "link",
            seen,
            "Start `bunraku robot` there, with the same key, and let UDP through to its port.",
        );
    };
    let seen = format!("loss {:.1}%, round trip {:.1?}", link.loss * 100.0, link.round_trip);
    if link.loss > 0.1 || link.round_trip.as_millis() > 200 {
        warning("link", seen, "Move nearer to the access point, or use a cable.")
    } else {
        fine("link", seen)
    }
}

fn robot(status: &Status) -> Option<Finding> {
    Some(match (status.robot.as_ref()?.motors_on, &status.driver.problem) {
        (false, Some(problem)) => failure(
            "robot",
            format!("the motors are off: {problem}"),
            "Put that right. The driver keeps trying, and needs no restart.",
        ),
        _ if status.emergency_stop => {
            failure("robot", "the emergency stop is latched", "Run `bunraku release`.")
        }
        (false, None) => {
            failure("robot", "the motors are switched off", "Run `bunraku motors on`.")
        }
        (true, Some(problem)) => {
            warning("robot", problem, "It still moves, but see to that before it shuts down.")
        }
        (true, None) => fine("robot", "the motors are on"),
    })
}

/// Joints that ordinary clips would leave far from rest, as those of a sleeping Reachy Mini.
fn pose(rig: &Rig, status: &Status) -> Option<Finding> {
    let robot = status.robot.as_ref().filter(|it| it.motors_on && status.rig.name == rig.name)?;
    let moved = rig.standard_joints();
    let strays = rig.joints.iter().enumerate().filter(|(index, joint)| {
        let is_far = |at: &f32| (at - joint.rest).abs() > (joint.max - joint.min) * FAR_FROM_REST;
        // The advice is a command, so it holds only names that a shell leaves alone.
        let is_plain = joint.name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_plain && !moved.contains(index) && robot.joints.get(&joint.name).is_some_and(is_far)
    });
    let (names, targets): (Vec<_>, Vec<_>) = strays
        .map(|(_, joint)| {
            let is_angle = joint.unit == JointUnit::Radians;
            let rest = if is_angle { joint.rest.to_degrees() } else { joint.rest * 1e3 };
            (joint.name.as_str(), format!("{}={rest:.0}", joint.name))
        })
        .unzip();
    let seen = format!("far from rest, and moved by no standard channel: {}", names.join(", "));
    let advice = format!("Run `bunraku hold {} --blend 2 --seconds 2`.", targets.join(" "));
    (!names.is_empty()).then(|| warning("pose", seen, &advice))
}
