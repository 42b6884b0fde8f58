//! The camera's pose and focal length from the table's four corners.

use nalgebra::{Matrix3, Rotation3, SMatrix, SVector};

use super::{Camera, Metres, Quad, Size, TABLE_CORNERS};

/// A turn, a shift and a change of the focal length's logarithm.
type Step = SVector<f32, 7>;
/// Eight corner coordinates and two priors, each in units of its expected error.
type Residuals = SVector<f32, 10>;

/// The usual error of a corner, as a share of the table's diagonal.
const CORNER_ERROR: f32 = 0.01;
/// A focal length of 1.1 picture widths is between a webcam's and a zoomed camera's.
const USUAL_FOCAL_WIDTHS: f32 = 1.1;
const FOCAL_LOG_SPREAD: f32 = 0.6;
/// Cameras are mounted nearly level, give or take this many radians.
const ROLL_SPREAD: f32 = 0.1;

/// The camera that best explains a table's outline. Four corners barely fix the focal length, so priors steady it.
pub fn fit_camera(outline: &Quad, size: Size) -> Option<Camera> {
    let mut camera = first_guess(outline, size)?;
    let mut damping = 1e-2;
    for _ in 0..30 {
        let now = residuals(&camera, outline);
        let jacobian = SMatrix::<f32, 10, 7>::from_columns(&std::array::from_fn::<_, 7, _>(|parameter| {
            const NUDGE: f32 = 1e-3;
            (residuals(&stepped(&camera, &Step::ith(parameter, NUDGE)), outline) - now) / NUDGE
        }));
        let mut normal = jacobian.tr_mul(&jacobian);
        normal.set_diagonal(&(normal.diagonal() * (1.0 + damping)));
        let tried = normal.cholesky().map(|normal| stepped(&camera, &normal.solve(&-jacobian.tr_mul(&now))));
        match tried.filter(|tried| residuals(tried, outline).norm() < now.norm()) {
            Some(better) => (camera, damping) = (better, damping / 4.0),
            None => damping *= 4.0,
        }
    }
    (camera.position.z > 0.0 && camera.depth_m(Metres::zeros()) > 0.0).then_some(camera)
}

/// Splits the table-to-picture homography into a pose, at the usual focal length.
fn first_guess(outline: &Quad, size: Size) -> Option<Camera> {
    let focal_px = USUAL_FOCAL_WIDTHS * size.extent().max();
    let (mut equations, mut seen) = (SMatrix::<f32, 8, 8>::zeros(), SVector::<f32, 8>::zeros());
    for (index, (corner, pixel)) in TABLE_CORNERS.iter().zip(outline.0).enumerate() {
        let point = (pixel - size.extent() / 2.0) / focal_px;
        for axis in 0..2 {
            let mut row = equations.row_mut(2 * index + axis);
            row.fixed_columns_mut::<3>(3 * axis).copy_from_slice(&[corner.x, corner.y, 1.0]);
            row.fixed_columns_mut::<2>(6).copy_from_slice(&[-corner.x * point[axis], -corner.y * point[axis]]);
            seen[2 * index + axis] = point[axis];
        }
    }
    let h = equations.lu().solve(&seen)?;
    let (along, across, origin) =
        (Metres::new(h[0], h[3], h[6]), Metres::new(h[1], h[4], h[7]), Metres::new(h[2], h[5], 1.0));
    let depth = 2.0 / (along.norm() + across.norm());
    let (along, up) = (along.normalize(), along.cross(&across).try_normalize(1e-9)?);
    let rotation = Rotation3::from_matrix_unchecked(Matrix3::from_columns(&[along, up.cross(&along), up]));
    Some(Camera { position: rotation.inverse() * (-origin * depth), rotation, focal_px, size })
}

/// Turns the camera round the table and moves it back as it zooms, which keeps the parameters nearly independent.
fn stepped(camera: &Camera, step: &Step) -> Camera {
    let zoom = step[6].exp();
    let mut table = camera.rotation * -camera.position + step.fixed_rows::<3>(3);
    table.z *= zoom;
    let rotation = Rotation3::new(step.fixed_rows::<3>(0).into_owned()) * camera.rotation;
    Camera { position: rotation.inverse() * -table, rotation, focal_px: camera.focal_px * zoom, size: camera.size }
}

fn residuals(camera: &Camera, outline: &Quad) -> Residuals {
    let error_px = CORNER_ERROR * (outline.0[2] - outline.0[0]).norm();
    let mut residuals = Residuals::zeros();
    for (index, (projected, seen)) in camera.table_outline().0.iter().zip(outline.0).enumerate() {
        residuals.fixed_rows_mut::<2>(2 * index).copy_from(&((projected - seen) / error_px));
    }
    residuals[8] = (camera.focal_px / (USUAL_FOCAL_WIDTHS * camera.size.extent().max())).ln() / FOCAL_LOG_SPREAD;
    residuals[9] = (camera.rotation * Metres::z()).x / ROLL_SPREAD;
    residuals
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_a_camera_from_every_side_and_height() {
        let size = Size::new(1280, 720);
        for azimuth in (0..360).step_by(15).map(|degrees| (degrees as f32).to_radians()) {
            for elevation in [8f32, 20.0, 45.0, 89.0].map(f32::to_radians) {
                let bearing =
                    Metres::new(azimuth.cos() * elevation.cos(), azimuth.sin() * elevation.cos(), elevation.sin());
                let truth = Camera::looking_at(bearing * 6.0, Metres::new(0.3, 0.1, 0.0), 1200.0, size);
                let found = fit_camera(&truth.table_outline(), size).unwrap();
                let ball = Metres::new(1.0, 0.4, 0.3);
                assert!((found.project(ball) - truth.project(ball)).norm() < 4.0, "{azimuth} {elevation}");
                assert!(found.bearing().angle(&bearing) < 0.04, "{azimuth} {elevation}");
            }
        }
    }

    #[test]
    fn a_collapsed_outline_has_no_camera() {
        assert_eq!(fit_camera(&Quad([super::super::Pixels::new(5.0, 5.0); 4]), Size::new(64, 64)), None);
    }
}
