//! One HTTP/1.1 connection, and its deadlines.
//!
//! hyper has a single timer for both the idle time and the reading of headers. Buyers need the
//! first to be long and slow senders need the second to be short, so both are kept here.

use std::convert::Infallible;
use std::io::{self, IoSlice};
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use adcp_a2a_wire::{A2aError, ErrorKind};
use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::ConnectInfo;
use axum::http::{Request, StatusCode};
use bytes::Bytes;
use futures_util::TryFutureExt;
use hyper::body::{Frame, Incoming, SizeHint};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use crate::model::{Limits, lock};

/// How long a closing connection waits for the peer to stop sending.
const LINGER: Duration = Duration::from_secs(2);
const READ_BUFFER: usize = 64 * 1024;

#[derive(Clone, Copy)]
enum Phase {
    Idle(Instant),
    ReadingHead(Instant),
    Answering,
}

struct Activity {
    phase: Phase,
    write_stalled_since: Option<Instant>,
}

impl Activity {
    fn deadline(&self, limits: &Limits) -> Option<Instant> {
        match (self.write_stalled_since, self.phase) {
            (Some(since), _) => Some(since + limits.write_time),
            (None, Phase::Idle(since)) => Some(since + limits.idle_time),
            (None, Phase::ReadingHead(since)) => Some(since + limits.header_time),
            (None, Phase::Answering) => None,
        }
    }
}

type Shared = Arc<Mutex<Activity>>;

pub(super) async fn serve(
    mut stream: TcpStream,
    peer: SocketAddr,
    router: Router,
    limits: Arc<Limits>,
    stop: CancellationToken,
) {
    let limits = &*limits;
    // A peer that connects and says nothing is a slow sender too.
    let phase = Phase::ReadingHead(Instant::now());
    let activity = Arc::new(Mutex::new(Activity {
        phase,
        write_stalled_since: None,
    }));
    let service = service_fn(|mut request: Request<Incoming>| {
        lock(&activity).phase = Phase::Answering;
        request.extensions_mut().insert(ConnectInfo(peer));
        let activity = Arc::clone(&activity);
        let responding = router.clone().oneshot(request);
        responding
            .map_ok(|response| response.map(|body| Answer { body, activity }))
            .map_err(|never: Infallible| never)
    });
    let has_timed_out = {
        let io = TokioIo::new(Watched {
            stream: &mut stream,
            activity: &activity,
        });
        let mut builder = http1::Builder::new();
        builder
            .header_read_timeout(None)
            .max_header_size(limits.header_bytes);
        builder.max_buf_size(limits.header_bytes.max(READ_BUFFER));
        let mut connection = pin!(builder.serve_connection(io, service));
        let mut draining = pin!(stop.child_token().cancelled_owned());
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
            let Some(deadline) = lock(&activity).deadline(limits) else {
                return Poll::Pending;
            };
            // An alarm that is early is only moved once it rings, which spares most requests the timer's lock.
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
    let phase = lock(&activity).phase;
    if has_timed_out && matches!(phase, Phase::ReadingHead(_)) {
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
    } else if !has_timed_out && !stop.is_cancelled() {
        close(stream, &[]).await;
    }
}

/// Answers a connection on which no request has been read.
pub(super) async fn refuse(stream: TcpStream, status: StatusCode, error: A2aError) {
    metrics::counter!("adcp_refusals_total", "reason" => error.kind.reason()).increment(1);
    let mut body = error.to_rest();
    body["error"]["code"] = status.as_u16().into();
    let body = body.to_string();
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status}\r\ncontent-type: application/json\r\ncontent-length: {length}\r\nconnection: close"
    );
    close(stream, format!("{head}\r\n\r\n{body}").as_bytes()).await;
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
    activity: Shared,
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
        lock(&self.activity).phase = Phase::Idle(Instant::now());
    }
}

/// A socket that notes when a request begins and when the peer stops reading.
struct Watched<'a> {
    stream: &'a mut TcpStream,
    activity: &'a Mutex<Activity>,
}

impl AsyncRead for Watched<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut *self.stream).poll_read(cx, buffer))?;
        let mut activity = lock(self.activity);
        if matches!(activity.phase, Phase::Idle(_)) {
            activity.phase = Phase::ReadingHead(Instant::now());
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Watched<'_> {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut *self.stream).poll_write_vectored(cx, slices);
        let stalled = &mut lock(self.activity).write_stalled_since;
        *stalled = written
            .is_pending()
            .then(|| stalled.unwrap_or_else(Instant::now));
        written
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream).poll_shutdown(cx)
    }
}
