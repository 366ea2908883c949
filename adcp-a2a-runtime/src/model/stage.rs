//! Work that is stopped together.

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// One step of a shutdown. Calls end first, and then the background work that they may need.
#[derive(Clone, Default)]
pub(crate) struct Stage {
    pub(crate) stop: CancellationToken,
    pub(crate) work: TaskTracker,
}

impl Stage {
    /// Asks the work to stop, and waits until it has.
    pub(crate) async fn end(&self) {
        self.stop.cancel();
        self.work.close();
        self.work.wait().await;
    }
}
