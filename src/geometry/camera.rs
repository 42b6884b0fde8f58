//! A pinhole camera in the table's frame.

use nalgebra::{Matrix3, Rotation3};

use super::{Metres, Pixels, Quad, Rect, Size, TABLE_CORNERS};

/// Points nearer than this, or behind the camera, are projected as if they were this near.
const NEAREST_M: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub position: Metres,
    /// From the table's frame to the camera's: x right, y down, z forward.
    pub rotation: Rotation3<f32>,
    pub focal_px: f32,
    pub size: Size,
}

#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: Metres,
    /// Scaled so that `at(d)` lies at depth `d`.
    pub direction: Metres,
}

impl Camera {
    /// An upright camera. It must not be exactly above `target`.
    pub fn looking_at(position: Metres, target: Metres, focal_px: f32, size: Size) -> Self {
        let forward = (target - position).normalize();
        let right = forward.cross(&Metres::z()).normalize();
        let axes = Matrix3::from_columns(&[right, forward.cross(&right), forward]);
        Self { position, rotation: Rotation3::from_matrix_unchecked(axes.transpose()), focal_px, size }
    }

    pub fn depth_m(&self, point: Metres) -> f32 {
        (self.rotation * (point - self.position)).z
    }

    pub fn px_per_m(&self, point: Metres) -> f32 {
        self.focal_px / self.depth_m(point).max(NEAREST_M)
    }

    pub fn project(&self, point: Metres) -> Pixels {
        (self.rotation * (point - self.position)).xy() * self.px_per_m(point) + self.size.extent() / 2.0
    }

    pub fn ray(&self, pixel: Pixels) -> Ray {
        let seen = ((pixel - self.size.extent() / 2.0) / self.focal_px).push(1.0);
        Ray { origin: self.position, direction: self.rotation.inverse() * seen }
    }

    pub fn table_outline(&self) -> Quad {
        Quad(TABLE_CORNERS.map(|corner| self.project(corner)))
    }

    /// The part of the picture that shows a box over the table: `reach` in x and y, from `low_z` up to `reach.z`.
    pub fn region(&self, reach: Metres, low_z: f32) -> Rect {
        let corners = TABLE_CORNERS.into_iter().flat_map(|corner| {
            [low_z, reach.z]
                .map(|z| self.project(Metres::new(reach.x.copysign(corner.x), reach.y.copysign(corner.y), z)))
        });
        Rect::around(corners).intersection(self.size.rect())
    }

    /// The unit vector from the table toward the camera.
    pub fn bearing(&self) -> Metres {
        self.position.normalize()
    }
}

impl Ray {
    pub fn at(&self, depth_m: f32) -> Metres {
        self.origin + self.direction * depth_m
    }

    /// The depth at which the ray reaches height `z`, if it ever does.
    pub fn depth_at_height(&self, z: f32) -> Option<f32> {
        Some((z - self.origin.z) / self.direction.z).filter(|depth| depth.is_finite() && *depth > 0.0)
    }

    /// The ray's likeliest point, for a thing that is usually within `spread` of `centre`.
    pub fn likeliest(&self, centre: Metres, spread: Metres) -> Metres {
        let (offset, direction) =
            ((centre - self.origin).component_div(&spread), self.direction.component_div(&spread));
        self.at((offset.dot(&direction) / direction.norm_squared()).max(NEAREST_M))
    }
}
