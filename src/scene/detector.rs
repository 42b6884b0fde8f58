//! Runs the scene and appearance models on one frame.

use anyhow::Result;

use super::outline::{self, OutlineFinder};
use super::people::{self, APPEARANCE_VALUES, Appearance, CROP, MAX_PEOPLE, Person};
use super::view::{INPUT, Shrunk};
use crate::capture::{SharedFrame, normalised};
use crate::geometry::{Quad, Rect};
use crate::model::{self, Model};
use crate::time::MediaTime;

pub struct Job {
    pub(super) frame: SharedFrame,
    /// The result belongs before the first frame from this time on.
    pub due: MediaTime,
    pub(super) view: Rect,
    /// The table being watched, which is preferred to any other.
    pub(super) table: Option<Quad>,
}

#[derive(Clone, Debug)]
pub struct Detection {
    pub time: MediaTime,
    pub table: Option<Quad>,
    pub people: heapless::Vec<Person, MAX_PEOPLE>,
}

pub struct Detector {
    scene: Model,
    appearance: Model,
    shrunk: Shrunk,
    input: Vec<f32>,
    outlines: OutlineFinder,
}

impl Detector {
    pub fn new() -> Result<Self> {
        Ok(Self {
            scene: Model::load(&model::SCENE, &[3 * INPUT.area()], &[outline::MAP_VALUES, people::MAP_VALUES])?,
            appearance: Model::load(&model::APPEARANCE, &[3 * CROP.area()], &[APPEARANCE_VALUES])?,
            shrunk: Shrunk::new(),
            input: vec![0.0; 3 * INPUT.area()],
            outlines: OutlineFinder::new(),
        })
    }

    pub fn run(&mut self, Job { frame, view, table, .. }: Job) -> Result<Detection> {
        let time = frame.time;
        self.shrunk.fill(&frame, view)?;
        drop(frame);
        let shrunk = &self.shrunk;
        for (value, &level) in self.input.iter_mut().zip(&shrunk.planes) {
            *value = normalised(level);
        }
        let [table_maps, people_maps] = self.scene.run(&[&self.input])?;
        let known = table.map(|table| shrunk.to_input(table.centre()));
        let table = self
            .outlines
            .find(table_maps, shrunk.shown, known)
            .map(|outline| Quad(outline.0.map(|corner| shrunk.to_frame(corner))));
        let mut people = heapless::Vec::new();
        for (rect, confidence) in people::boxes(people_maps, shrunk.shown) {
            let [appearance] = self.appearance.run(&[&people::crop(&self.input, rect)])?;
            people.extend([Person {
                rect: rect.map(|corner| shrunk.to_frame(corner)),
                confidence,
                appearance: Appearance::from_column_slice(appearance),
            }]);
        }
        Ok(Detection { time, table, people })
    }
}
