//! The rally LSTM, one step at a time.

use anyhow::Result;

use super::{FEATURE_VALUES, Features};
use crate::model::{self, Model};

/// The hidden and cell values of both layers.
const MEMORY_VALUES: usize = 4 * 64;

#[derive(Clone, Copy, Debug, Default)]
pub struct Belief {
    /// The chance that a rally is under way.
    pub playing: f32,
    /// The chance that one has just ended. What remains is the chance that there was none.
    pub over: f32,
    pub since_start_s: f32,
    pub since_end_s: f32,
}

pub struct Lstm {
    model: Model,
    memory: [f32; MEMORY_VALUES],
}

impl Lstm {
    pub fn new() -> Result<Self> {
        Ok(Self {
            model: Model::load(&model::RALLY, &[FEATURE_VALUES, MEMORY_VALUES], &[4, MEMORY_VALUES])?,
            memory: [0.0; MEMORY_VALUES],
        })
    }

    pub fn step(&mut self, features: &Features) -> Result<Belief> {
        let [belief, memory] = self.model.run(&[features, &self.memory])?;
        self.memory.copy_from_slice(memory);
        Ok(Belief { playing: belief[0], over: belief[1], since_start_s: belief[2], since_end_s: belief[3] })
    }

    pub fn forget(&mut self) {
        self.memory.fill(0.0);
    }
}
