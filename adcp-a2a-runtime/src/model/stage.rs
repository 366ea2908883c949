//! Work that is stopped together.

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// One step of a shutdown. Calls end first, and then the background work that they may need.
#[derive(Clone, Default)]
pub(crate) struct Stage {
    pub(crate) stop: CancellationToken,
    pub(crate) work: TaskTracker,
}

impl Stage {
    /// A stage that can end alone, and is told to stop when this one is.
    pub(crate) fn child(&self) -> Self {
        Self {
            stop: self.stop.child_token(),
            work: TaskTracker::new(),
        }
    }

    /// Starts `work`. The box saves compiling tokio's task machinery again for each type of future.
    pub(crate) fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.work.spawn(work.boxed());
    }

    /// Asks the work to stop, and waits until it has.
    pub(crate) async fn end(&self) {
        self.stop.cancel();
        self.work.close();
        self.work.wait().await;
    }
}
