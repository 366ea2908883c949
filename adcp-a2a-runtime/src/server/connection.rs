//! One HTTP/1.1 connection, and its deadlines.
//!
//! hyper has a single timer for both the idle time and the reading of headers. Buyers need the
//! first to be long and slow senders need the second to be short, so both are kept here.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use adcp_a2a_wire::{A2aError, ErrorKind};
use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::ConnectInfo;
use axum::http::header::CONNECTION;
use axum::http::{HeaderValue, Request, StatusCode};
use bytes::Bytes;
use futures_util::TryFutureExt;
use hyper::body::{Frame, Incoming, SizeHint};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use super::socket::{Activity, Phase, Watched};
use crate::model::{Limits, Share, lock};

/// How long a closing connection waits for the peer to stop sending.
const LINGER: Duration = Duration::from_secs(2);
const READ_BUFFER: usize = 64 * 1024;

/// A connection between requests gives way to a new one after this long.
const KEPT_IDLE: Duration = Duration::from_secs(2);

/// What a connection shares with the listener.
pub(super) struct Link {
    activity: Mutex<Activity>,
    /// Takes no further request, because the agent stops or the connection has been evicted.
    closing: CancellationToken,
}

impl Link {
    pub(super) fn new(stop: &CancellationToken) -> Arc<Self> {
        Arc::new(Self {
            activity: Mutex::new(Activity::new()),
            closing: stop.child_token(),
        })
    }

    /// Since when it has had no request, if it may be closed for a newcomer.
    pub(super) fn unused_since(&self) -> Option<Instant> {
        let activity = lock(&self.activity);
        match activity.phase {
            _ if activity.is_busy() => None,
            Phase::ReadingHead(since) => Some(since),
            Phase::Idle(since) => Some(since).filter(|since| since.elapsed() >= KEPT_IDLE),
            Phase::Answering => None,
        }
    }

    pub(super) fn evict(&self, why: A2aError) {
        lock(&self.activity).refusal = Some(why);
        self.closing.cancel();
    }
}

pub(super) async fn serve(
    mut stream: TcpStream,
    peer: SocketAddr,
    router: Router,
    limits: Arc<Limits>,
    link: Arc<Link>,
    share: Share,
) {
    let limits = &*limits;
    let activity = &link.activity;
    let service = service_fn(|mut request: Request<Incoming>| {
        lock(activity).phase = Phase::Answering;
        request.extensions_mut().insert(ConnectInfo(peer));
        let link = Arc::clone(&link);
        let responding = router.clone().oneshot(request);
        responding
            .map_ok(|mut response| {
                if lock(&link.activity).large_head.is_some() {
                    response
                        .headers_mut()
                        .insert(CONNECTION, HeaderValue::from_static("close"));
                }
                response.map(|body| Answer { body, link })
            })
            .map_err(|never: Infallible| never)
    });
    // hyper's buffers are made only for a peer that has something to say.
    let first_byte = link.closing.run_until_cancelled(stream.readable());
    drop(timeout(limits.header_time, first_byte).await);
    let has_timed_out = {
        let io = TokioIo::new(Watched {
            stream: &mut stream,
            activity,
            share: &share,
            header_bytes: limits.header_bytes,
        });
        let mut builder = http1::Builder::new();
        builder
            .header_read_timeout(None)
            .max_header_size(limits.header_bytes);
        builder.max_buf_size(limits.header_bytes.max(READ_BUFFER));
        let mut connection = pin!(builder.serve_connection(io, service));
        let mut draining = pin!(link.closing.cancelled());
        let mut is_draining = false;
        let mut alarm = pin!(sleep_until(Instant::now() + limits.header_time));
        std::future::poll_fn(|cx| {
            if !is_draining && draining.as_mut().poll(cx).is_ready() {
                is_draining = true;
                connection.as_mut().graceful_shutdown();
            }
            if connection.as_mut().poll(cx).is_ready() {
                return Poll::Ready(false);
            }
            let activity = lock(activity);
            if activity.refusal.is_some() && !activity.is_busy() {
                return Poll::Ready(false);
            }
            let Some(deadline) = activity.deadline(limits) else {
                return Poll::Pending;
            };
            // Resetting a timer takes a lock. So a later deadline is set only when the timer has
            // fired, which most requests never see.
            if deadline < alarm.deadline() {
                alarm.as_mut().reset(deadline);
            }
            loop {
                ready!(alarm.as_mut().poll(cx));
                if alarm.deadline() >= deadline {
                    return Poll::Ready(true);
                }
                alarm.as_mut().reset(deadline);
            }
        })
        .await
    };
    let (phase, refusal) = {
        let mut activity = lock(activity);
        (activity.phase, activity.refusal.take())
    };
    if let (Some(error), Phase::ReadingHead(_)) = (refusal, phase) {
        refuse_at_once(stream, &error);
    } else if has_timed_out && matches!(phase, Phase::ReadingHead(_)) {
        let message = format!(
            "the headers took longer than {:?} to arrive (limit header_time)",
            limits.header_time
        );
        refuse(
            stream,
            StatusCode::REQUEST_TIMEOUT,
            A2aError::new(ErrorKind::InvalidRequest, message),
        )
        .await;
    } else if !has_timed_out && !link.closing.is_cancelled() {
        close(stream, &[]).await;
    }
}

/// Answers a connection on which no request has been read.
pub(super) async fn refuse(stream: TcpStream, status: StatusCode, error: A2aError) {
    close(stream, refusal_text(status, &error).as_bytes()).await;
}

/// Like [`refuse`], but frees the socket now, at the risk that the peer misses the answer.
pub(super) fn refuse_at_once(stream: TcpStream, error: &A2aError) {
    let text = refusal_text(StatusCode::SERVICE_UNAVAILABLE, error);
    drop(
        stream
            .into_std()
            .and_then(|mut stream| io::Write::write_all(&mut stream, text.as_bytes())),
    );
}

fn refusal_text(status: StatusCode, error: &A2aError) -> String {
    metrics::counter!("adcp_refusals_total", "reason" => error.kind.reason()).increment(1);
    let mut body = error.to_rest();
    body["error"]["code"] = status.as_u16().into();
    let body = body.to_string();
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status}\r\ncontent-type: application/json\r\ncontent-length: {length}\r\nconnection: close"
    );
    format!("{head}\r\n\r\n{body}")
}

/// Closing with unread input resets the connection, and the peer may then never see its answer.
async fn close(mut stream: TcpStream, last_words: &[u8]) {
    let closing = async {
        stream.write_all(last_words).await?;
        stream.shutdown().await?;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    };
    drop(timeout(LINGER, closing).await);
}

/// A response's body, whose end is the start of the idle time.
struct Answer {
    body: Body,
    link: Arc<Link>,
}

impl HttpBody for Answer {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        Pin::new(&mut self.body).poll_frame(cx)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        lock(&self.link.activity).phase = Phase::Idle(Instant::now());
    }
}
