//! What `--http` serves.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bunraku_key::{SERVER_NAME, is_loopback_host};
use bunraku_proto::v1::StatusRequest;
use bunraku_proto::v1::animation_server::Animation;
use hyper::body::Incoming;
use hyper::header::{self, HeaderValue};
use hyper::http::uri::Authority;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};

use crate::gate::{Io, Protocol, Seat, Seats};
use crate::metrics;
use crate::service::Service;

pub(crate) const MAX_CONNECTIONS: usize = 64;
/// A request's line and headers, in bytes. No body is read.
const MAX_HEAD: usize = 16 << 10;
/// How long a request's head may take, and so how long an idle connection is kept.
const HEAD_WITHIN: Duration = Duration::from_secs(10);
const TEXT: &str = "text/plain; charset=utf-8";

#[derive(Clone)]
pub(crate) struct Http {
    pub service: Arc<Service>,
    pub grpc_seats: Arc<Seats>,
    pub is_loopback: bool,
    pub has_key: bool,
}

impl Protocol for Http {
    const NAME: &str = "HTTP";
    const ALPN: &str = "http/1.1";

    async fn serve(self, io: Io, seat: Arc<Seat>) {
        let service =
            service_fn(|request| async { Ok::<_, Infallible>(self.answer(&seat, request).await) });
        let _ = settings().serve_connection(TokioIo::new(io), service).await;
    }

    async fn turn_away(&self, io: Io) {
        let refuse = service_fn(|_| async {
            let words = "use HTTPS, with the key as the client's certificate";
            Ok::<_, Infallible>(refusal(StatusCode::FORBIDDEN, words))
        });
        let _ = settings().keep_alive(false).serve_connection(TokioIo::new(io), refuse).await;
    }
}

impl Http {
    async fn answer(&self, seat: &Seat, request: Request<Incoming>) -> Response<String> {
        if let Err(cause) = seat.pay(Instant::now()) {
            return refusal(StatusCode::TOO_MANY_REQUESTS, &cause.to_string());
        }
        if self.is_loopback && !self.is_own_host(&request) {
            return refusal(StatusCode::FORBIDDEN, "the Host header must name loopback");
        }
        if ![Method::GET, Method::HEAD].contains(request.method()) {
            let mut response = refusal(StatusCode::METHOD_NOT_ALLOWED, "use GET");
            response.headers_mut().insert(header::ALLOW, HeaderValue::from_static("GET, HEAD"));
            return response;
        }
        match request.uri().path() {
            "/metrics" => self.metrics().await,
            _ => refusal(StatusCode::NOT_FOUND, "there is no such page; try /metrics"),
        }
    }

    /// A page from elsewhere can point its own name at loopback, but cannot hide that name.
    fn is_own_host(&self, request: &Request<Incoming>) -> bool {
        let host = request.headers().get(header::HOST);
        host.and_then(|host| Authority::try_from(host.as_bytes()).ok()).is_some_and(|named| {
            is_loopback_host(named.host()) || self.has_key && named.host() == SERVER_NAME
        })
    }

    async fn metrics(&self) -> Response<String> {
        match self.service.get_status(tonic::Request::new(StatusRequest {})).await {
            Ok(status) => {
                let text = metrics::text(status.into_inner(), &self.grpc_seats);
                response(StatusCode::OK, metrics::CONTENT_TYPE, text)
            }
            Err(status) => refusal(StatusCode::SERVICE_UNAVAILABLE, status.message()),
        }
    }
}

fn settings() -> http1::Builder {
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_WITHIN).max_buf_size(MAX_HEAD);
    builder.half_close(true);
    builder
}

fn refusal(code: StatusCode, words: &str) -> Response<String> {
    response(code, TEXT, format!("{words}\n"))
}

fn response(code: StatusCode, kind: &'static str, body: String) -> Response<String> {
    let mut response = Response::new(body);
    *response.status_mut() = code;
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(kind));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
