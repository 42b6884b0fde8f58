//! Ctrl-C as an error, which removes unfinished files on its way out. A second one ends the program at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGINT, SIGTERM};

/// The default one catches nothing.
#[derive(Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn catch() -> Result<Self> {
        let caught = Self::default();
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, caught.0.clone())?;
            signal_hook::flag::register(signal, caught.0.clone())?;
        }
        Ok(caught)
    }

    pub fn check(&self) -> Result<()> {
        ensure!(!self.0.load(Ordering::Relaxed), "interrupted; no file was written");
        Ok(())
    }

    /// Ctrl-C reaches ffmpeg too, and is then the real cause of its end.
    pub fn explain<T>(&self, outcome: Result<T>) -> Result<T> {
        self.check().and(outcome)
    }
}
