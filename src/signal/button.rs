//! Telling a press from a hold, through contact bounce.

use std::time::Duration;

const SETTLE: Duration = Duration::from_millis(30);
const HOLD: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Press {
    /// Reported on release.
    Short,
    /// Reported while the button is still down, so that the user sees when to let go.
    Hold,
}

#[derive(Default)]
pub struct Button {
    level: bool,
    changed: Duration,
    /// When a press that has not yet been reported began.
    pressed: Option<Duration>,
    /// False until the button has been seen up, so that one that is stuck or miswired never pauses the box.
    armed: bool,
}

impl Button {
    pub fn sample(&mut self, down: bool, uptime: Duration) -> Option<Press> {
        if down != self.level {
            (self.level, self.changed) = (down, uptime);
        }
        if uptime - self.changed < SETTLE {
            return None;
        }
        if std::mem::replace(&mut self.armed, !down) && down {
            self.pressed = Some(self.changed);
        }
        let released_or_held = self.pressed.take_if(|pressed| !down || uptime - *pressed >= HOLD);
        released_or_held.map(|_| if down { Press::Hold } else { Press::Short })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The button is up, then down, and so on, for these many milliseconds.
    fn presses(runs_ms: &[usize]) -> Vec<Press> {
        let mut button = Button::default();
        let levels = runs_ms.iter().enumerate().flat_map(|(run, ms)| std::iter::repeat_n(run % 2 == 1, ms / 5));
        levels.zip(0..).filter_map(|(down, tick)| button.sample(down, Duration::from_millis(5 * tick))).collect()
    }

    #[test]
    fn bouncing_contacts_give_one_press_or_one_hold() {
        assert_eq!(presses(&[100, 5, 5, 10, 5, 200, 5, 5, 100]), [Press::Short]);
        assert_eq!(presses(&[100, 1500, 10, 6000, 100]), [Press::Hold]);
    }

    #[test]
    fn a_glitch_or_a_button_stuck_from_the_start_gives_nothing() {
        assert_eq!(presses(&[100, 10, 100]), []);
        assert_eq!(presses(&[0, 9000, 100]), []);
    }
}
