//! A rally's MP4: a stream copy of its footage, and the way back.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::h264::{FRAMES_PER_S, Gop, GopSplitter, Millis, Span};
use super::segment::Extent;
use crate::child::{Supervised, apart};
use crate::ffmpeg;

pub const DRAFT: &str = ".rallybox-clip";
/// Half a second more than the 2 s and 1.5 s that are promised, since a call can be that far from the true moment.
pub const BEFORE_MS: Millis = 2500;
pub const AFTER_MS: Millis = 2000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clip {
    pub span: Span,
    pub bytes: u64,
}

/// The slow part of making a clip, which may run on another thread while the store records.
pub struct ClipJob {
    pub(super) footage: Vec<Extent>,
    pub draft: PathBuf,
}

pub fn name(index: u32) -> String {
    format!("rally-{index:04}.mp4")
}

impl ClipJob {
    /// Leaves a synced draft (rule 4).
    pub fn run(self) -> Result<Clip> {
        let (first, last) = self.footage.first().zip(self.footage.last()).context("the rally has no footage")?;
        let options = |command: &mut Command| _ = command.args(["-c", "copy", "-movflags", "+faststart", "-f", "mp4"]);
        remux(&self.footage, options, &self.draft, |_| Ok(()))?;
        let draft = File::open(&self.draft)?;
        draft.sync_all()?;
        Ok(Clip { span: first.span.start..last.span.end, bytes: draft.metadata()?.len() })
    }

    /// No more than this is written.
    pub(super) fn bytes(&self) -> u64 {
        self.footage.iter().map(|gop| gop.bytes as u64 + 16 * u64::from(gop.frames)).sum::<u64>() + 4096
    }
}

/// Gives ffmpeg the footage as its first input. `options` adds what comes between that and the output.
pub fn remux(
    footage: &[Extent],
    options: impl FnOnce(&mut Command),
    output: &Path,
    mut progress: impl FnMut(&Extent) -> Result<()>,
) -> Result<()> {
    let mut command = ffmpeg::command("ffmpeg");
    // Left alone, ffmpeg decodes seconds of video to learn what the first keyframe says.
    command.args(["-f", "h264", "-probesize", "32", "-fpsprobesize", "0", "-r", &FRAMES_PER_S.to_string(), "-i", "-"]);
    options(&mut command);
    let mut muxer = Supervised::spawn(apart(command.arg("-y").arg(ffmpeg::file_url(output)).stdin(Stdio::piped())))?;
    let mut input = muxer.child.stdin.take().context("no input pipe")?;
    for gop in footage {
        progress(gop)?;
        match gop.read().context("cannot read the footage")? {
            Some(bytes) if input.write_all(&bytes).is_err() => bail!("{}", muxer.wait()?.cause()),
            Some(_) => {}
            None => log::warn!("a second of footage is damaged on the disk, and is left out"),
        }
    }
    drop(input);
    muxer.wait()?.ensure_clean()
}

/// The groups of pictures in a clip that begins at `start`.
pub fn read_clip(path: &Path, start: Millis, mut found: impl FnMut(Gop)) -> Result<()> {
    let mut command = ffmpeg::command("ffmpeg");
    command.args(["-f", "mp4", "-i"]).arg(ffmpeg::file_url(path)).args(["-an", "-c", "copy", "-f", "h264", "-"]);
    let (mut demuxer, mut stream) = Supervised::spawn_piped(&mut command)?;
    let (mut splitter, mut buffer) = (GopSplitter::new((start * FRAMES_PER_S + 500) / 1000), vec![0; 1 << 16]);
    while let count @ 1.. = stream.read(&mut buffer)? {
        splitter.push(&buffer[..count], &mut found)?;
    }
    splitter.finish(true, found);
    demuxer.wait()?.ensure_clean()
}
