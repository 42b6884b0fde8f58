//! Drives the pipeline, with its scene jobs on a thread of their own.

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender, bounded};

use crate::capture::SharedFrame;
use crate::event::{Event, Events};
use crate::geometry::Size;
use crate::pipeline::Pipeline;
use crate::scene::{Detection, Detector, Job};
use crate::time::MediaTime;

pub struct Driver {
    pipeline: Pipeline,
    jobs: Sender<Job>,
    detections: Receiver<Result<Detection>>,
    due: Option<MediaTime>,
    events: Events,
}

impl Driver {
    pub fn new(size: Size) -> Result<Self> {
        let ((jobs, queue), (results, detections)) = (bounded::<Job>(1), bounded(1));
        // The scene model loads here while the caller's thread loads the others and starts on the frames.
        std::thread::Builder::new().name("scene".into()).spawn(move || match Detector::new() {
            Ok(mut detector) => queue.iter().try_for_each(|job| results.send(detector.run(job))).is_ok(),
            Err(error) => queue.recv().is_ok() && results.send(Err(error)).is_ok(),
        })?;
        Ok(Self { pipeline: Pipeline::new(size)?, jobs, detections, due: None, events: Events::default() })
    }

    /// Waits for a scene job that is due, so that the events do not depend on how fast the machine is.
    pub fn push(&mut self, frame: &SharedFrame) -> Result<&[Event]> {
        const STOPPED: &str = "the scene thread has stopped";
        let detection = match self.due.take_if(|due| *due <= frame.time) {
            Some(_) => Some(self.detections.recv().context(STOPPED)??),
            None => None,
        };
        self.events.clear();
        if let Some(job) = self.pipeline.push(frame, detection.as_ref(), &mut self.events)? {
            self.due = Some(job.due);
            self.jobs.send(job).ok().context(STOPPED)?;
        }
        Ok(self.events.as_slice())
    }

    /// Closes a rally that is under way, as after the last frame.
    pub fn interrupt(&mut self) -> &[Event] {
        self.events.clear();
        self.pipeline.interrupt(&mut self.events);
        self.events.as_slice()
    }

    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }
}
