//! Between points: strolling, the ball passed back to the server, and the server's fidgeting. None of it is a rally.

use super::figure::Stance;
use super::flight::{Flight, GRAVITY};
use super::play::Script;
use crate::event::End;
use crate::geometry::{FLOOR_Z_M, Metres};

impl Script<'_> {
    pub fn pause(&mut self, server: End) {
        if self.style.hurried && !self.flights.is_empty() {
            return;
        }
        let holder = self.flights.last().map_or(server, |flight| End::at(flight.end().x));
        let (before_s, after_s) =
            (self.dice.within(self.style.idle_s.clone()), self.dice.within(self.style.idle_s.clone()));
        self.stroll(0.2 + 0.6 * before_s);
        if holder != server && self.dice.chance(0.85) {
            self.pass_from(holder);
        }
        self.stroll(0.4 * after_s);
        if self.dice.chance(0.45) {
            self.dribble(server);
        }
    }

    fn stroll(&mut self, duration_s: f32) {
        const WALK_M_S: f32 = 1.1;
        for index in 0..self.players.len() {
            let mut time_s = self.now_s;
            while time_s < self.now_s + duration_s - 0.3 {
                // Players also go up to the net, to wipe a hand or pick the ball up.
                let goal = match self.dice.chance(0.15) {
                    true => {
                        self.somewhere(End::BOTH[index % 2], 0.3..1.2, 0.05, 0.0) + Metres::y() * 1.1 * self.dice.sign()
                    }
                    false => self.somewhere(End::BOTH[index % 2], 1.7..3.8, 1.4, 0.0),
                };
                let leg_s = self.dice.within(0.8..2.5).min(self.now_s + duration_s - time_s);
                let from = self.players[index].last().place;
                let to = from + (goal - from).cap_magnitude(leg_s * WALK_M_S * self.dice.within(0.0..1.2));
                time_s += leg_s;
                self.players[index]
                    .plan(time_s, Stance::at(to.x, to.y, self.dice.pick(&[0.0, 0.0, 0.0, 0.1, 0.2, 0.9])));
            }
        }
        self.now_s += duration_s;
    }

    fn pass_from(&mut self, holder: End) {
        self.now_s += 0.4;
        let mut from = self.in_hand(holder);
        let mut thrower = holder;
        loop {
            let catch = self.in_hand(thrower.other());
            let (kind, duration_s) = (self.dice.within(0.0..1.0), self.dice.within(0.45..0.95));
            if kind < 0.2 {
                self.fly(Flight::between(self.now_s, from, catch, duration_s + 0.15, GRAVITY));
                return;
            }
            // One in five is tapped down on the near half first, much as a serve is.
            let (half, duration_s) =
                if kind < 0.36 { (thrower, 0.55 * duration_s) } else { (thrower.other(), duration_s) };
            let landing = self.somewhere(half, 0.15..1.1, 0.6, 0.0);
            let mut last = self.fly(Flight::between(self.now_s, from, landing, duration_s, GRAVITY));
            for _ in 0..4 {
                let next = last.bounced();
                let caught_s = next.time_to_reach(catch.x.abs());
                last = self.fly(next.cut_to(caught_s.unwrap_or(1.0)));
                if caught_s.is_some() || last.end().z < -0.1 {
                    break;
                }
            }
            if thrower != holder || !self.dice.chance(0.08) {
                return;
            }
            // It went to the wrong player, who holds it a moment and sends it back.
            self.now_s += self.dice.within(0.4..1.5);
            (thrower, from) = (thrower.other(), catch);
        }
    }

    /// The server bounces the ball on the table, the floor or the racket.
    fn dribble(&mut self, server: End) {
        self.now_s += 0.6;
        let (x, surface_z) = self.dice.pick(&[(1.2, 0.0), (1.25, 0.0), (1.9, FLOOR_Z_M), (1.7, 0.2)]);
        let surface = self.somewhere(server, x - 0.1..x + 0.1, 0.6, surface_z);
        let hand = Metres::new(surface.x, surface.y, surface_z.max(0.0) + self.dice.within(0.15..0.4));
        let stance = Stance::at(server.sign() * (x + 0.45), surface.y, self.dice.within(0.0..0.5)).reaching(hand);
        let now_s = self.now_s;
        self.player(server).plan(now_s, stance);
        let fall_s = (2.0 * (hand.z - surface.z) / GRAVITY).sqrt() * self.dice.within(0.6..1.0);
        for _ in 0..=self.dice.below(5) {
            self.fly(Flight::between(self.now_s, hand, surface, fall_s, GRAVITY));
            self.fly(Flight::between(self.now_s, surface, hand, fall_s, GRAVITY));
            self.now_s += self.dice.pick(&[0.0, 0.0, 0.2]);
        }
        let now_s = self.now_s;
        self.player(server).plan(now_s, stance);
    }

    fn in_hand(&mut self, end: End) -> Metres {
        let place = self.player(end).last().place;
        Metres::new(end.sign() * (place.x.abs() - 0.35).max(0.6), place.y, self.dice.within(0.1..0.6))
    }
}
