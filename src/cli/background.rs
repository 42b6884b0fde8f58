//! Output that a slow reader cannot hold up: it is written on a thread, and dropped when too much waits.

use std::io::Write;
use std::time::Duration;

use crossbeam_channel::{Sender, bounded};

const QUEUED_WRITES: usize = 1024;

enum Job {
    Write(Vec<u8>),
    /// Dropped when all before it has been written.
    Mark(Sender<()>),
}

#[derive(Clone)]
pub struct Background(Sender<Job>);

impl Background {
    pub fn new(mut output: impl Write + Send + 'static) -> Self {
        let (jobs, queue) = bounded(QUEUED_WRITES);
        std::thread::spawn(move || {
            for job in queue {
                match job {
                    // A reader that has gone is no reason to stop signalling.
                    Job::Write(bytes) => _ = output.write_all(&bytes),
                    Job::Mark(mark) => drop(mark),
                }
            }
        });
        Self(jobs)
    }

    /// Waits a moment for what is queued.
    pub fn drain(&self) {
        let (mark, passed) = bounded(0);
        if self.0.try_send(Job::Mark(mark)).is_ok() {
            let _ = passed.recv_timeout(Duration::from_millis(300));
        }
    }
}

/// Each write is kept or dropped whole.
impl Write for Background {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let _ = self.0.try_send(Job::Write(bytes.into()));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
