//! Each encoding that cameras send gives the frame that ffmpeg decodes.

use rallybox::capture::Frame;
use rallybox::capture::LARGEST;
use rallybox::capture::camera::{Converter, Encoding, Layout};
use rallybox::geometry::Size;

use crate::SHORT;
use crate::fixtures::*;

fn first_picture(arguments: &str, name: &str) -> Vec<u8> {
    std::fs::read(ffmpeg("", &SHORT.path, &format!("-frames:v 1 {arguments} -f rawvideo"), name)).unwrap()
}

fn convert(bytes: &[u8], encoding: Encoding, size: Size, stride: usize) -> anyhow::Result<Frame> {
    let mut frame = Frame::new(LARGEST);
    Converter::default()
        .convert(bytes, &Layout { encoding, size, stride, full_range: false }, &mut frame)
        .map(|()| frame)
}

/// Cuts out the segments that define Huffman tables, as USB cameras do.
fn without_huffman_tables(jpeg: &[u8]) -> Vec<u8> {
    let (mut kept, mut at) = (jpeg[..2].to_vec(), 2);
    while jpeg[at + 1] != 0xDA {
        let end = at + 2 + usize::from(u16::from_be_bytes([jpeg[at + 2], jpeg[at + 3]]));
        kept.extend(jpeg[at..end].iter().filter(|_| jpeg[at + 1] != 0xC4));
        at = end;
    }
    [&kept, &jpeg[at..]].concat()
}

#[test]
fn every_encoding_gives_the_same_picture() {
    let truth = first_picture("-pix_fmt yuv420p", "truth.raw");
    let jpeg =
        |arguments: &str| first_picture(&format!("-c:v mjpeg -q:v 2 -huffman default {arguments}"), "picture.raw");
    let raw = |arguments: &str| first_picture(arguments, "picture.raw");
    let cases = [
        (raw("-vf pad=1344:720 -pix_fmt yuv420p"), Encoding::Yu12, LARGEST, 1344),
        (raw("-vf pad=1344:720 -pix_fmt nv12"), Encoding::Nv12, LARGEST, 1344),
        (raw("-pix_fmt yuyv422"), Encoding::Yuyv, LARGEST, 0),
        (raw("-vf scale=1920:1080 -pix_fmt yuyv422"), Encoding::Yuyv, Size::new(1920, 1080), 3840),
        (jpeg("-pix_fmt yuvj420p"), Encoding::Mjpeg, LARGEST, 0),
        ([jpeg("-pix_fmt yuvj444p"), vec![0; 5000]].concat(), Encoding::Mjpeg, LARGEST, 0),
        (without_huffman_tables(&jpeg("-pix_fmt yuvj422p")), Encoding::Mjpeg, LARGEST, 0),
        (jpeg("-vf scale=1920:1080 -pix_fmt yuvj422p"), Encoding::Mjpeg, Size::new(1920, 1080), 0),
    ];
    for (case, (bytes, encoding, size, stride)) in cases.into_iter().enumerate() {
        let frame = convert(&bytes, encoding, size, stride).unwrap_or_else(|error| panic!("case {case}: {error}"));
        let error =
            frame.bytes().iter().zip(&truth).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / truth.len() as f64;
        assert!(error < 1.0, "case {case} is {error} levels off");
    }
}

#[test]
fn damaged_pictures_are_refused_and_never_panic() {
    let jpeg = first_picture("-c:v mjpeg -pix_fmt yuvj422p", "damaged.raw");
    for bytes in [&jpeg[..0], &jpeg[..100], &jpeg[..jpeg.len() / 2], &jpeg[9..]] {
        assert!(convert(bytes, Encoding::Mjpeg, LARGEST, 0).is_err(), "{} bytes", bytes.len());
    }
    assert!(convert(&jpeg, Encoding::Mjpeg, Size::new(640, 360), 0).is_err());
    assert!(convert(&jpeg, Encoding::Yuyv, LARGEST, 0).is_err());

    let mut dice = rallybox::sim::Dice::new(4);
    let refused = (0..200).filter(|_| {
        let (mut damaged, reach) = (jpeg.clone(), dice.pick(&[700, jpeg.len()]));
        (0..3).for_each(|_| damaged[dice.below(reach)] = dice.below(256) as u8);
        convert(&damaged, Encoding::Mjpeg, LARGEST, 0).is_err()
    });
    assert!(refused.count() > 20);
}
