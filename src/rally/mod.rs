//! Rallies: features from the ball and the players, a causal LSTM over them, and a state machine over its beliefs.

mod features;
mod lstm;
mod state;

pub use features::{FEATURE_VALUES, Features, Stepper, View};
pub use lstm::{Belief, Lstm};
pub use state::RallyState;
