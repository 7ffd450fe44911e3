//! How far two screenshots differ, after averaging blocks of 8x8 pixels.

use anyhow::{Result, ensure};
use image::{GenericImageView, RgbImage};

const BLOCK: u32 = 8;
const MOST_MEAN: f64 = 1.0;
const MOST_P99: f64 = 4.0;

/// Over every channel of every block, in 8-bit codes.
#[derive(Debug, PartialEq)]
pub struct Difference {
    pub mean: f64,
    pub p99: f64,
}

impl Difference {
    pub fn between(a: &RgbImage, b: &RgbImage) -> Result<Self> {
        ensure!(a.dimensions() == b.dimensions(), "the screenshots differ in size");
        let mut errors: Vec<_> = blocks(a).zip(blocks(b)).map(|(a, b)| (a - b).abs()).collect();
        ensure!(!errors.is_empty(), "the screenshots are smaller than a block");
        errors.sort_by(f64::total_cmp);
        Ok(Self {
            mean: errors.iter().sum::<f64>() / errors.len() as f64,
            p99: errors[errors.len() * 99 / 100],
        })
    }

    pub fn agrees(&self) -> bool {
        self.mean <= MOST_MEAN && self.p99 <= MOST_P99
    }
}

fn blocks(screenshot: &RgbImage) -> impl Iterator<Item = f64> {
    let across = screenshot.width() / BLOCK;
    (0..across * (screenshot.height() / BLOCK)).flat_map(move |index| {
        let block = screenshot.view(index % across * BLOCK, index / across * BLOCK, BLOCK, BLOCK);
        let sum = |channel: usize| block.pixels().map(|(.., pixel)| f64::from(pixel[channel])).sum::<f64>();
        [0, 1, 2].map(|channel| sum(channel) / f64::from(BLOCK * BLOCK))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from_grey(code: impl Fn(u32, u32) -> u8) -> Difference {
        let screenshot = RgbImage::from_fn(80, 80, |x, y| [code(x, y); 3].into());
        Difference::between(&screenshot, &RgbImage::from_pixel(80, 80, [100; 3].into())).unwrap()
    }

    #[test]
    fn grain_within_a_block_averages_out() {
        assert_eq!(from_grey(|x, _| if x % 2 == 0 { 90 } else { 110 }), Difference { mean: 0.0, p99: 0.0 });
    }

    #[test]
    fn a_shift_of_two_codes_disagrees() {
        assert!(from_grey(|_, _| 101).agrees());
        assert!(!from_grey(|_, _| 102).agrees());
    }

    #[test]
    fn a_small_wrong_patch_disagrees() {
        let difference = from_grey(|x, y| if x < 16 && y < 8 { 110 } else { 100 });
        assert_eq!(difference, Difference { mean: 0.2, p99: 10.0 });
        assert!(!difference.agrees());
    }
}
