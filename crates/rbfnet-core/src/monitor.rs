//! Progress and cancellation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

/// How far one stage of a fit has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// What is being done, in words for people. What follows a colon may change within a stage.
    pub stage: &'a str,
    /// The steps done so far.
    pub done: usize,
    /// The steps in this stage. It may end before all are done.
    pub total: usize,
}

type Listener = dyn Fn(Progress) + Send + Sync;

/// Watches a fit and can stop it. Clones share their state, so keep one and give one to the
/// builder.
#[derive(Clone, Default)]
pub struct Monitor {
    cancelled: Arc<AtomicBool>,
    listener: Option<Arc<Listener>>,
}

impl Monitor {
    /// A monitor that calls `listener`, from any thread, as the work advances.
    pub fn new(listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { cancelled: Arc::default(), listener: Some(Arc::new(listener)) }
    }

    /// Makes the fit return [`Error::Cancelled`] at its next step.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Fails if the work was cancelled. Long loops call it now and then.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Tells the listener how far a stage has come, then does the [`check`](Self::check).
    pub fn report(&self, stage: &str, done: usize, total: usize) -> Result<()> {
        if let Some(listener) = &self.listener {
            listener(Progress { stage, done, total });
        }
        self.check()
    }

    /// A monitor for a part of a stage that has `total` steps, of which `before` are done.
    #[doc(hidden)]
    pub fn as_part(&self, before: usize, total: usize) -> Self {
        let shifted = |listener: Arc<Listener>| -> Arc<Listener> {
            Arc::new(move |part: Progress| {
                listener(Progress { done: before + part.done, total, ..part })
            })
        };
        Self { cancelled: self.cancelled.clone(), listener: self.listener.clone().map(shifted) }
    }

    /// A monitor for the inner steps of a stage: it is cancelled with this one, but tells nobody.
    #[doc(hidden)]
    pub fn silent(&self) -> Self {
        Self { cancelled: self.cancelled.clone(), listener: None }
    }
}

impl std::fmt::Debug for Monitor {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Monitor").field("cancelled", &self.cancelled).finish_non_exhaustive()
    }
}
