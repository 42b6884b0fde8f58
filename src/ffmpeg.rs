//! ffmpeg and ffprobe as supervised children.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, ErrorKind};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow};

/// A command for `ffmpeg` or `ffprobe` that prints only errors.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-v", "error"]).stdin(Stdio::null()).stdout(Stdio::null());
    command
}

/// Names a file so that a colon is not read as a protocol, nor a leading dash as an option.
pub fn file_url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// A child process that does not outlive this value.
pub struct Supervised {
    pub child: Child,
    complaint: Option<JoinHandle<Option<String>>>,
}

pub struct Outcome {
    pub status: ExitStatus,
    /// The first error that it printed, which names the cause; later ones follow from it.
    pub complaint: Option<String>,
}

impl Supervised {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let program = command.get_program().display().to_string();
        let mut child = command.stderr(Stdio::piped()).spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                anyhow!("{program} is not installed; install ffmpeg (on Debian: sudo apt install ffmpeg)")
            }
            _ => anyhow!("cannot start {program}: {error}"),
        })?;
        let errors = BufReader::new(child.stderr.take().context("no error pipe")?);
        let complaint = std::thread::spawn(move || {
            let first = errors.split(b'\n').map_while(Result::ok).reduce(|first, _| first)?;
            Some(without_origin(String::from_utf8_lossy(&first).trim()).to_owned())
        });
        Ok(Self { child, complaint: Some(complaint) })
    }

    /// Closes the child's input and waits for it to end.
    pub fn wait(&mut self) -> Result<Outcome> {
        let status = self.child.wait()?;
        Ok(Outcome { status, complaint: self.complaint.take().and_then(|reader| reader.join().ok()?) })
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        // Both fail only if the child is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Outcome {
    pub fn cause(&self) -> String {
        self.complaint.clone().unwrap_or_else(|| format!("ffmpeg ended with {}", self.status))
    }
}

/// Drops the `[h264 @ 0x55d0]` or `file:name:` that ffmpeg puts before a message.
fn without_origin(line: &str) -> &str {
    let split = if line.starts_with("file:") {
        line.rsplit_once(": ")
    } else {
        line.strip_prefix('[').and_then(|rest| rest.split_once("] "))
    };
    split.map_or(line, |(_, message)| message)
}
