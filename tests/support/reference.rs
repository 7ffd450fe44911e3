//! docs/materials.md in double precision. It shares no code with the product.

use glam::{DVec2, DVec3, DVec4, dvec2};

use super::test_image::TestImage;

pub const BACKGROUND: DVec3 = DVec3::new(0.15, 0.1, 0.25);

#[derive(Clone)]
pub enum LayerKind {
    Texture,
    Flow { map: TestImage, speed: f64, reach: DVec2, main_tiling: DVec2 },
    Water { noise: TestImage, speed: f64, force: DVec2, tint: DVec4 },
}

/// A material that fills the image.
#[derive(Clone)]
pub struct Layer {
    pub kind: LayerKind,
    pub main: TestImage,
    pub blend: &'static str,
    pub tiling: DVec2,
    pub offset: DVec2,
}

impl Layer {
    pub fn texture(main: TestImage) -> Self {
        Self { kind: LayerKind::Texture, main, blend: "opaque", tiling: DVec2::ONE, offset: DVec2::ZERO }
    }

    /// With the default parameters.
    pub fn flow(seed: u64) -> Self {
        let kind = LayerKind::Flow {
            map: TestImage::waves(seed + 100, 0.1),
            speed: 0.05,
            reach: DVec2::ONE,
            main_tiling: DVec2::ONE,
        };
        Self { kind, ..Self::texture(TestImage::waves(seed, 0.45)) }
    }

    /// With the default parameters, but for the speed.
    pub fn water(seed: u64, speed: f64) -> Self {
        let kind = LayerKind::Water {
            noise: TestImage::waves(seed + 100, 0.45),
            speed,
            force: DVec2::splat(0.1),
            tint: DVec4::splat(0.5),
        };
        Self { kind, blend: "additive", ..Self::texture(TestImage::waves(seed, 0.45)) }
    }

    /// The shader's output at a mesh uv, in the scene's colour space.
    pub fn shader(&self, time: f64, linear: bool) -> impl Fn(DVec2) -> DVec4 {
        let color = move |c: DVec4| if linear { decode(c.truncate()).extend(c.w) } else { c };
        let main = self.main.map(color);
        move |uv| {
            let uv = uv * self.tiling + self.offset;
            match self.kind {
                LayerKind::Texture => main.sample(uv),
                LayerKind::Flow { ref map, speed, reach, main_tiling } => {
                    let d = 2.0 * dvec2(map.sample(uv).x, map.sample(uv).y) - 1.0;
                    let drag = d * ((255.0 * d.abs() - 1.0) / 2.0).clamp(DVec2::ZERO, DVec2::ONE) * reach;
                    let phase = (speed * time).rem_euclid(1.0);
                    let layer = |phase: f64| main.sample((uv + drag * phase) * main_tiling);
                    layer(phase).lerp(layer((phase + 0.5) % 1.0), (2.0 * phase - 1.0).abs())
                }
                LayerKind::Water { ref noise, speed, force, tint } => {
                    let (fast, slow) = ((speed * time) % 1.0, (speed * time / 20.0) % 1.0);
                    let push =
                        noise.sample(uv + dvec2(fast, slow)).x + noise.sample(uv + dvec2(slow, fast)).y - 1.0;
                    2.0 * color(tint) * main.sample(uv + push * force)
                }
            }
        }
    }
}

pub fn decode(color: DVec3) -> DVec3 {
    color.map(|c| if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) })
}

pub fn encode(color: DVec3) -> DVec3 {
    color.map(|c| if c <= 0.0031308 { c * 12.92 } else { 1.055 * c.powf(1.0 / 2.4) - 0.055 })
}

/// The layers drawn in order over `BACKGROUND`.
pub fn render(layers: &[Layer], (width, height): (usize, usize), time: f64, linear: bool) -> TestImage {
    let shaders = Vec::from_iter(layers.iter().map(|layer| (layer.blend, layer.shader(time, linear))));
    TestImage::from_fn(width, height, |uv| {
        let start = if linear { decode(BACKGROUND) } else { BACKGROUND };
        let color = shaders.iter().fold(start, |behind, (blend, shade)| {
            let source = shade(uv).clamp(DVec4::ZERO, DVec4::ONE);
            match *blend {
                "opaque" => source.truncate(),
                "alpha" => behind.lerp(source.truncate(), source.w),
                "additive" => (behind + source.truncate() * source.w).min(DVec3::ONE),
                _ => behind * source.truncate(),
            }
        });
        if linear { encode(color) } else { color }.extend(1.0)
    })
}
