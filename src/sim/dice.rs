//! Seeded chance.

use std::ops::Range;

use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;

/// PCG, so that a seed gives the same match on every machine.
pub struct Dice(rand_pcg::Pcg32);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(rand_pcg::Pcg32::seed_from_u64(seed))
    }

    pub fn within(&mut self, range: Range<f32>) -> f32 {
        self.0.random_range(range)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.random_range(0..limit as u32) as usize
    }

    pub fn chance(&mut self, probability: f32) -> bool {
        self.0.random::<f32>() < probability
    }

    /// Normally distributed round 0.
    pub fn spread(&mut self, deviation: f32) -> f32 {
        self.0.sample::<f32, _>(StandardNormal) * deviation
    }

    pub fn sign(&mut self) -> f32 {
        self.pick(&[-1.0, 1.0])
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}
