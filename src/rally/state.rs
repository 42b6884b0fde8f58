//! From beliefs to calls, with hysteresis. Every start is closed by exactly one end or abort.

use super::Belief;
use crate::event::Event;
use crate::time::MediaTime;

// From the middle of the range that did best on left-out folds.
const START_ABOVE: f32 = 0.9;
const STEPS_TO_START: u32 = 4;
const END_BELOW: f32 = 0.3;
const STEPS_TO_END: u32 = 6;
/// Play this long was a rally, whatever the LSTM makes of it afterwards.
const SURELY_A_RALLY_S: f32 = 2.0;
/// Without its serve, play no longer than this cannot be told from a ball passed back.
const ONE_FLIGHT_S: f32 = 1.4;
/// A rally that seems to start this soon after watching began was under way already.
const UNDER_WAY_S: f32 = 0.25;

#[derive(Clone, Copy, Debug)]
struct Open {
    start: MediaTime,
    called: MediaTime,
    start_unseen: bool,
}

#[derive(Debug, Default)]
pub struct RallyState {
    rallies: u32,
    open: Option<Open>,
    /// Steps in a row that argue for a change.
    streak: u32,
    /// When the unbroken run of beliefs began.
    watching_since: Option<MediaTime>,
    /// No rally may start before this: the last one's end.
    earliest: MediaTime,
    /// Where the last belief put the end, if it was that the rally is over.
    likely_end: Option<MediaTime>,
}

impl RallyState {
    /// The number of the rally under way.
    pub fn rally(&self) -> Option<u32> {
        self.open.map(|_| self.rallies)
    }

    pub fn step(&mut self, belief: Belief, now: MediaTime) -> Option<Event> {
        let watching_since = *self.watching_since.get_or_insert(now);
        let dated_end = |open: &Open| (now + -belief.since_end_s.max(0.0)).max(open.start + 0.1).min(now);
        self.likely_end = self.open.as_ref().filter(|_| belief.playing < 0.5).map(dated_end);
        let (argues, needed) = match self.open {
            None => (belief.playing > START_ABOVE, STEPS_TO_START),
            Some(_) => (belief.playing < END_BELOW, STEPS_TO_END),
        };
        self.streak = if argues { self.streak + 1 } else { 0 };
        if self.streak < needed {
            return None;
        }
        self.streak = 0;
        let Some(open) = self.open.take() else {
            return Some(self.start(now + -belief.since_start_s.max(0.0), watching_since, now));
        };
        let end = dated_end(&open);
        let doubted = 1.0 - belief.playing - belief.over > belief.over && now - open.called < SURELY_A_RALLY_S;
        if doubted || (open.start_unseen && end - open.start < ONE_FLIGHT_S) {
            return Some(Event::Abort { rally: self.rallies, at_s: now });
        }
        self.earliest = end;
        Some(Event::End { rally: self.rallies, t_s: self.earliest, at_s: now, cut: open.start_unseen })
    }

    /// Watching stops here: at the video's edge, a fault or a pause.
    pub fn interrupt(&mut self, now: MediaTime) -> Option<Event> {
        (self.streak, self.watching_since, self.earliest) = (0, None, now);
        self.open.take().map(|_| Event::End {
            rally: self.rallies,
            t_s: self.likely_end.unwrap_or(now),
            at_s: now,
            cut: true,
        })
    }

    fn start(&mut self, estimate: MediaTime, watching_since: MediaTime, now: MediaTime) -> Event {
        let start_unseen = estimate - watching_since < UNDER_WAY_S && self.earliest <= watching_since;
        // Finding the table takes a moment, and a rally seen straight after that was there before it.
        let first_frame = if watching_since - self.earliest < 1.0 { self.earliest } else { watching_since };
        let start = if start_unseen { first_frame } else { estimate.max(self.earliest) };
        self.rallies += 1;
        self.open = Some(Open { start, called: now, start_unseen });
        Event::Start { rally: self.rallies, t_s: start, at_s: now }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const IDLE: Belief = Belief { playing: 0.0, over: 0.0, since_start_s: 0.0, since_end_s: 0.0 };
    const PLAYING: Belief = Belief { playing: 1.0, since_start_s: 0.5, ..IDLE };
    const UNSURE: Belief = Belief { playing: 0.5, ..IDLE };
    const OVER: Belief = Belief { over: 1.0, since_end_s: 0.4, ..IDLE };

    fn at(seconds: f64) -> MediaTime {
        MediaTime::from_secs(seconds)
    }

    /// Ten steps a second, the first at 0.2 s.
    fn calls(runs: &[(Belief, usize)]) -> Vec<Event> {
        let mut state = RallyState::default();
        let beliefs = runs.iter().flat_map(|&(belief, steps)| std::iter::repeat_n(belief, steps));
        beliefs.zip(2..).filter_map(|(belief, step)| state.step(belief, at(f64::from(step) / 10.0))).collect()
    }

    #[test]
    fn a_rally_is_dated_back_and_survives_doubt() {
        let events = calls(&[(IDLE, 18), (PLAYING, 10), (UNSURE, 10), (IDLE, 1), (PLAYING, 9), (OVER, 20)]);
        let (called, ended) = (1.9 + f64::from(STEPS_TO_START) / 10.0, 4.9 + f64::from(STEPS_TO_END) / 10.0);
        let start = Event::Start { rally: 1, t_s: at(called - 0.5), at_s: at(called) };
        assert_eq!(events, [start, Event::End { rally: 1, t_s: at(ended - 0.4), at_s: at(ended), cut: false }]);
    }

    #[test]
    fn a_start_that_proves_to_be_nothing_is_taken_back() {
        let events = calls(&[(IDLE, 18), (PLAYING, 10), (IDLE, 20)]);
        assert_eq!(events[1..], [Event::Abort { rally: 1, at_s: at(2.9 + f64::from(STEPS_TO_END) / 10.0) }]);
        assert_eq!(calls(&[(IDLE, 18), (PLAYING, 2), (IDLE, 20)]), []);
    }

    #[test]
    fn a_rally_under_way_at_the_first_frame_starts_there_and_is_cut() {
        let events = calls(&[(IDLE, 3), (Belief { since_start_s: 0.9, ..PLAYING }, 20), (OVER, 20)]);
        assert!(
            matches!(events[..], [Event::Start { t_s: MediaTime::ZERO, .. }, Event::End { cut: true, .. }]),
            "{events:?}"
        );
    }

    #[test]
    fn an_end_that_is_seen_but_not_yet_called_keeps_its_time_when_watching_stops() {
        let mut state = RallyState::default();
        for (belief, step) in [[IDLE; 10], [PLAYING; 10]].concat().into_iter().chain([OVER; 2]).zip(0..) {
            state.step(belief, at(f64::from(step) / 10.0));
        }
        assert_eq!(state.interrupt(at(2.2)), Some(Event::End { rally: 1, t_s: at(1.7), at_s: at(2.2), cut: true }));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn calls_pair_up_in_order_whatever_is_believed(runs in prop::collection::vec((prop::sample::select(&[0.0f32, 0.5, 1.0]), 0f32..1.0, -1f32..9.0, 1..25usize, 0..12), 0..60)) {
            let (mut state, mut now, mut events) = (RallyState::default(), MediaTime::ZERO, vec![]);
            for (playing, over, age_s, steps, fault) in runs {
                for _ in 0..steps {
                    now = now + 0.07;
                    events.extend(state.step(Belief { playing, over: over * (1.0 - playing), since_start_s: age_s, since_end_s: age_s }, now));
                }
                events.extend((fault == 0).then(|| state.interrupt(now)).flatten());
            }
            events.extend(state.interrupt(now));
            let mut last_end = MediaTime::ZERO;
            for (pair, number) in events.chunks(2).zip(1..) {
                let Event::Start { rally, t_s: start, at_s: called } = pair[0] else { panic!("{pair:?}") };
                prop_assert!(rally == number && last_end <= start && start <= called);
                match pair[1] {
                    Event::End { rally, t_s, at_s, .. } => {
                        prop_assert!(rally == number && start <= t_s && t_s <= at_s && called <= at_s);
                        last_end = t_s;
                    }
                    ref other => prop_assert!(matches!(other, Event::Abort { rally, .. } if *rally == number), "{other:?}"),
                }
            }
        }
    }
}
