//! The rallies of a run, as a table for people and as CSV.

use std::fmt;
use std::path::Path;

use anyhow::Result;

use super::interrupt::Interrupt;
use super::progress;
use crate::capture::VideoFile;
use crate::driver::{Driver, Lateness};
use crate::event::Event;
use crate::store::{Millis, Span};
use crate::time::MediaTime;

pub struct Rally {
    /// As in the JSON events, so a start that was taken back leaves a gap.
    pub number: u32,
    pub start: MediaTime,
    pub end: MediaTime,
    pub cut: bool,
}

#[derive(Default)]
pub struct Summary {
    pub rallies: Vec<Rally>,
    pub table_seen: bool,
    pub duration: MediaTime,
    last_start: MediaTime,
}

impl Rally {
    pub fn span(&self) -> Span {
        self.start.as_millis()..self.end.as_millis()
    }

    fn length_s(&self) -> f32 {
        self.end - self.start
    }
}

impl Summary {
    /// Watches a video up to `until`, with a progress bar.
    pub fn of_video(file: &mut VideoFile, until: Millis, interrupt: &Interrupt) -> Result<Self> {
        let first_s = file.position().as_secs();
        let length_s = file.stated_duration_s().map(|end_s| (end_s.min(until as f64 / 1e3) - first_s) as u64);
        let bar = progress::line(length_s, "Finding [{bar:30}] {percent:>3}%  {eta} left");
        let (mut driver, mut summary) = (Driver::new(Lateness::Wait)?, Self::default());
        while file.position().as_millis() < until
            && let Some(frame) = interrupt.explain(file.next_frame())?
        {
            driver.push(&frame)?.iter().for_each(|event| summary.note(event));
            bar.set_position((frame.time.as_secs() - first_s) as u64);
        }
        driver.interrupt().iter().for_each(|event| summary.note(event));
        Ok(Self { duration: file.position(), ..summary })
    }

    pub fn note(&mut self, event: &Event) {
        match *event {
            Event::Table { corners, .. } => self.table_seen |= corners.is_some(),
            Event::Start { t_s, .. } => self.last_start = t_s,
            Event::End { rally, t_s, cut, .. } => {
                self.rallies.push(Rally { number: rally, start: self.last_start, end: t_s, cut })
            }
            _ => {}
        }
    }

    pub fn write_csv(&self, path: &Path) -> Result<()> {
        let mut csv = csv::Writer::from_path(path)?;
        csv.write_record(["rally", "start_s", "end_s", "duration_s", "cut"])?;
        for rally in &self.rallies {
            let duration_s = (rally.end.as_millis() - rally.start.as_millis()) as f64 / 1e3;
            csv.serialize((rally.number, rally.start, rally.end, duration_s, rally.cut))?;
        }
        Ok(csv.flush()?)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(longest) = self.rallies.iter().max_by(|a, b| a.length_s().total_cmp(&b.length_s())) else {
            return write!(out, "No {} found in {}.", if self.table_seen { "rallies" } else { "table" }, self.duration);
        };
        writeln!(out, "Rally      Start        End   Length")?;
        for rally in &self.rallies {
            let note = if rally.cut { "  cut off" } else { "" };
            writeln!(
                out,
                "{:>5}  {:>9}  {:>9}  {:>5.1} s{note}",
                rally.number,
                rally.start,
                rally.end,
                rally.length_s()
            )?;
        }
        let (count, play_s) = (self.rallies.len(), self.rallies.iter().map(Rally::length_s).sum::<f32>());
        let (play, share) = (MediaTime::ZERO + play_s, 100.0 * play_s / (self.duration - MediaTime::ZERO));
        writeln!(
            out,
            "\n{count} {} in {}, with {play} of play ({share:.0}%).",
            if count == 1 { "rally" } else { "rallies" },
            self.duration
        )?;
        write!(
            out,
            "Mean length {:.1} s; longest {:.1} s (rally {}).",
            play_s / count as f32,
            longest.length_s(),
            longest.number
        )
    }
}
