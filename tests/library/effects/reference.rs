//! docs/effects.md in double precision, on one sheared quad that fills the image.

use flowmat::material::{Blend, Kind, Material, ObjectEffects, SlotUv, VertexColor};
use flowmat::mesh::{Mesh, Primitive};
use glam::{DVec2, DVec3, DVec4, Mat4, Vec4Swizzles, dvec2, dvec4, vec4};

use crate::support::reference::{BACKGROUND, decode, encode};
use crate::support::test_image::TestImage;

/// Within this distance of a threshold or a cell's edge, rounding decides the result.
const UNCERTAIN_MARGIN: f64 = 0.008;

#[derive(Clone)]
pub struct EffectScene {
    pub material: Material,
    pub object: ObjectEffects,
    pub main: TestImage,
    /// The flow map or the noise.
    pub data: TestImage,
    pub mask: Option<TestImage>,
    pub dissolve_noise: TestImage,
}

fn get_vertex_color(uv: DVec2) -> DVec4 {
    dvec4(0.6 + 0.15 * uv.x, 0.4 - 0.15 * uv.y, 0.3 + 0.6 * uv.y, 1.0 - 0.4 * uv.x)
}

fn get_second_uv(uv: DVec2) -> DVec2 {
    dvec2(0.1 + 0.7 * uv.y, 0.9 - 0.5 * uv.x)
}

pub fn create_mesh() -> Mesh {
    let quad = Mesh::from(Primitive::Quad);
    let uvs = Vec::from_iter(quad.vertices().iter().map(|vertex| vertex.uv.as_dvec2()));
    let colors = uvs.iter().map(|&uv| get_vertex_color(uv).as_vec4()).collect();
    let second_uvs = uvs.iter().map(|&uv| get_second_uv(uv).as_vec2()).collect();
    quad.with_colors(colors).unwrap().with_second_uvs(second_uvs).unwrap()
}

/// Makes z = 0.7 y + 0.2, so that the quad has area when seen from above.
pub fn create_transform() -> Mat4 {
    Mat4 { y_axis: vec4(0.0, 1.0, 0.7, 0.0), w_axis: vec4(0.0, 0.0, 0.2, 1.0), ..Mat4::IDENTITY }
}

fn decode_color(color: DVec4) -> DVec4 {
    decode(color.xyz()).extend(color.w)
}

impl EffectScene {
    fn get_unsnapped_uv(&self, source: SlotUv, uv: DVec2) -> DVec2 {
        let surface = &self.material.surface;
        match source {
            SlotUv::First => uv,
            SlotUv::Second => get_second_uv(uv),
            SlotUv::World => dvec2(uv.x - 0.5, -0.7 * (uv.y - 0.5) - 0.2),
            SlotUv::Box => uv - 0.5,
            SlotUv::Material => {
                self.get_unsnapped_uv(surface.effects.uv_source.into(), uv) * surface.tiling.as_dvec2()
                    + surface.offset.as_dvec2()
            }
        }
    }

    fn get_uv(&self, source: SlotUv, uv: DVec2) -> Option<DVec2> {
        let uv = self.get_unsnapped_uv(source, uv);
        let grid = self.material.surface.effects.pixel_grid.as_dvec2();
        if grid == DVec2::ZERO {
            return Some(uv);
        }
        let is_certain = (uv * grid - (uv * grid).round()).abs().min_element() > UNCERTAIN_MARGIN;
        is_certain.then(|| ((uv * grid).floor() + 0.5) / grid)
    }

    fn shade_kind(&self, linear_main: &TestImage, uv: DVec2, time: f64) -> Option<DVec4> {
        let effects = &self.material.surface.effects;
        let object_phase = f64::from(self.object.phase);
        let scroll_direction = effects.scroll / effects.scroll.abs().max_element().max(1e-30);
        let scroll = effects.scroll * time + scroll_direction * object_phase;
        let main_uv = self.get_uv(effects.main_uv, uv)?;
        Some(match self.material.kind {
            Kind::Flow(flow) => {
                let has_vertex_flow = effects.vertex_color == VertexColor::Flow;
                let map = self.data.sample(self.get_uv(effects.flow_uv, uv)?);
                let vector = 2.0 * if has_vertex_flow { get_vertex_color(uv) } else { map }.xy() - 1.0;
                let gain = ((255.0 * vector.abs() - 1.0) / 2.0).clamp(DVec2::ZERO, DVec2::ONE);
                let drag = vector * gain * f64::from(flow.strength);
                let phase = (flow.speed * time + object_phase).rem_euclid(1.0);
                let sample_layer = |phase: f64| {
                    linear_main.sample((main_uv + drag * phase) * flow.main_tiling.as_dvec2() + scroll)
                };
                sample_layer(phase).lerp(sample_layer((phase + 0.5) % 1.0), (2.0 * phase - 1.0).abs())
            }
            Kind::Water(water) => {
                let noise_uv = self.get_uv(effects.noise_uv, uv)?;
                let fast = water.noise_speed * time + object_phase;
                let slow = fast * water.noise_drift;
                let push = self.data.sample(noise_uv + dvec2(fast, slow)).x
                    + self.data.sample(noise_uv + dvec2(slow, fast)).y
                    - 1.0;
                let color = linear_main.sample(main_uv + push * water.force.as_dvec2() + scroll);
                2.0 * decode_color(water.tint.as_dvec4()) * color
            }
            _ => linear_main.sample(main_uv + scroll),
        })
    }

    /// Returns the linear colour over the background, or `None` where rounding decides it.
    fn shade_pixel(&self, linear_main: &TestImage, uv: DVec2, time: f64) -> Option<DVec3> {
        let effects = &self.material.surface.effects;
        let background = decode(BACKGROUND);
        let mut tint = decode_color(self.object.tint.as_dvec4());
        if !matches!(self.material.kind, Kind::Water(_)) {
            tint *= decode_color(effects.tint.as_dvec4());
        }
        if effects.vertex_color == VertexColor::Tint {
            tint *= get_vertex_color(uv);
        }
        tint.w *= f64::from(effects.opacity * self.object.opacity);
        if let Some(mask) = &self.mask {
            tint.w *= mask.sample(self.get_uv(effects.mask_uv, uv)?).x;
        }
        let shaded = self.shade_kind(linear_main, uv, time)? * tint;

        let mut color = shaded.xyz();
        let threshold = f64::from(effects.dissolve + self.object.dissolve);
        let margin = self.dissolve_noise.sample(self.get_uv(effects.dissolve_uv, uv)?).x - threshold;
        if margin < UNCERTAIN_MARGIN {
            return (margin < -UNCERTAIN_MARGIN).then_some(background);
        }
        let edge_width = f64::from(effects.dissolve_edge).min(threshold);
        if margin < edge_width {
            let edge_color = decode_color(effects.dissolve_color.as_dvec4());
            color = color.lerp(edge_color.xyz(), edge_color.w * (1.0 - margin / edge_width));
        }

        let alpha = shaded.w.min(1.0);
        Some(match self.material.surface.blend {
            Blend::Opaque => color,
            Blend::Alpha => background.lerp(color.min(DVec3::ONE), alpha),
            Blend::Additive => background + color.min(DVec3::ONE) * alpha,
            Blend::Multiply => background * DVec3::ONE.lerp(color, tint.w).min(DVec3::ONE),
        })
    }

    /// The encoded image. Where rounding decides a pixel, it is that of `actual`.
    pub fn render(&self, actual: &TestImage, time: f64) -> TestImage {
        let linear_main = self.main.map(decode_color);
        let mut uncertain_count = 0;
        let image = TestImage::from_fn(actual.width, actual.height, |uv| {
            let Some(color) = self.shade_pixel(&linear_main, uv, time) else {
                uncertain_count += 1;
                return actual.sample(uv);
            };
            encode(color.min(DVec3::ONE)).extend(1.0)
        });
        assert!(uncertain_count * 4 < actual.texels.len(), "{uncertain_count} pixels are not compared");
        image
    }
}
