//! The table and the players.
//!
//! The slow part, [`Detector`], runs outside the pipeline: [`Scene`] hands out a [`Job`] with a due time and takes its
//! [`Detection`] back as an input.

mod cluster;
mod detector;
mod outline;
mod people;
mod placement;
mod players;
mod session;
mod table;
mod view;

pub use detector::{Detection, Detector, Job};
pub use people::{APPEARANCE_VALUES, Appearance, MAX_PEOPLE, Person};
pub use players::{MAX_PLAYERS, Player, Players};
pub use table::{Sighting, Table};

use crate::capture::SharedFrame;
use crate::event::{Event, Events};
use crate::geometry::Size;
use crate::time::MediaTime;
use table::{TableChange, TableTracker};

/// How long a job may take; about what the scene model needs on a Pi 4.
const JOB_S: f32 = 0.095;
/// The time between jobs. `players` events come at least this often.
const LOOK_EVERY_S: f32 = 0.33;
/// Of the looks at a well-known table, one in this many measures its corners again.
const MEASURE_EVERY: u32 = 15;

#[derive(Default)]
pub struct Scene {
    size: Size,
    tracker: TableTracker,
    players: Players,
    next_look: MediaTime,
    job_out: bool,
    looks: u32,
    last_knock: Option<MediaTime>,
}

impl Scene {
    /// Starts the search anew in frames of this size.
    pub fn resize(&mut self, size: Size, now: MediaTime, events: &mut Events) {
        if self.table().is_some() {
            events.push(Event::Table { at_s: now, corners: None });
        }
        (self.size, self.tracker, self.looks) = (size, TableTracker::new(size), 0);
    }

    pub fn new_session(&mut self) {
        self.players.new_session();
    }

    /// When the table last jumped in the picture, as it does when the camera is knocked.
    pub fn last_knock(&self) -> Option<MediaTime> {
        self.last_knock
    }

    pub fn table(&self) -> Option<&Table> {
        self.tracker.table()
    }

    pub fn players(&self) -> &Players {
        &self.players
    }

    /// A job for this frame, if it is time for one.
    pub fn job(&mut self, frame: &SharedFrame) -> Option<Job> {
        if self.job_out || frame.time < self.next_look {
            return None;
        }
        let first_looks = if self.table().is_some() { 4 } else { view::SEARCH_VIEWS };
        let hurried = self.looks < first_looks || self.tracker.is_unsettled();
        self.next_look = frame.time + if hurried { JOB_S } else { LOOK_EVERY_S };
        let view = match self.table() {
            Some(table) if !self.tracker.should_look_elsewhere() => view::round_table(&table.camera),
            _ => view::searching(self.size, self.tracker.empty_looks()),
        };
        (self.job_out, self.looks) = (true, self.looks.saturating_add(1));
        Some(Job {
            frame: frame.clone(),
            due: frame.time + JOB_S,
            view,
            table: self.table().map(|table| table.outline),
            measure: !self.tracker.is_well_known() || self.looks.is_multiple_of(MEASURE_EVERY),
        })
    }

    /// Takes a job's result. Returns whether the table that was being watched has been lost or has jumped.
    pub fn apply(&mut self, detection: &Detection, now: MediaTime, events: &mut Events) -> bool {
        self.job_out = false;
        let change = self.tracker.update(detection.table, detection.time);
        if change != TableChange::None {
            let corners = self.table().map(|table| table.outline.0.map(|corner| self.size.fractions(corner)));
            events.push(Event::Table { at_s: now, corners });
        }
        let camera = self.tracker.table().map(|table| table.camera);
        if let Some(session) = self.players.update(&detection.people, camera.as_ref(), detection.time) {
            events.push(Event::Session { at_s: now, session: session.number, players: session.players });
        }
        if camera.is_some() {
            // The tracker also fills in the moment halfway from the last detection.
            for t_s in self.players.halfway().into_iter().chain([detection.time]) {
                let boxes = self.players.iter().map(|player| {
                    let rect = player.rect_at(t_s).intersection(self.size.rect());
                    let ([left, top], [right, bottom]) = (self.size.fractions(rect.min), self.size.fractions(rect.max));
                    [left, top, right, bottom]
                });
                events.push(Event::Players { t_s, boxes: boxes.collect() });
            }
        }
        if change == TableChange::Jumped {
            self.last_knock = Some(now);
        }
        matches!(change, TableChange::Lost | TableChange::Jumped)
    }
}
