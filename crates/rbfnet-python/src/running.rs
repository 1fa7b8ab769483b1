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
    let message = error.hint().map_or(error.to_string(), |hint| format!("{error}; {hint}"));
    match error {
        Error::TooLarge { .. } => PyMemoryError::new_err(in_python(&message)),
        Error::Io { .. } => PyOSError::new_err(message),
        _ => PyValueError::new_err(in_python(&message)),
    }
}

/// The library's remedies name the command's options; here they are keywords.
pub fn in_python(message: &str) -> String {
    const SWITCHES: [&str; 2] = ["refine", "uncertainty"];
    const VALUES: [(&str, &str); 5] = [
        ("solver", "qr"),
        ("ridge", "auto"),
        ("width", "auto"),
        ("tail", "auto"),
        ("centers", "kmeans:1000"),
    ];
    let switches = SWITCHES.map(|name| (format!("--{name}"), format!("{name}=True")));
    let values =
        VALUES.map(|(name, value)| (format!("--{name} {value}"), format!("{name}='{value}'")));
    let others =
        ["ridge", "tail", "memory", "solver"].map(|name| (format!("--{name}"), name.into()));
    switches
        .iter()
        .chain(&values)
        .chain(&others)
        .fold(message.into(), |text, (from, to)| text.replace(from, to))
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
