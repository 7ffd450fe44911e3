//! The river's shading in double precision. It takes the product's parameter struct and none of its code.
//!
//! It models magnified textures only: no mip level but the first, and so no roughness from distance. It
//! leaves out standing waves, caustics and wet banks.

use flowmat::material::{Crossfade, Environment, FlowBlue, River};
use glam::{DVec2, DVec3, DVec4, Vec3, dvec2};

use super::lighting_reference::{LightingReference, SurfaceSample, decode_color};
use super::reference::decode;
use super::test_image::TestImage;

/// The opaque scene behind one pixel of the water.
pub struct BedSample {
    /// In linear light.
    pub color: DVec3,
    /// The distance from the water to the bed along the view axis, which is -Z.
    pub thickness: f64,
}

/// Returns the bed that the camera sees behind the point at an offset, in world units, from the shaded point.
pub type BedLookup<'a> = &'a dyn Fn(DVec3) -> BedSample;

/// A river in the plane z = 0, with u along +X and v along +Y, in a linear scene whose up is +Z.
pub struct RiverReference {
    river: River,
    flow_map: TestImage,
    pub lighting: LightingReference,
    /// In linear light.
    main: TestImage,
    /// Slope along u and v, and foam pattern.
    pattern: TestImage,
    pattern_mean: DVec4,
    /// The correlation of the two layers, for a uniform flow map.
    correlation: f64,
}

fn compute_brightness(color: DVec4) -> f64 {
    color.truncate().element_sum() / 3.0
}

/// The Pearson correlation of the first two channels of `image` with themselves `separation` apart.
pub fn compute_autocorrelation(image: &TestImage, separation: DVec2) -> f64 {
    let mean = image.compute_mean();
    let shifted = TestImage::from_fn(image.width, image.height, |uv| image.sample(uv + separation));
    let mut covariance = 0.0;
    let mut variance = 0.0;
    for (first, second) in image.texels.iter().zip(&shifted.texels) {
        let first = (first - mean).truncate().truncate();
        let second = (second - mean).truncate().truncate();
        covariance += first.dot(second);
        variance += first.length_squared().midpoint(second.length_squared());
    }
    covariance / variance
}

impl RiverReference {
    /// The three textures are 40 by 32 texels. A steady river needs a uniform `flow_map` and no jump.
    pub fn new(river: River, flow_map: &TestImage, [normal, foam, main]: [&TestImage; 3]) -> Self {
        let detail = f64::from(river.detail);
        let detail_tiling = f64::from(river.detail_tiling.round());
        let pattern = TestImage::from_fn(128, 128, |uv| {
            let coarse = normal.sample(uv) - 0.5;
            let fine = normal.sample(dvec2(1.0 - uv.y, uv.x) * detail_tiling) - 0.5;
            let slope = (dvec2(coarse.x, coarse.y) + detail * dvec2(fine.y, -fine.x)) / detail.hypot(1.0);
            (slope + 0.5).extend(compute_brightness(foam.sample(uv))).extend(0.0)
        });
        let mut reference = Self {
            river,
            flow_map: flow_map.clone(),
            lighting: LightingReference {
                environment: Environment { up: Vec3::Z, ..Environment::default() },
                point_lights: vec![],
            },
            main: main.map(|color| decode(color.truncate()).extend(color.w)),
            pattern_mean: pattern.compute_mean(),
            pattern,
            correlation: 1.0,
        };
        let separation = reference.get_displacement(DVec2::ZERO) / 2.0;
        reference.correlation = compute_autocorrelation(&reference.pattern, separation);
        reference
    }

    fn get_flow_vector(&self, uv: DVec2) -> DVec2 {
        let vector = 2.0 * self.flow_map.sample(uv).truncate().truncate() - 1.0;
        vector * ((255.0 * vector.abs() - 1.0) / 2.0).clamp(DVec2::ZERO, DVec2::ONE)
    }

    /// The displacement of a layer over one cycle, in tiles of the pattern.
    fn get_displacement(&self, uv: DVec2) -> DVec2 {
        self.get_flow_vector(uv)
            * f64::from(self.river.flow.strength)
            * self.river.flow.main_tiling.as_dvec2()
    }

    /// Returns the linear cross-fade of `image`, and the weight of its second layer.
    fn crossfade(&self, image: &TestImage, uv: DVec2, time: f64) -> (DVec4, f64) {
        let flow = self.river.flow;
        let clock = flow.speed * time;
        let sample_layer = |lead: f64| {
            let phase = (clock + lead).rem_euclid(1.0);
            let jump = (clock - phase) * flow.jump.as_dvec2();
            let displacement = self.get_displacement(uv) * (phase - if flow.centered { 0.5 } else { 0.0 });
            image.sample(uv * flow.main_tiling.as_dvec2() + displacement + jump)
        };
        let second_weight = (2.0 * clock.rem_euclid(1.0) - 1.0).abs();
        (sample_layer(0.0).lerp(sample_layer(0.5), second_weight), second_weight)
    }

    fn sample_pattern(&self, uv: DVec2, time: f64) -> DVec4 {
        let (mixed, second_weight) = self.crossfade(&self.pattern, uv, time);
        let first_weight = 1.0 - second_weight;
        if self.river.flow.crossfade != Crossfade::Steady {
            return mixed;
        }
        let variance = first_weight.powi(2)
            + second_weight.powi(2)
            + 2.0 * self.correlation * first_weight * second_weight;
        self.pattern_mean + (mixed - self.pattern_mean) / variance.sqrt()
    }

    /// Returns the linear colour at `uv`. `to_eye` is a unit vector.
    pub fn shade(&self, uv: DVec2, time: f64, to_eye: DVec3, bed_lookup: Option<BedLookup>) -> DVec3 {
        let river = &self.river;
        let pattern = self.sample_pattern(uv, time);
        let speed = (self.get_flow_vector(uv).length() / f64::from(river.fast)).min(1.0);
        let slope = (dvec2(pattern.x, pattern.y) - 0.5) * f64::from(river.ripples) * (0.45 + 1.35 * speed);
        let foam_source = if river.flow.flow_blue == FlowBlue::Foam {
            self.flow_map.sample(uv).z
        } else {
            0.3 * speed * speed
        };
        let foam_amount = f64::from(river.foam_amount);
        let mut foam_coverage = foam_amount * foam_source;
        let shallow_color = decode_color(river.shallow_color);
        let deep_color = decode_color(river.deep_color);
        let foam_color = decode_color(river.foam_color);
        let mut albedo = (0.5 * shallow_color).lerp(deep_color, 0.65 + 0.35 * speed);
        let mut transmittance = DVec3::ZERO;
        let mut bed_color = DVec3::ZERO;
        let mut opacity = 1.0;

        if let Some(bed_lookup) = bed_lookup {
            let depth = bed_lookup(DVec3::ZERO).thickness;
            let relative_depth = (depth / f64::from(river.shore)).min(1.0);
            foam_coverage += foam_amount * 0.6 * (0.3 + 0.7 * speed) * (1.0 - relative_depth);
            opacity = (2.0 * relative_depth).min(1.0);

            // The derivative of Snell's law with respect to the slope, in the plane.
            let refract = |slope: DVec2| (-to_eye).refract(slope.extend(1.0).normalize(), 1.0 / 1.333);
            let deviation = (refract(slope * 1e-6) - refract(DVec2::ZERO)).with_z(0.0) * 1e6;
            let clarity = f64::from(river.clarity);
            let path = (depth / -refract(DVec2::ZERO).z).min(clarity);
            let bed = bed_lookup((deviation * 4.0 * f64::from(river.refraction) - to_eye) * path);
            let clear_fraction = 0.5f64.powf(bed.thickness / to_eye.z / clarity);
            let aeration = 0.45 * foam_coverage.min(1.0).powi(2) * (0.6 + 0.8 * pattern.z);
            let aerated_color = 0.45 * foam_color * shallow_color.lerp(DVec3::ONE, 0.25);
            albedo = (deep_color * (1.0 - clear_fraction)).lerp(aerated_color, aeration);
            transmittance =
                clear_fraction * shallow_color.lerp(DVec3::ONE, clear_fraction.powi(3)) * (1.0 - aeration);
            bed_color = bed.color;
        }

        let shaded = self.lighting.shade(&SurfaceSample {
            position: (uv - 0.5).extend(0.0),
            normal: slope.extend(1.0).normalize(),
            geometric_normal: DVec3::Z,
            to_eye,
            albedo,
            roughness: river.roughness.into(),
            reflectance: river.reflectance.into(),
            diffuse_wrap: 0.35,
        });
        let emission = decode_color(river.emission) * f64::from(river.emission_strength);
        let emitted = emission * self.crossfade(&self.main, uv, time).0.truncate();
        let water = shaded.color + emitted + (1.0 - shaded.fresnel) * transmittance * bed_color;

        let foam_coverage = foam_coverage.min(1.0);
        let foam_mask = (1.45 * (pattern.z + 1.2 * foam_coverage - 1.0)).clamp(0.0, 5.0 * foam_coverage);
        let foam = foam_color * shaded.diffuse_light * (0.45 + 0.55 * pattern.z);
        bed_color.lerp(water.lerp(foam, foam_mask.powi(2).min(0.95)), opacity)
    }
}
