//! `rallybox analyze`: the rallies of a video file.

use std::path::PathBuf;

use anyhow::Result;

use super::output::ensure_distinct;
use super::progress;
use super::watcher::{Outputs, Watcher};
use crate::capture::VideoFile;

#[derive(clap::Args)]
pub struct Options {
    /// Any video that ffmpeg reads
    #[arg(allow_hyphen_values = true)]
    video: PathBuf,
    #[command(flatten)]
    outputs: Outputs,
}

pub fn run(Options { video, outputs }: &Options) -> Result<()> {
    let mut file = VideoFile::open(video)?;
    ensure_distinct(&[Some(video), outputs.csv.as_deref(), outputs.overlay.as_deref()])?;
    let mut watcher = Watcher::new(outputs, file.format())?;
    let bar = match file.stated_duration_s() {
        Some(duration_s) => {
            progress::line(Some(duration_s.ceil() as u64), "[{bar:30}] {percent:>3}%  {eta} left  {msg}")
        }
        None => progress::line(None, "{spinner} {msg}"),
    };
    while let Some(frame) = file.next_frame()? {
        watcher.push(&frame, |_| Ok(()))?;
        let second = frame.time.as_secs() as u64;
        if second != bar.position() {
            bar.set_position(second);
            bar.set_message(format!("{}  rallies: {}", frame.time, watcher.summary.rallies.len()));
        }
    }
    drop(bar);
    if !watcher.finish(file.position())?.table_seen {
        log::warn!("no table was found in {video:?}; most of its playing surface must be in the picture");
    }
    Ok(())
}
