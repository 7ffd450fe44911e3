//! Images in double precision, and their comparison.

use std::f64::consts::TAU;
use std::path::Path;

use flowmat::material::Pixels;
use glam::{DVec2, DVec4, dvec2};

/// The limits on the difference between two images that match, in 8-bit codes.
const MEAN_ERROR_LIMIT: f64 = 1.0;
const P99_ERROR_LIMIT: f64 = 4.0;
const MAX_ERROR_LIMIT: f64 = 10.0;

/// Values from 0 to 1, top row first.
#[derive(Clone, PartialEq)]
pub struct TestImage {
    pub width: usize,
    pub height: usize,
    pub texels: Vec<DVec4>,
}

impl TestImage {
    /// `color` gets the uv of each texel's centre.
    pub fn from_fn(width: usize, height: usize, mut color: impl FnMut(DVec2) -> DVec4) -> Self {
        let uv = |i: usize| {
            dvec2(((i % width) as f64 + 0.5) / width as f64, 1.0 - ((i / width) as f64 + 0.5) / height as f64)
        };
        Self { width, height, texels: (0..width * height).map(|i| color(uv(i))).collect() }
    }

    pub fn solid(codes: [u8; 4]) -> Self {
        Self::from_bytes(1, 1, &codes)
    }

    /// Smooth, tiling and 8-bit, with four unrelated channels that deviate from 0.5 by up to `amplitude`.
    pub fn waves(seed: u64, amplitude: f64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let waves = [(1.0, 0.0), (0.0, 1.0), (1.0, -1.0), (2.0, 1.0)]
            .map(|(u, v)| (dvec2(u, v), DVec4::from(std::array::from_fn(|_| random.f64()))));
        let color = |uv: DVec2| {
            waves.iter().map(|&(k, shift)| ((k.dot(uv) + shift) * TAU).map(f64::sin)).sum::<DVec4>()
        };
        Self::from_fn(40, 32, |uv| 0.5 + color(uv) * amplitude / 4.0).quantize()
    }

    pub fn white_noise(seed: u64, side: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self::from_fn(side, side, |_| DVec4::splat(random.f64()).with_w(1.0)).quantize()
    }

    pub fn from_bytes(width: usize, height: usize, bytes: &[u8]) -> Self {
        let texels =
            bytes.as_chunks().0.iter().map(|codes: &[u8; 4]| DVec4::from(codes.map(f64::from)) / 255.0);
        Self { width, height, texels: texels.collect() }
    }

    pub fn load(path: &Path) -> Self {
        let image = image::open(path).unwrap().into_rgba8();
        Self::from_bytes(image.width() as usize, image.height() as usize, &image)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.texels.iter().flat_map(|texel| texel.to_array().map(|c| (c * 255.0).round() as u8)).collect()
    }

    pub fn quantize(&self) -> Self {
        Self::from_bytes(self.width, self.height, &self.to_bytes())
    }

    pub fn to_pixels(&self) -> Pixels {
        Pixels::rgba8(self.width as u32, self.height as u32, &self.to_bytes()).unwrap()
    }

    pub fn to_rgba_image(&self) -> image::RgbaImage {
        image::RgbaImage::from_raw(self.width as u32, self.height as u32, self.to_bytes()).unwrap()
    }

    pub fn map(&self, change: impl Fn(DVec4) -> DVec4) -> Self {
        Self { texels: self.texels.iter().copied().map(change).collect(), ..*self }
    }

    /// The means of square blocks. Mips alias a little, and two right images need not alias alike.
    pub fn downsample(&self, side: usize) -> Self {
        let (width, height) = (self.width / side, self.height / side);
        let block = |index: usize| {
            let corner = side * (index / width * self.width + index % width);
            (0..side * side).map(|n| self.texels[corner + n / side * self.width + n % side]).sum::<DVec4>()
        };
        Self {
            width,
            height,
            texels: (0..width * height).map(|index| block(index) / (side * side) as f64).collect(),
        }
    }

    /// Bilinear and repeating, with v up.
    pub fn sample(&self, uv: DVec2) -> DVec4 {
        let position = dvec2(uv.x * self.width as f64, (1.0 - uv.y) * self.height as f64) - 0.5;
        let (corner, fraction) = (position.floor(), position - position.floor());
        let texel = |right: f64, down: f64| {
            let x = (corner.x + right).rem_euclid(self.width as f64) as usize;
            self.texels[(corner.y + down).rem_euclid(self.height as f64) as usize * self.width + x]
        };
        let row = |down| texel(0.0, down).lerp(texel(1.0, down), fraction.x);
        row(0.0).lerp(row(1.0), fraction.y)
    }

    /// The standard deviation of brightness.
    pub fn contrast(&self) -> f64 {
        let mean = |of: &dyn Fn(f64) -> f64| {
            self.texels.iter().map(|texel| of(texel.truncate().element_sum() / 3.0)).sum::<f64>()
                / self.texels.len() as f64
        };
        (mean(&|x| x * x) - mean(&|x| x).powi(2)).max(0.0).sqrt()
    }

    pub fn compute_mean(&self) -> DVec4 {
        self.texels.iter().sum::<DVec4>() / self.texels.len() as f64
    }

    /// The absolute differences of red, green and blue in 8-bit codes, in ascending order.
    fn compute_sorted_errors(&self, other: &Self) -> Vec<f64> {
        assert_eq!((self.width, self.height), (other.width, other.height));
        let mut errors = Vec::with_capacity(3 * self.texels.len());
        for (first, second) in self.texels.iter().zip(&other.texels) {
            errors.extend(((first - second).truncate().abs() * 255.0).to_array());
        }
        errors.sort_by(f64::total_cmp);
        errors
    }

    /// The mean and the 99th percentile of the difference in 8-bit codes of red, green and blue.
    pub fn difference(&self, other: &Self) -> (f64, f64) {
        summarize_errors(&self.compute_sorted_errors(other))
    }

    /// Describes the difference from `expected` if it exceeds the error of 8-bit filtering.
    pub fn find_mismatch(&self, expected: &Self) -> Option<String> {
        let errors = self.compute_sorted_errors(expected);
        let (mean, p99) = summarize_errors(&errors);
        let max = errors[errors.len() - 1];
        if mean <= MEAN_ERROR_LIMIT && p99 <= P99_ERROR_LIMIT && max <= MAX_ERROR_LIMIT {
            return None;
        }
        Some(format!("the error in codes has mean {mean:.2}, 99th percentile {p99:.1} and maximum {max:.1}"))
    }

    /// Fails on a mismatch, and then saves both images for inspection.
    #[track_caller]
    pub fn assert_close_to(&self, expected: &Self, description: &str) {
        if let Some(mismatch) = self.find_mismatch(expected) {
            let output_directory = tempfile::tempdir().unwrap().keep();
            self.to_rgba_image().save(output_directory.join("actual.png")).unwrap();
            expected.to_rgba_image().save(output_directory.join("expected.png")).unwrap();
            panic!("{description}: {mismatch}; see {output_directory:?}");
        }
    }
}

/// Returns the mean and the 99th percentile.
fn summarize_errors(sorted_errors: &[f64]) -> (f64, f64) {
    let count = sorted_errors.len();
    (sorted_errors.iter().sum::<f64>() / count as f64, sorted_errors[count * 99 / 100])
}
