//! The QUIC endpoints of both ends, and how a connection ends.

use std::convert::Infallible;
use std::fmt::Display;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use quinn::rustls::crypto::{self, CryptoProvider};
use quinn::rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime};
use quinn::rustls::{self, DigitallySignedStruct, SignatureScheme};
use quinn::{Connection, ConnectionError, Endpoint, TransportConfig, VarInt};

use crate::LinkError;

/// The protocol's name in TLS, and the name on the driver's certificate.
pub(crate) const NAME: &str = "bunraku-link";
/// How long either end may take over its greeting.
pub(crate) const GREETING_TIME: Duration = Duration::from_secs(2);
/// Silence that ends a connection. It is short because a dead sender holds the robot until then.
const IDLE_MS: u32 = 800;
/// Sent only when nothing else is heard.
const KEEP_ALIVE: Duration = Duration::from_millis(100);

/// Why a connection ended, in words that make sense at either end and are safe to print.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ending(pub String);

/// The outcome of work that goes on until the connection ends.
pub(crate) type Ended = Result<Infallible, Ending>;

impl Ending {
    /// The other end did not keep to the protocol.
    pub(crate) fn broken(cause: impl Display) -> Self {
        Self(printable(&format!("protocol error: {cause}")))
    }

    /// Closes the connection, if it is still open, and tells the other end why.
    pub(crate) fn close(&self, connection: &Connection) {
        connection.close(VarInt::from_u32(0), self.0.as_bytes());
    }
}

impl From<ConnectionError> for Ending {
    fn from(error: ConnectionError) -> Self {
        Self(match error {
            ConnectionError::ApplicationClosed(close) if !close.reason.is_empty() => {
                printable(&String::from_utf8_lossy(&close.reason))
            }
            ConnectionError::TimedOut => "no answer".into(),
            other => printable(&other.to_string()),
        })
    }
}

/// The other end's text, made short and harmless to a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.chars().take(300).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// Sends the endpoint's last words, and gives up if that takes long.
pub(crate) async fn shut(endpoint: &Endpoint, reason: &str) {
    endpoint.close(VarInt::from_u32(0), reason.as_bytes());
    let _ = tokio::time::timeout(Duration::from_millis(500), endpoint.wait_idle()).await;
}

/// The driver's endpoint, with a new self-signed certificate.
pub(crate) fn server(address: SocketAddr) -> Result<Endpoint, LinkError> {
    require_loopback(address)?;
    let made = rcgen::generate_simple_self_signed([NAME.to_owned()]).map_err(tls)?;
    let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
    let mut crypto = rustls::ServerConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .map_err(tls)?
        .with_no_client_auth()
        .with_single_cert(vec![made.cert.der().clone()], key.into())
        .map_err(tls)?;
    crypto.alpn_protocols = vec![NAME.into()];
    let crypto = QuicServerConfig::try_from(crypto).map_err(tls)?;
    let mut config = quinn::ServerConfig::with_crypto(Arc::new(crypto));
    config.transport_config(transport(1)).max_incoming(64);
    Endpoint::server(config, address).map_err(|cause| LinkError::Bind { address, cause })
}

/// A sender's endpoint, for reaching `driver`.
pub(crate) fn client(driver: SocketAddr) -> Result<Endpoint, LinkError> {
    require_loopback(driver)?;
    if driver.port() == 0 {
        return Err(LinkError::NoPort(driver));
    }
    let mut crypto = rustls::ClientConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .map_err(tls)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(AnyDriver(provider())))
        .with_no_client_auth();
    crypto.alpn_protocols = vec![NAME.into()];
    let crypto = QuicClientConfig::try_from(crypto).map_err(tls)?;
    let mut config = quinn::ClientConfig::new(Arc::new(crypto));
    config.transport_config(transport(0));
    let ip: IpAddr =
        if driver.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() };
    let address = SocketAddr::new(ip, 0);
    let mut endpoint =
        Endpoint::client(address).map_err(|cause| LinkError::Bind { address, cause })?;
    endpoint.set_default_client_config(config);
    Ok(endpoint)
}

pub(crate) fn require_loopback(address: SocketAddr) -> Result<(), LinkError> {
    if address.ip().is_loopback() { Ok(()) } else { Err(LinkError::BeyondLoopback(address)) }
}

/// `streams` is how many of each kind the other end may open.
fn transport(streams: u32) -> Arc<TransportConfig> {
    let mut config = TransportConfig::default();
    config
        .max_concurrent_bidi_streams(streams.into())
        .max_concurrent_uni_streams(streams.into())
        .max_idle_timeout(Some(VarInt::from_u32(IDLE_MS).into()))
        .keep_alive_interval(Some(KEEP_ALIVE))
        // QUIC's usual guess of 333 ms would make a driver that has just started wait for a second.
        .initial_rtt(Duration::from_millis(20))
        .mtu_discovery_config(None)
        .congestion_controller_factory(Arc::new(crate::congestion::FixedWindow))
        // Jitter reorders packets, and the usual thresholds would count those as lost.
        .packet_threshold(1_000)
        .time_threshold(2.0)
        // Keeps a burst of pictures from filling the socket's buffer and crowding out frames.
        .stream_receive_window(VarInt::from_u32(64 << 10))
        .datagram_send_buffer_size(64 << 10)
        .datagram_receive_buffer_size(Some(128 << 10));
    Arc::new(config)
}

// rustls warns that ring has no post-quantum key exchange. The alternative is a far heavier build.
#[allow(deprecated)]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(crypto::ring::default_provider())
}

fn tls(cause: impl Display) -> LinkError {
    LinkError::Tls(cause.to_string())
}

/// Accepts any certificate whose key the driver holds, which is why only loopback is allowed.
#[derive(Debug)]
struct AnyDriver(Arc<CryptoProvider>);

impl ServerCertVerifier for AnyDriver {
    fn verify_server_cert(
        &self,
        _certificate: &CertificateDer,
        _intermediates: &[CertificateDer],
        _name: &ServerName,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _message: &[u8],
        _certificate: &CertificateDer,
        _signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(rustls::PeerIncompatible::Tls13RequiredForQuic.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.0.signature_verification_algorithms;
        crypto::verify_tls13_signature(message, certificate, signature, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.signature_verification_algorithms.supported_schemes()
    }
}
