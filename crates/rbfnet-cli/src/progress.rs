//! A progress bar on standard error. It is drawn only on a terminal, and only once work has lasted.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use rbfnet::Monitor;

const QUIET: Duration = Duration::from_millis(500);

static BAR: LazyLock<ProgressBar> = LazyLock::new(|| {
    let style =
        ProgressStyle::with_template("{msg:24} {bar:30} {elapsed}").expect("a valid template");
    ProgressBar::no_length().with_style(style)
});

pub fn monitor() -> Monitor {
    let start = Instant::now();
    Monitor::new(move |progress| {
        if start.elapsed() > QUIET {
            BAR.set_length(progress.total as u64);
            BAR.set_position(progress.done as u64);
            BAR.set_message(progress.stage.to_owned());
        }
    })
}

/// Takes the bar away, before anything else is printed.
pub fn clear() {
    if BAR.length().is_some() {
        BAR.finish_and_clear();
    }
}
