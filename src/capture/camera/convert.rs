//! From what a camera sends to a frame.

use anyhow::{Context, Result, bail, ensure};
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use multiversion::multiversion;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::capture::Frame;
use crate::geometry::Size;

/// Cheapest to convert first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Encoding {
    Yu12,
    Nv12,
    Yuyv,
    Mjpeg,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub encoding: Encoding,
    pub size: Size,
    /// Bytes from one row of the first plane to the next; 0 if the rows are not padded.
    pub stride: usize,
    pub full_range: bool,
}

#[derive(Default)]
pub struct Converter {
    /// For planes that are not yet of the frame's size.
    staging: [Vec<u8>; 3],
    resizer: Resizer,
}

impl Converter {
    /// Fills `frame`, which may be smaller than the picture. Fails on a corrupt or short picture.
    pub fn convert(&mut self, bytes: &[u8], layout: &Layout, frame: &mut Frame) -> Result<()> {
        let half = layout.size.in_cells(2);
        let mut jpeg = (layout.encoding == Encoding::Mjpeg).then(|| open_jpeg(bytes, layout.size)).transpose()?;
        let sizes = match &mut jpeg {
            Some(jpeg) => jpeg.raw_output().layout().context("no planes")?[..3]
                .try_into()
                .map(|planes: [_; 3]| planes.map(|plane| Size::new(plane.width, plane.height)))?,
            None => [layout.size, half, half],
        };
        // A plane of the right size is written straight into the frame.
        let mut staging = self.staging.iter_mut().zip(sizes);
        let mut planes = frame.planes_mut().map(|(plane, wanted)| match staging.next() {
            Some((staged, size)) if size != wanted => {
                staged.resize(size.area(), 0);
                staged.as_mut_slice()
            }
            _ => plane,
        });
        match &mut jpeg {
            Some(jpeg) => jpeg.raw_output().decode_into_planes_strided(&mut planes, &sizes.map(|size| size.width))?,
            None => unpack(bytes, layout, planes)?,
        }
        for (index, (plane, wanted)) in frame.planes_mut().into_iter().enumerate() {
            if sizes[index] != wanted {
                shrink(&mut self.resizer, &self.staging[index], sizes[index], plane, wanted)?;
            }
            if layout.full_range || jpeg.is_some() {
                limit_range(plane, if index == 0 { 219 } else { 224 });
            }
        }
        Ok(())
    }
}

fn open_jpeg(bytes: &[u8], size: Size) -> Result<JpegDecoder<ZCursor<&[u8]>>> {
    // Without strictness a frame that breaks off would be filled with grey, which looks like motion.
    let options = DecoderOptions::new_fast().set_strict_mode(true);
    let mut jpeg = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    jpeg.decode_headers()?;
    ensure!(jpeg.dimensions() == Some((size.width, size.height)), "a JPEG is not of the camera's size");
    ensure!(jpeg.raw_output().num_components() == Some(3), "a JPEG is not in colour");
    Ok(jpeg)
}

fn unpack(bytes: &[u8], layout: &Layout, [y, u, v]: [&mut [u8]; 3]) -> Result<()> {
    let Size { width, height } = layout.size;
    let stride = layout.stride.max(if layout.encoding == Encoding::Yuyv { 2 * width } else { width });
    let length = if layout.encoding == Encoding::Yuyv { stride * height } else { stride * height * 3 / 2 };
    ensure!(bytes.len() >= length, "a picture has {} of its {length} bytes", bytes.len());
    let (luma, chroma) = bytes[..length].split_at(stride * height);
    let chroma_rows = u.chunks_exact_mut(width / 2).zip(v.chunks_exact_mut(width / 2));
    match layout.encoding {
        Encoding::Yu12 => {
            copy_rows(luma, stride, y, width);
            copy_rows(chroma, stride / 2, u, width / 2);
            copy_rows(&chroma[chroma.len() / 2..], stride / 2, v, width / 2);
        }
        Encoding::Nv12 => {
            copy_rows(luma, stride, y, width);
            for ((u, v), row) in chroma_rows.zip(chroma.chunks_exact(stride)) {
                pick::<2, 0>(row, u);
                pick::<2, 1>(row, v);
            }
        }
        Encoding::Yuyv => {
            y.chunks_exact_mut(width).zip(luma.chunks_exact(stride)).for_each(|(y, row)| pick::<2, 0>(row, y));
            for ((u, v), rows) in chroma_rows.zip(luma.chunks_exact(2 * stride)) {
                pick::<4, 1>(rows, u);
                pick::<4, 3>(rows, v);
            }
        }
        Encoding::Mjpeg => bail!("a JPEG is decoded, not unpacked"),
    }
    Ok(())
}

/// The first `width` bytes of every `stride`.
fn copy_rows(from: &[u8], stride: usize, to: &mut [u8], width: usize) {
    to.chunks_exact_mut(width).zip(from.chunks_exact(stride)).for_each(|(to, from)| to.copy_from_slice(&from[..width]));
}

/// Byte `AT` of every `GROUP` bytes.
#[multiversion(targets("x86_64+avx2"))]
fn pick<const GROUP: usize, const AT: usize>(from: &[u8], to: &mut [u8]) {
    for (to, group) in to.iter_mut().zip(from.as_chunks::<GROUP>().0) {
        // Going through a whole word lets the compiler use shifts and packs, not byte loads.
        let mut word = [0; 4];
        word[..GROUP].copy_from_slice(group);
        *to = (u32::from_le_bytes(word) >> (8 * AT)) as u8;
    }
}

/// From 0..=255 to `span` levels from 16 up.
#[multiversion(targets("x86_64+avx2"))]
fn limit_range(plane: &mut [u8], span: u8) {
    for level in plane {
        *level = 16 + ((u16::from(*level) * u16::from(span + 1) + 64) >> 8) as u8;
    }
}

fn shrink(resizer: &mut Resizer, from: &[u8], size: Size, to: &mut [u8], wanted: Size) -> Result<()> {
    // Most MJPEG is 4:2:2, whose chroma has every row twice over.
    if size == Size::new(wanted.width, 2 * wanted.height) {
        copy_rows(from, 2 * size.width, to, size.width);
        return Ok(());
    }
    let from = TypedImageRef::<U8>::from_buffer(size.width as u32, size.height as u32, from)?;
    let mut to = TypedImage::<U8>::from_buffer(wanted.width as u32, wanted.height as u32, to)?;
    Ok(resizer.resize_typed(
        &from,
        &mut to,
        &ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear)),
    )?)
}
