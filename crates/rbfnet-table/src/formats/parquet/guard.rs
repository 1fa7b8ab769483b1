//! Calls into the Parquet library, which panics on some damaged files.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::{Result, TableError};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `call`. Its error or its panic becomes the error for a damaged file, and prints nothing.
pub(super) fn guarded<T, E: Display>(call: impl FnOnce() -> Result<T, E>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                usual(panic);
            }
        }));
    });
    IS_GUARDED.set(true);
    // The error ends the pass, so nothing that the call left half done is used again.
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    IS_GUARDED.set(false);
    outcome.map_err(|_| damaged("its data do not agree with their description"))?.map_err(damaged)
}

pub fn damaged(error: impl Display) -> TableError {
    TableError::File(format!("it is not a readable Parquet file: {error}"))
}
