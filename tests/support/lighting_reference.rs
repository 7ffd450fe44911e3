//! docs/lighting.md in double precision. It takes the product's parameter structs and none of its code.

use std::f64::consts::{PI, TAU};
use std::sync::LazyLock;

use flowmat::material::{Environment, PointLight};
use glam::{DVec2, DVec3, Vec4, dvec2, dvec3};

use super::reference::decode;

const GROUND_ALBEDO: f64 = 0.3;
const ELEVATION_STEP_COUNT: usize = 64;

/// For normals from straight down to straight up, the weights of the zenith's and the horizon's colour in the
/// irradiance divided by pi. They are integrated numerically, where the product has a fit.
static IRRADIANCE_WEIGHTS: LazyLock<Vec<DVec2>> = LazyLock::new(|| {
    const SIDE: usize = 48;
    let integrate = |step: usize| {
        let elevation = 2.0 * step as f64 / ELEVATION_STEP_COUNT as f64 - 1.0;
        let normal = dvec3((1.0 - elevation * elevation).sqrt(), elevation, 0.0);
        let mut sum = DVec2::ZERO;
        for index in 0..SIDE * SIDE {
            let height = 2.0 * ((index / SIDE) as f64 + 0.5) / SIDE as f64 - 1.0;
            let azimuth = DVec2::from_angle(TAU * ((index % SIDE) as f64 + 0.5) / SIDE as f64);
            let direction = (azimuth * (1.0 - height * height).sqrt()).extend(height);
            let cosine = normal.dot(dvec3(direction.x, height, direction.y)).max(0.0);
            let weights = if height < 0.0 { dvec2(0.0, GROUND_ALBEDO) } else { get_sky_weights(height) };
            sum += weights * cosine;
        }
        sum * 4.0 / (SIDE * SIDE) as f64
    };
    (0..=ELEVATION_STEP_COUNT).map(integrate).collect()
});

/// One point of a surface. Directions are unit vectors, and colours are linear.
#[derive(Clone, Copy)]
pub struct SurfaceSample {
    pub position: DVec3,
    pub normal: DVec3,
    pub geometric_normal: DVec3,
    pub to_eye: DVec3,
    pub albedo: DVec3,
    /// GGX alpha.
    pub roughness: f64,
    pub reflectance: f64,
    pub diffuse_wrap: f64,
}

/// The light at one point of a surface.
pub struct ShadedSample {
    /// The irradiance divided by pi.
    pub diffuse_light: DVec3,
    /// The weight of the reflection.
    pub fresnel: f64,
    /// The radiance towards the eye.
    pub color: DVec3,
}

#[derive(Default)]
pub struct LightingReference {
    pub environment: Environment,
    pub point_lights: Vec<PointLight>,
}

pub fn decode_color(color: Vec4) -> DVec3 {
    decode(color.truncate().as_dvec3())
}

fn get_sky_weights(elevation: f64) -> DVec2 {
    let zenith_weight = (1.2 * elevation).clamp(0.0, 1.0);
    dvec2(zenith_weight, 1.0 - zenith_weight)
}

fn get_irradiance_weights(elevation: f64) -> DVec2 {
    let position = ((elevation + 1.0) / 2.0).clamp(0.0, 1.0 - 1e-9) * ELEVATION_STEP_COUNT as f64;
    IRRADIANCE_WEIGHTS[position as usize].lerp(IRRADIANCE_WEIGHTS[position as usize + 1], position.fract())
}

/// The specular BRDF times the cosine.
fn compute_specular(surface: &SurfaceSample, to_light: DVec3) -> f64 {
    let SurfaceSample { normal, to_eye, roughness: alpha, reflectance, .. } = *surface;
    let half_vector = (to_light + to_eye).normalize();
    let n_dot_l = normal.dot(to_light).max(0.0);
    let n_dot_v = normal.dot(to_eye).max(0.0);
    let n_dot_h = normal.dot(half_vector).max(0.0);
    let distribution = alpha.powi(2) / (PI * (1.0 + n_dot_h.powi(2) * (alpha.powi(2) - 1.0)).powi(2));
    let visibility = 0.5 / ((1.0 - alpha) * 2.0 * n_dot_l * n_dot_v + alpha * (n_dot_l + n_dot_v)).max(1e-9);
    let fresnel = reflectance + (1.0 - reflectance) * (1.0 - to_eye.dot(half_vector)).powi(5);
    distribution * visibility * fresnel * n_dot_l
}

impl LightingReference {
    fn mix_sky(&self, weights: DVec2) -> DVec3 {
        let Environment { sky_color, horizon_color, sky_intensity, .. } = self.environment;
        (weights.x * decode_color(sky_color) + weights.y * decode_color(horizon_color))
            * f64::from(sky_intensity)
    }

    /// Lists the direction and the illuminance of each light.
    fn list_lights(&self, position: DVec3) -> Vec<(DVec3, DVec3)> {
        let Environment { sun_direction, sun_color, sun_intensity, .. } = self.environment;
        let mut lights =
            vec![(sun_direction.as_dvec3().normalize(), decode_color(sun_color) * f64::from(sun_intensity))];
        for light in &self.point_lights {
            let offset = light.position.as_dvec3() - position;
            let window = (1.0 - (offset.length() / f64::from(light.range)).powi(4)).max(0.0).powi(2);
            let illuminance = f64::from(light.intensity) * window / offset.length_squared();
            lights.push((offset.normalize(), decode(light.color.as_dvec3()) * illuminance));
        }
        lights
    }

    pub fn shade(&self, surface: &SurfaceSample) -> ShadedSample {
        let SurfaceSample { normal, geometric_normal, to_eye, roughness, reflectance, diffuse_wrap, .. } =
            *surface;
        let up = self.environment.up.as_dvec3().normalize();
        let mut diffuse_light = self.mix_sky(get_irradiance_weights(normal.dot(up)))
            + decode_color(self.environment.ambient_color);
        let mut specular = DVec3::ZERO;
        for (to_light, illuminance) in self.list_lights(surface.position) {
            diffuse_light +=
                illuminance / PI * (normal.dot(to_light) + diffuse_wrap).max(0.0) / (1.0 + diffuse_wrap);
            specular += illuminance * compute_specular(surface, to_light);
        }

        let mut mirror_direction = (-to_eye).reflect(normal);
        if mirror_direction.dot(geometric_normal) < 0.0 {
            mirror_direction = mirror_direction.reflect(geometric_normal);
        }
        let elevation = mirror_direction.dot(up);
        let reflection =
            self.mix_sky(get_sky_weights(elevation).lerp(get_irradiance_weights(elevation), roughness));
        let grazing_reflectance = (1.0 - roughness).powi(2).max(reflectance);
        let fresnel =
            reflectance + (grazing_reflectance - reflectance) * (1.0 - normal.dot(to_eye).max(0.0)).powi(5);
        let color = (surface.albedo * diffuse_light).lerp(reflection, fresnel) + specular;
        ShadedSample { diffuse_light, fresnel, color }
    }

    pub fn apply_fog(&self, color: DVec3, distance: f64) -> DVec3 {
        let transmittance = (-f64::from(self.environment.fog_density) * distance).exp();
        decode_color(self.environment.fog_color).lerp(color, transmittance)
    }
}
