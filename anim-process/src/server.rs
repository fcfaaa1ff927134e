//! Starting and stopping the whole process.

use std::io;
use std::net::SocketAddr;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bunraku_audio::ClockChoice;
use bunraku_clad::{Answer, Link, LinkError, Order};
use bunraku_core::{Rig, Settings, Streamer};
use bunraku_face::Face;
use bunraku_formats::{Library, Severity};
use bunraku_proto::v1::animation_server::AnimationServer;
use tokio::net::{TcpListener, UnixListener};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio_stream::wrappers::UnixListenerStream;
use tonic::transport::server::{Router, TcpIncoming};

use crate::Address;
use crate::conductor::Conductor;
use crate::live::Live;
use crate::service::{DriverLine, Service, Stores};
use crate::thread::{self, Remote};

/// A client that has not answered a ping within two of these is dropped, with its requests.
const PING_INTERVAL: Duration = Duration::from_secs(5);
/// The most calls that one connection may have open.
const MAX_CALLS: u32 = 1_024;
/// How long clients get to collect their results at shutdown.
const FAREWELL: Duration = Duration::from_millis(500);

/// How to run the animation process.
#[derive(Debug)]
pub struct Config {
    /// Where to serve gRPC.
    pub listen: Address,
    /// Where the robot driver listens. It need not be there yet.
    pub robot: SocketAddr,
    /// What can be played.
    pub library: Library,
    /// The robot, until a driver says otherwise.
    pub rig: Rig,
    /// What clocks the streamer.
    pub clock: ClockChoice,
    /// Decides every random draw.
    pub seed: u64,
}

/// Why the animation process did not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The address is not on this machine's loopback interface.
    #[error(
        "{0} is not a loopback address: the service cannot tell who is calling, so it stays on \
         this machine; use 127.0.0.1, [::1] or a Unix socket"
    )]
    BeyondLoopback(SocketAddr),
    /// Something else is listening there.
    #[error("cannot listen on {0}: the address is in use; is another animation process running?")]
    InUse(Address),
    /// The system refused the address.
    #[error("cannot listen on {0}: {1}")]
    Listen(Address, io::Error),
    /// The driver's address cannot be used.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// The audio clock was asked for, and there is no usable device.
    #[error(transparent)]
    Speaker(#[from] bunraku_audio::StartError),
    /// The system refused a thread.
    #[error("cannot start the streamer's thread: {0}")]
    Thread(io::Error),
}

/// A running animation process. Dropping it stops the streamer.
pub struct Server {
    address: Address,
    remote: Remote,
    link: Link,
    serving: JoinHandle<()>,
    farewell: Option<oneshot::Sender<()>>,
}

enum Listener {
    Tcp(TcpListener),
    Unix(UnixListener),
}

impl Server {
    /// Returns once it is listening. Call it inside a tokio runtime.
    pub async fn start(config: Config) -> Result<Self, StartError> {
        let Config { listen, robot, library, rig, clock, seed } = config;
        let (listener, address) = bind(listen).await?;
        log_problems(&library);
        let stores = Arc::new(Stores::new(library));

        let (remote, queue) = Remote::new();
        let (pictures, events) = (stores.clone(), remote.clone());
        let link =
            Link::connect(robot, Arc::new(move |id| pictures.pictures.png(id)), move |event| {
                events.tell(|conductor| conductor.on_link(event));
            })?;
        let own_sounds = stores.layer_sounds();
        let to_driver = link.clone();
        let outputs = tokio::task::spawn_blocking(move || Live::start(clock, to_driver)).await;
        let outputs = Box::new(outputs.map_err(|error| StartError::Thread(error.into()))??);

        let catalog = stores.library.catalog().clone();
        let settings = Settings { rig, seed, face: Face::resting(), keep_alive: true, live: true };
        let conductor =
            Conductor::new(Streamer::new(settings, catalog.clone()), catalog, own_sounds, outputs);
        let service = Service::new(
            stores,
            remote.clone(),
            conductor.feeds.clone(),
            Box::new((robot, link.clone())),
        );
        thread::spawn(conductor, &remote, queue).map_err(StartError::Thread)?;

        let (farewell, told) = oneshot::channel();
        let router = router(service).await;
        let serving = tokio::spawn(async move {
            let told = async { drop(told.await) };
            let served = match listener {
                Listener::Tcp(listener) => {
                    let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
                    router.serve_with_incoming_shutdown(incoming, told).await
                }
                Listener::Unix(listener) => {
                    router
                        .serve_with_incoming_shutdown(UnixListenerStream::new(listener), told)
                        .await
                }
            };
            served.unwrap_or_else(|error| tracing::error!("the gRPC service failed: {error}"));
        });
        Ok(Self { address, remote, link, serving, farewell: Some(farewell) })
    }

    /// Where it listens, with the port that was chosen if 0 was asked for.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// Resolves if the streamer stops by itself, which only a fault in it can cause.
    pub async fn failed(&self) {
        self.remote.closed().await;
    }

    /// Stops the robot, gives every request its result, and closes the service.
    pub async fn stop(mut self) {
        self.remote.close();
        self.remote.closed().await;
        self.farewell.take();
        let served = tokio::time::timeout(FAREWELL, &mut self.serving);
        let _ = tokio::join!(self.link.close(), served);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.remote.close();
        self.serving.abort();
        if let Address::Unix(path) = &self.address {
            let _ = std::fs::remove_file(path);
        }
    }
}

impl DriverLine for (SocketAddr, Link) {
    fn address(&self) -> String {
        self.0.to_string()
    }

    fn order(&self, order: Order) -> Answer {
        self.1.order(order)
    }
}

/// The API, with health and reflection.
pub(crate) async fn router(service: Service) -> Router {
    let (health, health_service) = tonic_health::server::health_reporter();
    health.set_serving::<AnimationServer<Service>>().await;
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(bunraku_proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    tonic::transport::Server::builder()
        .http2_keepalive_interval(Some(PING_INTERVAL))
        .http2_keepalive_timeout(Some(PING_INTERVAL))
        .max_concurrent_streams(MAX_CALLS)
        // Speech that is made to wait fills its stream's window, and must not fill the connection's.
        .initial_stream_window_size(64 << 10)
        .initial_connection_window_size(16 << 20)
        .add_service(AnimationServer::new(service))
        .add_service(health_service)
        .add_optional_service(reflection().build_v1().ok())
        .add_optional_service(reflection().build_v1alpha().ok())
}

async fn bind(address: Address) -> Result<(Listener, Address), StartError> {
    let bound = match &address {
        Address::Tcp(socket) if !socket.ip().is_loopback() => {
            return Err(StartError::BeyondLoopback(*socket));
        }
        Address::Tcp(socket) => TcpListener::bind(socket).await.and_then(|listener| {
            let address = Address::Tcp(listener.local_addr()?);
            Ok((Listener::Tcp(listener), address))
        }),
        Address::Unix(path) => {
            remove_if_stale(path);
            UnixListener::bind(path).map(|listener| (Listener::Unix(listener), address.clone()))
        }
    };
    bound.map_err(|cause| match cause.kind() {
        io::ErrorKind::AddrInUse => StartError::InUse(address),
        _ => StartError::Listen(address, cause),
    })
}

/// A process that was killed leaves its socket behind. Any other file is left alone.
fn remove_if_stale(path: &Path) {
    let is_socket = path.symlink_metadata().is_ok_and(|file| file.file_type().is_socket());
    let refused = |error: io::Error| error.kind() == io::ErrorKind::ConnectionRefused;
    if is_socket && std::os::unix::net::UnixStream::connect(path).is_err_and(refused) {
        let _ = std::fs::remove_file(path);
    }
}

fn log_problems(library: &Library) {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        library.problems().iter().partition(|problem| problem.severity == Severity::Error);
    errors.iter().for_each(|problem| tracing::error!("{problem}"));
    if warnings.len() > 5 {
        tracing::warn!("the assets have {} warnings; `bunraku check` lists them", warnings.len());
    } else {
        warnings.iter().for_each(|problem| tracing::warn!("{problem}"));
    }
    let catalog = library.catalog();
    let (clips, groups, triggers) =
        (catalog.clips.len(), catalog.groups.len(), catalog.triggers.len());
    tracing::info!("loaded {clips} clips, {groups} groups and {triggers} triggers");
}
