//! `bunraku doctor`: what is wrong with this machine's set-up, and what to do about it.
//!
//! It moves nothing, and never takes the robot from an animation process.

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bunraku_audio::{ClockChoice, Speaker};
use bunraku_engine::{Client, Status};
use rustix::fs::{Access, access};
use serde::Serialize;

use crate::address::{self, DEFAULT_ANIM, DEFAULT_ROBOT};
use crate::assets::{self, DEFAULT_RIG};
use crate::key::KeyFile;
use crate::print;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_name = "NAME|FILE", default_value = DEFAULT_RIG)]
    #[arg(help = assets::rig_help("The robot"))]
    rig: PathBuf,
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
    advice: &'static str,
}

fn fine(check: &'static str, seen: impl ToString) -> Finding {
    Finding { check, verdict: Verdict::Ok, seen: seen.to_string(), advice: "" }
}

fn warning(check: &'static str, seen: impl ToString, advice: &'static str) -> Finding {
    Finding { verdict: Verdict::Warning, advice, ..fine(check, seen) }
}

fn failure(check: &'static str, seen: impl ToString, advice: &'static str) -> Finding {
    Finding { verdict: Verdict::Failure, advice, ..fine(check, seen) }
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut findings = vec![sound()];
    findings.extend(rig(&args.rig));
    findings.extend(args.device.as_deref().map(device));
    findings.extend(processes(&args).await);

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

fn rig(name_or_file: &Path) -> Vec<Finding> {
    let (rig, wiring) = match assets::wired_rig(name_or_file) {
        Ok(read) => read,
        Err(error) => {
            return vec![failure("rig", error, "Mend the file; docs/rigs.md lists the keys.")];
        }
    };
    let has_head = rig.joint_index("head").is_some()
        || rig.map.iter().any(|mapping| mapping.channel == "head");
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
    findings.extend(wiring.framebuffer.map(|screen| writable("framebuffer", &screen.path, advice)));
    findings.extend(wiring.ddp.map(|lights| resolvable("lights", &lights.address)));
    findings
}

fn device(device: &str) -> Finding {
    match device.starts_with(['/', '.']) {
        true => writable(
            "device",
            Path::new(device),
            "Join the port's group, usually `dialout`, then log in again.",
        ),
        false => resolvable("device", device),
    }
}

/// It is not opened, since opening a serial port can reset what is on it.
fn writable(check: &'static str, path: &Path, if_denied: &'static str) -> Finding {
    match access(path, Access::READ_OK | Access::WRITE_OK).map_err(std::io::Error::from) {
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

async fn processes(args: &Args) -> Vec<Finding> {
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
            return vec![
                fine("ports", format!("an animation process answers at {}", args.anim)),
                link(&status),
            ];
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
    let (Some(link), Some(robot)) = (&status.link, &status.robot) else {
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
    if status.emergency_stop {
        failure("link", "the emergency stop is latched", "Run `bunraku release`.")
    } else if !robot.motors_on {
        failure(
            "link",
            "the motors are off",
            "Run `bunraku motors on`. If they stay off, the driver's log names what is missing.",
        )
    } else if link.loss > 0.1 || link.round_trip.as_millis() > 200 {
        warning("link", seen, "Move nearer to the access point, or use a cable.")
    } else {
        fine("link", seen)
    }
}
