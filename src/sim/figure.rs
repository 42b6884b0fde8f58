//! People: where they go, and their limbs at a moment.

use crate::geometry::{Camera, FLOOR_Z_M, Metres, Rect};

#[derive(Clone, Copy, Debug)]
pub struct Stance {
    /// Only x and y count.
    pub place: Metres,
    /// 0 is upright, 1 a receiver's crouch or a seat.
    pub crouch: f32,
    /// Where the racket is; at rest if `None`.
    pub racket: Option<Metres>,
}

impl Stance {
    pub fn at(x: f32, y: f32, crouch: f32) -> Self {
        Self { place: Metres::new(x, y, 0.0), crouch, racket: None }
    }

    pub fn reaching(self, racket: Metres) -> Self {
        Self { racket: Some(racket), ..self }
    }
}

/// A person's stances in time order, eased from each to the next.
#[derive(Clone, Debug)]
pub struct Actor {
    height_m: f32,
    /// A level unit vector.
    facing: Metres,
    keys: Vec<(f32, Stance)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Skin,
    Shirt,
    Shorts,
    Shoe,
    Hair,
    Racket,
}

#[derive(Clone, Copy, Debug)]
pub struct Limb {
    pub ends: [Metres; 2],
    pub width_m: f32,
    pub part: Part,
}

#[derive(Clone, Debug)]
pub struct Figure {
    pub hip: Metres,
    pub limbs: heapless::Vec<Limb, 20>,
}

impl Actor {
    pub fn new(height_m: f32, facing: Metres, first: Stance) -> Self {
        Self { height_m, facing, keys: vec![(0.0, first)] }
    }

    /// Replaces whatever was planned from `time_s` on.
    pub fn plan(&mut self, time_s: f32, stance: Stance) {
        self.keys.truncate(self.keys.partition_point(|(planned_s, _)| *planned_s < time_s).max(1));
        self.keys.push((time_s, stance));
    }

    pub fn last(&self) -> Stance {
        self.keys[self.keys.len() - 1].1
    }

    pub fn figure(&self, time_s: f32) -> Figure {
        let next = self.keys.partition_point(|(planned_s, _)| *planned_s <= time_s);
        let ((from_s, from), (to_s, to)) =
            (self.keys[next.saturating_sub(1)], self.keys[next.min(self.keys.len() - 1)]);
        let share = ((time_s - from_s) / (to_s - from_s).max(1e-3)).clamp(0.0, 1.0);
        let share = share * share * (3.0 - 2.0 * share);
        let racket = |stance: Stance| {
            stance.racket.unwrap_or(stance.place + self.facing * (0.1 + 0.35 * stance.crouch) + self.side() * 0.28)
        };
        let crouch = from.crouch + (to.crouch - from.crouch) * share;
        self.pose(from.place.lerp(&to.place, share), crouch, racket(from).lerp(&racket(to), share))
    }

    fn side(&self) -> Metres {
        self.facing.cross(&Metres::z())
    }

    fn pose(&self, place: Metres, crouch: f32, racket: Metres) -> Figure {
        let (ahead, side, up) = (self.facing, self.side(), Metres::z() * self.height_m);
        let ground = Metres::new(place.x, place.y, FLOOR_Z_M);
        let hip = ground + up * (0.53 - 0.08 * crouch) - ahead * 0.1 * crouch;
        let neck = hip + up * (0.3 - 0.08 * crouch) + ahead * 0.35 * crouch;
        let head = neck + up * 0.09 + ahead * 0.04;
        let stride = (5.0 * (place.x + place.y)).sin() * 0.16;
        let mut limbs = heapless::Vec::new();
        let mut limb = |from, to, width_m, part| limbs.extend([Limb { ends: [from, to], width_m, part }]);
        for hand in [-1.0, 1.0] {
            let foot = ground + side * hand * (0.12 + 0.22 * crouch) + ahead * hand * stride + up * 0.025;
            let top = hip + side * hand * 0.08;
            let knee = (top + foot) / 2.0 + ahead * (0.04 + 0.16 * crouch);
            limb(knee, foot, 0.1, Part::Skin);
            limb(foot, foot + ahead * 0.15, 0.09, Part::Shoe);
            limb(top, knee, 0.14, Part::Skin);
            limb(top, top.lerp(&knee, 0.55), 0.19, Part::Shorts);
        }
        limb(hip + up * 0.07, neck - up * 0.06, 0.33, Part::Shirt);
        limb(head + up * 0.015 - ahead * 0.02, head + up * 0.02, 0.2, Part::Hair);
        limb(head - up * 0.02, head, 0.17, Part::Skin);
        let shoulders = [-1.0, 1.0].map(|hand| neck + side * hand * 0.19 - up * 0.03);
        let racket = shoulders[1] + (racket - shoulders[1]).cap_magnitude(0.85);
        for (shoulder, hand) in shoulders.into_iter().zip([hip - side * 0.26 + ahead * (0.1 + 0.4 * crouch), racket]) {
            let elbow = (shoulder + hand) / 2.0 - ahead * 0.06 - up * 0.03;
            limb(shoulder, elbow, 0.11, Part::Shirt);
            limb(elbow, hand, 0.07, Part::Skin);
        }
        limb(racket, racket + up * 0.01, 0.15, Part::Racket);
        Figure { hip, limbs }
    }
}

impl Figure {
    /// The box that a person detector would draw.
    pub fn bounds(&self, camera: &Camera) -> Rect {
        let body = self.limbs.iter().filter(|limb| limb.part != Part::Racket);
        Rect::around(body.flat_map(|limb| limb.ends).map(|end| camera.project(end)))
            .grown(0.06 * camera.px_per_m(self.hip))
    }
}
