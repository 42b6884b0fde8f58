//! One picture and its time.

use anyhow::Result;
use yuv::{BufferStoreMut, YuvConversionMode, YuvPlanarImage, YuvPlanarImageMut, YuvRange, YuvStandardMatrix};

use crate::geometry::Size;
use crate::time::MediaTime;

/// Larger pictures are shrunk to fit this, lying or standing. More pixels cost time and show no more rallies.
pub const LARGEST: Size = Size::new(1280, 720);

/// The size of the frames that a picture of this size gives.
pub fn bounded_size(width: f64, height: f64) -> Size {
    let shrink = (LARGEST.width as f64 / width.max(height)).min(LARGEST.height as f64 / width.min(height)).min(1.0);
    let [width, height] = [width, height].map(|side| (side * shrink / 2.0).round() as usize * 2);
    Size::new(width, height)
}

/// What a source of evenly spaced frames gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    pub size: Size,
    pub frames_per_s: f64,
}

impl Format {
    pub fn time_of(&self, frame: u64) -> MediaTime {
        MediaTime::from_secs(frame as f64 / self.frames_per_s)
    }
}

/// A level of Y, U or V as the models take it.
pub fn normalised(level: u8) -> f32 {
    (f32::from(level) - 128.0) / 64.0
}

/// Planar, limited-range YUV 4:2:0 with no padding. Width and height are even.
#[derive(Clone)]
pub struct Frame {
    pub time: MediaTime,
    size: Size,
    bytes: Box<[u8]>,
}

impl Frame {
    pub fn new(size: Size) -> Self {
        Self { time: MediaTime::ZERO, size, bytes: vec![0; size.area() * 3 / 2].into() }
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    pub fn luma(&self) -> &[u8] {
        self.planes()[0].0
    }

    /// Y, U and V, each with its size.
    pub fn planes(&self) -> [(&[u8], Size); 3] {
        let half = self.size.in_cells(2);
        let (y, chroma) = self.bytes.split_at(self.size.area());
        let (u, v) = chroma.split_at(half.area());
        [(y, self.size), (u, half), (v, half)]
    }

    pub fn planes_mut(&mut self) -> [(&mut [u8], Size); 3] {
        let half = self.size.in_cells(2);
        let (y, chroma) = self.bytes.split_at_mut(self.size.area());
        let (u, v) = chroma.split_at_mut(half.area());
        [(y, self.size), (u, half), (v, half)]
    }

    pub fn planar_mut(&mut self) -> YuvPlanarImageMut<'_, u8> {
        let (width, height) = (self.size.width as u32, self.size.height as u32);
        let [y_plane, u_plane, v_plane] = self.planes_mut().map(|(plane, _)| BufferStoreMut::Borrowed(plane));
        YuvPlanarImageMut {
            y_plane,
            y_stride: width,
            u_plane,
            u_stride: width / 2,
            v_plane,
            v_stride: width / 2,
            width,
            height,
        }
    }

    pub fn read_rgba(&mut self, rgba: &[u8]) -> Result<()> {
        let stride = 4 * self.size.width as u32;
        Ok(yuv::rgba_to_yuv420(
            &mut self.planar_mut(),
            rgba,
            stride,
            YuvRange::Limited,
            YuvStandardMatrix::Bt601,
            YuvConversionMode::Balanced,
        )?)
    }

    pub fn write_rgba(&self, rgba: &mut [u8]) -> Result<()> {
        let (width, height) = (self.size.width as u32, self.size.height as u32);
        let [y_plane, u_plane, v_plane] = self.planes().map(|(plane, _)| plane);
        let planar = YuvPlanarImage {
            y_plane,
            y_stride: width,
            u_plane,
            u_stride: width / 2,
            v_plane,
            v_stride: width / 2,
            width,
            height,
        };
        Ok(yuv::yuv420_to_rgba(&planar, rgba, 4 * width, YuvRange::Limited, YuvStandardMatrix::Bt601)?)
    }
}
