//! A connection's socket, watched for what its peer does and doesn't do.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll, ready};

use adcp_a2a_wire::A2aError;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::Instant;

use crate::model::{Hold, Limits, Share, lock};

/// hyper doubles a connection's buffer whenever a read fills it, and keeps it. Its first has 8 KiB.
const LONGEST_READ: usize = 8 * 1024 - 1;
/// Headers beyond this size are counted in the budget for memory.
const USUAL_HEAD: usize = 12 * 1024;

#[derive(Clone, Copy)]
pub(super) enum Phase {
    Idle(Instant),
    ReadingHead(Instant),
    Answering,
}

pub(super) struct Activity {
    pub(super) phase: Phase,
    write_stalled_since: Option<Instant>,
    head_bytes: usize,
    /// For the buffer of a large head, which is freed only with the connection.
    pub(super) large_head: Option<Hold>,
    /// Why the connection is to be closed, before any request has been read from it.
    pub(super) refusal: Option<A2aError>,
}

impl Activity {
    pub(super) fn new() -> Self {
        Self {
            // A peer that connects and says nothing is a slow sender too.
            phase: Phase::ReadingHead(Instant::now()),
            write_stalled_since: None,
            head_bytes: 0,
            large_head: None,
            refusal: None,
        }
    }

    /// Whether a request is being served, or its answer written.
    pub(super) fn is_busy(&self) -> bool {
        matches!(self.phase, Phase::Answering) || self.write_stalled_since.is_some()
    }

    pub(super) fn deadline(&self, limits: &Limits) -> Option<Instant> {
        match (self.write_stalled_since, self.phase) {
            (Some(since), _) => Some(since + limits.write_time),
            (None, Phase::Idle(since)) => Some(since + limits.idle_time),
            (None, Phase::ReadingHead(since)) => Some(since + limits.header_time),
            (None, Phase::Answering) => None,
        }
    }
}

/// A socket that notes when a request begins and when the peer stops reading.
pub(super) struct Watched<'a> {
    pub(super) stream: &'a mut TcpStream,
    pub(super) activity: &'a Mutex<Activity>,
    pub(super) share: &'a Share,
    pub(super) header_bytes: usize,
}

impl AsyncRead for Watched<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let mut activity = lock(self.activity);
        let is_in_large_head =
            matches!(activity.phase, Phase::ReadingHead(_)) && activity.head_bytes > USUAL_HEAD;
        if is_in_large_head && activity.large_head.is_none() {
            match self
                .share
                .take_for_head(self.header_bytes.saturating_mul(2))
            {
                Ok(hold) => activity.large_head = Some(hold),
                Err(refusal) => {
                    activity.refusal = Some(refusal.native.clone());
                    return Poll::Ready(Err(io::ErrorKind::OutOfMemory.into()));
                }
            }
        }
        let mut part =
            ReadBuf::new(buffer.initialize_unfilled_to(buffer.remaining().min(LONGEST_READ)));
        ready!(Pin::new(&mut *self.stream).poll_read(cx, &mut part))?;
        let read = part.filled().len();
        buffer.advance(read);
        if matches!(activity.phase, Phase::Idle(_)) {
            (activity.phase, activity.head_bytes) = (Phase::ReadingHead(Instant::now()), 0);
        }
        activity.head_bytes = activity.head_bytes.saturating_add(read);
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
