//! Waiting for a backend in a way that cancellation can end.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use rbfnet_core::{Backend, Matrix, Result};

use super::Algebra;

/// A factorization up to this size ends within a fraction of a second.
const QUICK_SIZE: usize = 512;
/// How often a wait looks for cancellation.
const POLL: Duration = Duration::from_millis(20);

impl Algebra {
    /// Runs a backend's `factorize`, which cannot be stopped. A large one gets a thread of its own,
    /// and on cancellation that thread is left to finish alone.
    pub(super) fn interruptibly<T: Send + 'static>(
        &self,
        matrix: &Arc<Matrix>,
        factorize: fn(&dyn Backend, &Matrix) -> Result<T>,
    ) -> Result<T> {
        if matrix.rows() <= QUICK_SIZE {
            return factorize(&*self.backend, matrix);
        }
        let backend = self.backend.clone();
        let shared = matrix.clone();
        // Nothing is sent: the sender's end, by a return or a panic, ends the wait.
        let (running, ended) = channel::<()>();
        let work = move || {
            let _running = running;
            factorize(&*backend, &shared)
        };
        let Ok(thread) = std::thread::Builder::new().spawn(work) else {
            return factorize(&*self.backend, matrix);
        };
        while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            self.monitor.check()?;
        }
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
