//! One point, from the toss to the dead ball.

use std::ops::ControlFlow;

use super::PlayedRally;
use super::figure::Stance;
use super::flight::{Flight, GRAVITY};
use super::play::Script;
use crate::event::End;
use crate::geometry::{HALF_LENGTH_M, Metres, NET_HEIGHT_M};

/// What becomes of a shot.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Returned,
    /// It clips the net and drops over.
    NetCord,
    /// It lands and is not reached.
    Winner,
    Net,
    Long,
    /// Off the racket's edge.
    Mishit,
    /// Off the racket's edge and up, to come down on the hitter's own half or beside it.
    PopUp,
}

impl Script<'_> {
    pub fn point(&mut self, server: End) -> PlayedRally {
        let contact = self.toss(server);
        let start_s = self.now_s;
        let end_s = self.rally(server, contact);
        for player in &mut self.players {
            let standing = player.last().place;
            player.plan(end_s + self.dice.within(0.6..1.2), Stance::at(standing.x * 1.1, standing.y, 0.1));
        }
        self.now_s = self.now_s.max(end_s + 1.2);
        PlayedRally { start_s, end_s, server }
    }

    /// Returns where the racket meets the ball.
    fn toss(&mut self, server: End) -> Metres {
        let height = self.dice.within(0.1..0.3);
        let hand = self.somewhere(server, 1.42..1.75, 0.8, height);
        let formal = self.dice.chance(0.3 + 0.7 * self.style.skill) && !self.style.warming_up;
        let crouch =
            |script: &mut Self| if formal { script.dice.within(0.5..1.0) } else { script.dice.within(0.0..0.5) };
        let serving = Stance::at(hand.x + server.sign() * 0.3, hand.y, 0.8 * crouch(self)).reaching(hand);
        let waiting = self.somewhere(server.other(), 1.8..2.4, 0.55, 0.0);
        let receiving = Stance::at(waiting.x, waiting.y, crouch(self));
        let settled_s = self.now_s + self.dice.within(0.6..1.4);
        self.now_s = settled_s
            + if formal && !self.style.hurried { self.dice.within(0.3..2.0) } else { self.dice.within(0.05..0.6) };
        for (end, stance) in [(server, serving), (server.other(), receiving)] {
            let behind = Stance::at(
                stance.place.x + end.sign() * self.dice.within(0.3..0.8),
                stance.place.y - 0.8f32.copysign(stance.place.y),
                stance.crouch,
            );
            for time_s in [settled_s, self.now_s] {
                self.player(end).plan(time_s, stance);
                if let Some(partner) = self.partner(end) {
                    partner.plan(time_s, behind);
                }
            }
        }
        let airborne_s = match (formal, self.dice.chance(0.12)) {
            (true, true) => self.dice.within(0.9..1.4),
            (true, false) => self.dice.within(0.4..0.85),
            (false, _) => self.dice.within(0.08..0.45),
        };
        let contact = hand
            + Metres::new(
                server.sign() * self.dice.within(0.0..0.15),
                self.dice.spread(0.08),
                self.dice.within(0.0..0.08),
            );
        self.fly(Flight::between(self.now_s, hand, contact, airborne_s, GRAVITY));
        contact
    }

    /// Plays from the serve on, and returns when the rally ended.
    fn rally(&mut self, server: End, contact: Metres) -> f32 {
        self.swing(server, contact);
        let (mut from, mut hitter, mut serving) = (contact, server, !self.style.warming_up);
        if serving {
            let own_half = self.somewhere(server, 0.45..1.25, 0.5, 0.0) + Metres::y() * 0.3 * contact.y;
            let drop_s = self.dice.within(0.1..0.22) + 0.08 * (1.0 - self.style.skill);
            from = self.fly(Flight::between(self.now_s, contact, own_half, drop_s, GRAVITY)).end();
        }
        // One knock that nobody returns would be a pass.
        let mut sure_shots = if serving { 0 } else { 3 };
        loop {
            let fate = if sure_shots > 0 { Fate::Returned } else { self.fate(serving) };
            sure_shots -= 1;
            let rising = match self.shot(hitter, from, serving, fate) {
                ControlFlow::Continue(landed) => landed.bounced(),
                ControlFlow::Break(end_s) => return end_s,
            };
            if fate == Fate::Winner {
                self.run_off(rising);
                return rising.start_s + rising.time_to_reach(2.0).unwrap_or(rising.duration_s);
            }
            from = self.let_rise(rising, serving);
            hitter = hitter.other();
            if serving && fate == Fate::NetCord {
                // A let, which the receiver catches or pats back.
                let end_s = rising.start_s;
                self.pat_back(hitter, from, 0.6);
                return end_s;
            }
            serving = false;
            self.swing(hitter, from);
        }
    }

    fn fate(&mut self, serving: bool) -> Fate {
        use Fate::{Long, Mishit, Net, NetCord, PopUp, Winner};
        match self.dice.chance(if serving { self.style.serve_returned } else { self.style.steadiness }) {
            true if self.dice.chance(if serving { self.style.lets } else { 0.04 }) => NetCord,
            true => Fate::Returned,
            false if serving => self.dice.pick(&[Net, Long, Winner, Winner, Winner]),
            false => self.dice.pick(&[Net, Net, Net, Long, Long, Long, Long, Mishit, PopUp, Winner, Winner]),
        }
    }

    /// Goes on with the flight that lands on the far half, or breaks with the time at which the ball died.
    fn shot(&mut self, hitter: End, from: Metres, serving: bool, fate: Fate) -> ControlFlow<f32, Flight> {
        let (duration_s, gravity, target) = self.aim(hitter, from, serving);
        let fly_to = |script: &mut Self, to: Metres, share: f32| {
            script.fly(Flight::between(script.now_s, from, to, duration_s * share, gravity))
        };
        let to_net = from.x / (from.x - target.x);
        let net = |z: f32| Metres::new(hitter.sign() * 0.02, from.lerp(&target, to_net).y, z);
        match fate {
            Fate::Returned | Fate::Winner => ControlFlow::Continue(fly_to(self, target, 1.0)),
            Fate::NetCord => {
                let cord = fly_to(self, net(NET_HEIGHT_M), to_net).end();
                let (landing, hop_s) = (self.somewhere(hitter.other(), 0.2..0.9, 0.6, 0.0), self.dice.within(0.2..0.6));
                ControlFlow::Continue(self.fly(Flight::between(self.now_s, cord, landing, hop_s, GRAVITY)))
            }
            Fate::Net => {
                let mesh = net(self.dice.within(0.04..0.15));
                let end_s = fly_to(self, mesh, to_net).end_s();
                let rebound = Metres::new(
                    hitter.sign() * self.dice.within(0.05..1.3),
                    self.dice.spread(0.7),
                    self.dice.within(-0.3..1.8),
                );
                let dropped = Flight::falling(end_s, mesh, rebound);
                if self.dice.chance(0.25) {
                    // The hitter scoops it up and hands it over.
                    let (dropped, rolling_s) = (self.fly(dropped), self.dice.within(0.3..0.9));
                    self.bounce_on(dropped, rolling_s);
                    self.now_s += self.dice.within(0.2..0.7);
                    let hand = self.somewhere(hitter, 0.6..1.6, 0.6, 0.25);
                    self.pat_back(hitter, hand, 1.0);
                } else {
                    self.run_off(dropped);
                }
                ControlFlow::Break(end_s)
            }
            Fate::Long => {
                let height = self.dice.within(0.05..0.6);
                let end_line = self.somewhere(hitter.other(), HALF_LENGTH_M..1.4, 1.1, height);
                let long = fly_to(self, end_line, 1.1);
                let onward = Flight::falling(self.now_s, end_line, (end_line - long.at(long.end_s() - 0.01)) / 0.01);
                if self.dice.chance(0.15) {
                    let stopped = self.fly(onward.cut_to(0.15)).end();
                    self.pat_back(hitter.other(), stopped, 1.0);
                } else {
                    self.run_off(onward);
                }
                ControlFlow::Break(long.end_s())
            }
            Fate::PopUp => {
                let (landing, airborne_s) = (self.somewhere(hitter, 0.15..1.6, 0.9, 0.0), self.dice.within(0.25..0.9));
                let end_s = self.now_s + airborne_s.min(0.4);
                let popped = self.fly(Flight::between(self.now_s, from, landing, airborne_s, GRAVITY));
                self.run_off(popped.bounced());
                ControlFlow::Break(end_s)
            }
            Fate::Mishit => {
                let astray = Metres::new(
                    self.dice.spread(2.0),
                    self.dice.sign() * self.dice.within(1.5..4.0),
                    self.dice.within(-1.0..4.5),
                );
                let end_s = self.now_s + 0.4;
                self.run_off(Flight::falling(self.now_s, from, astray));
                ControlFlow::Break(end_s)
            }
        }
    }

    /// Follows the ball from its bounce to where it is met.
    fn let_rise(&mut self, rising: Flight, serving: bool) -> Metres {
        let reach_m = if serving { 2.0 } else { self.dice.pick(&[1.8, 2.0, 2.2, 2.5, 2.9, 3.4, 4.2]) };
        let wait_s = (rising.duration_s * self.dice.within(0.3..0.8)).clamp(0.12, 0.7 - 0.1 * self.style.skill);
        let met =
            self.fly(rising.cut_to(rising.time_to_reach(reach_m).map_or(wait_s, |reach_s| reach_s.min(wait_s)))).end();
        Metres::new(met.x, met.y, met.z.max(-0.2))
    }

    /// With the given chance, a dead ball is patted straight back over the net.
    fn pat_back(&mut self, end: End, from: Metres, chance: f32) {
        if self.dice.chance(chance) {
            let (landing, duration_s) = (self.somewhere(end.other(), 0.2..1.2, 0.6, 0.0), self.dice.within(0.5..1.0));
            let patted = self.fly(Flight::between(self.now_s, from, landing, duration_s, GRAVITY));
            self.run_off(patted.bounced());
        }
    }

    /// A shot's time in the air, its gravity and where it should land.
    fn aim(&mut self, hitter: End, from: Metres, serving: bool) -> (f32, f32, Metres) {
        let slowness = 1.0 - self.style.skill;
        let short = from.x.abs() < 1.3 && self.dice.chance(0.5);
        let target = self.somewhere(hitter.other(), if short { 0.25..0.7 } else { 0.55..1.3 }, 0.68, 0.0);
        if serving {
            return (self.dice.within(0.28..0.45) + 0.1 * slowness, GRAVITY, target);
        }
        if self.dice.chance(if from.x.abs() > 2.4 { 0.25 } else { 0.015 + 0.05 * slowness } + self.style.lobs) {
            return (self.dice.within(0.7..1.4), GRAVITY, target);
        }
        let speed_m_s = if short {
            self.dice.within(3.0..5.0)
        } else {
            self.dice.within(3.6..5.5 + 10.0 * self.style.skill.powi(2))
        };
        (
            ((target - from).norm() / speed_m_s).max(0.17),
            GRAVITY + self.dice.within(0.0..1.0) * speed_m_s * self.style.skill,
            target,
        )
    }

    fn swing(&mut self, end: End, contact: Metres) {
        let (now_s, crouch, wing) = (self.now_s, self.dice.within(0.2..0.8), self.dice.sign());
        let stance = Stance::at(end.sign() * (contact.x.abs() + 0.35).max(1.65), contact.y + 0.3 * wing, crouch);
        let sweep = Metres::new(-end.sign() * 0.3, 0.1 * wing, 0.2) * (0.4 + self.style.skill);
        let recovered = if self.style.doubles {
            Stance::at(stance.place.x + end.sign() * 0.6, stance.place.y + 0.5 * wing, crouch)
        } else {
            stance
        };
        let player = self.player(end);
        player.plan(now_s - 0.12, stance.reaching(contact - sweep));
        player.plan(now_s + 0.12, stance.reaching(contact + sweep));
        player.plan(now_s + 0.55, recovered);
        self.pass_turn(end);
    }

    fn run_off(&mut self, dead: Flight) {
        if self.dice.chance(0.25) {
            // Someone catches it.
            self.fly(dead.cut_to(0.35));
        } else {
            let (last, duration_s) = (self.fly(dead), self.dice.within(0.3..3.0));
            self.bounce_on(last, duration_s);
        }
    }
}
