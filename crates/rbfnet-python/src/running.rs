//! Running work without the GIL, on the threads asked for, until it ends or is interrupted.

use std::collections::BTreeMap;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pyo3::exceptions::{PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use rbfnet::{Error, Monitor};

/// How often Python gets to look for Ctrl-C.
const POLL: Duration = Duration::from_millis(50);

pub fn exception(error: Error) -> PyErr {
    let message =
        error.remedy().map_or(error.to_string(), |remedy| format!("{error}; {}", remedy.python));
    match error {
        Error::TooLarge { .. } => PyMemoryError::new_err(message),
        Error::Io { .. } => PyOSError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// A forked process has none of its parent's threads, so pools are kept by process.
fn pool(threads: usize) -> PyResult<&'static ThreadPool> {
    static POOLS: Mutex<BTreeMap<(u32, usize), &ThreadPool>> = Mutex::new(BTreeMap::new());
    let (mut pools, key) =
        (POOLS.lock().unwrap_or_else(PoisonError::into_inner), (std::process::id(), threads));
    if let Some(pool) = pools.get(&key) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|error| PyOSError::new_err(error.to_string()))?;
    Ok(pools.entry(key).or_insert(Box::leak(Box::new(pool))))
}

/// Zero `threads` are one for each core. A signal's exception cancels the work's monitor.
pub fn run<T: Send>(
    py: Python,
    threads: usize,
    work: impl FnOnce(&Monitor) -> rbfnet::Result<T> + Send,
) -> PyResult<T> {
    let (pool, monitor) = (pool(threads)?, &Monitor::default());
    py.detach(|| {
        let (sender, receiver) = channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work(monitor))));
            loop {
                match receiver.recv_timeout(POLL) {
                    Ok(outcome) => return outcome.map_err(exception),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| monitor.cancel())?
                    }
                    // The work has panicked, which the scope is about to pass on.
                    Err(RecvTimeoutError::Disconnected) => return Err(exception(Error::Cancelled)),
                }
            }
        })
    })
}
