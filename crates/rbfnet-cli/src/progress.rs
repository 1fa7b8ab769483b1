//! A progress bar on standard error. It is drawn only on a terminal, and only once work has lasted.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use rbfnet::Monitor;

const QUIET: Duration = Duration::from_millis(500);

static START: LazyLock<Instant> = LazyLock::new(Instant::now);
static BAR: LazyLock<ProgressBar> = LazyLock::new(|| {
    let style =
        ProgressStyle::with_template("{msg:24} {bar:30} {eta} left").expect("a valid template");
    ProgressBar::no_length().with_style(style)
});

pub fn show(stage: &str, done: usize, total: usize) {
    if START.elapsed() < QUIET {
        return;
    }
    // What follows a colon is detail, which changes within a stage.
    if BAR.is_finished() || BAR.message().split(':').next() != stage.split(':').next() {
        BAR.reset();
    }
    BAR.set_message(stage.to_owned());
    BAR.set_length(total as u64);
    BAR.set_position(done as u64);
}

pub fn monitor() -> Monitor {
    LazyLock::force(&START);
    Monitor::new(|progress| show(progress.stage, progress.done, progress.total))
}

/// Takes the bar away, before anything else is printed.
pub fn clear() {
    if BAR.length().is_some() {
        BAR.finish_and_clear();
    }
}
