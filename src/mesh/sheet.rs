//! Flat meshes with an even uv map, whose footprint on the screen can be known exactly.

use glam::{DMat3, DVec2, DVec3, Mat2, Mat4, Vec2, Vec3, Vec4Swizzles, dvec3};

use super::triangle_mesh::Mesh;

/// How far a vertex may lie from where its uv puts it, as a share of the mesh's size.
const SLACK: f32 = 1e-5;

/// A mesh whose positions are an affine function of its uvs: a quad, a grid, a lake's outline.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sheet {
    along_u: Vec3,
    along_v: Vec3,
    origin: Vec3,
    /// The corners of the box around its uvs.
    uv: [Vec2; 2],
    /// The share of that box that triangles cover.
    solid: f32,
}

/// How some sheets show in a part of the screen.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Footprint {
    /// How many are shaded, overdraw included.
    pub pixels: f64,
    /// The least width in uv over which the sampler filters.
    pub finest: f64,
    /// No two neighbouring pixels are further apart in uv.
    pub coarsest: f64,
}

/// A sheet as one camera sees it.
pub(crate) struct Projected {
    /// From a pixel's (x, y, 1) to the material's (u, v, 1) divided by clip w.
    uv_from_pixel: DMat3,
    outline: Polygon,
    solid: f64,
}

/// Convex: a rectangle, which each of up to six cuts gives one more corner.
#[derive(Clone, Copy, Default)]
struct Polygon {
    corners: [DVec2; 10],
    count: usize,
}

impl Sheet {
    pub fn from_mesh(mesh: &Mesh) -> Option<Self> {
        let vertex = |index: u32| mesh.vertices()[index as usize];
        let uv_sides =
            |&[a, b, c]: &[u32; 3]| Mat2::from_cols(vertex(b).uv - vertex(a).uv, vertex(c).uv - vertex(a).uv);
        let area = |triangle: &[u32; 3]| uv_sides(triangle).determinant().abs() / 2.0;
        let largest = mesh.triangles().iter().max_by(|a, b| area(a).total_cmp(&area(b)))?;
        let (to_sides, [a, b, c]) = (uv_sides(largest).try_inverse()?, largest.map(vertex));
        let along = |share: Vec2| (b.position - a.position) * share.x + (c.position - a.position) * share.y;
        let (along_u, along_v) = (along(to_sides.x_axis), along(to_sides.y_axis));
        let origin = a.position - along_u * a.uv.x - along_v * a.uv.y;

        let slack = SLACK * mesh.bounds().min.distance(mesh.bounds().max);
        let mut uv = [a.uv; 2];
        for vertex in mesh.vertices() {
            let expected = origin + along_u * vertex.uv.x + along_v * vertex.uv.y;
            (expected.distance(vertex.position) <= slack).then_some(())?;
            uv = [uv[0].min(vertex.uv), uv[1].max(vertex.uv)];
        }
        let solid = mesh.triangles().iter().map(area).sum::<f32>() / (uv[1] - uv[0]).element_product();
        Some(Self { along_u, along_v, origin, uv, solid })
    }

    pub fn uv_area(&self) -> f32 {
        self.solid * (self.uv[1] - self.uv[0]).element_product()
    }

    /// `pixel_from_mesh` gives pixels from (0, 0) to `size` once divided by w. `None` if seen edge on.
    pub fn project(&self, pixel_from_mesh: Mat4, size: Vec2, tiling: Vec2) -> Option<Projected> {
        let column = |of: Vec3, w| (pixel_from_mesh * of.extend(w)).xyw().as_dvec3();
        let columns = [column(self.along_u, 0.0), column(self.along_v, 0.0), column(self.origin, 1.0)];
        let from_pixel = DMat3::from_cols(columns[0], columns[1], columns[2]).try_inverse()?;
        let DMat3 { x_axis: u, y_axis: v, z_axis: one } = from_pixel.transpose();
        let [low, high] = self.uv.map(|corner| corner.as_dvec2());
        // Together these also cut away what lies behind the camera.
        let edges = [u - one * low.x, one * high.x - u, v - one * low.y, one * high.y - v];
        let screen = [Vec2::ZERO, size.with_y(0.0), size, size.with_x(0.0)].map(|corner| corner.as_dvec2());
        Some(Projected {
            uv_from_pixel: DMat3::from_diagonal(tiling.as_dvec2().extend(1.0)) * from_pixel,
            outline: edges.into_iter().fold(screen.into_iter().collect(), Polygon::cut),
            solid: self.solid.into(),
        })
    }
}

impl Projected {
    /// Between two heights on the screen, for a sampler of this anisotropy.
    pub fn footprint(&self, [top, bottom]: [f64; 2], anisotropy: f64) -> Footprint {
        let part = self.outline.cut(dvec3(0.0, 1.0, -top)).cut(dvec3(0.0, -1.0, bottom));
        let (mut total, mut furthest, mut steepest) = (Footprint::NONE, 0.0, 0.0);
        for (corner, next) in part.sides() {
            total.pixels += corner.perp_dot(next) / 2.0 * self.solid;
            // The finest place may be in the middle of a side, as on a floor's nearest row.
            for pixel in [corner, corner.midpoint(next)] {
                let at = self.uv_from_pixel * pixel.extend(1.0);
                let w = at.z.abs().recip();
                let slope = |axis: DVec3| axis.truncate() - at.truncate() * w * axis.z;
                let [dx, dy] = [self.uv_from_pixel.x_axis, self.uv_from_pixel.y_axis].map(slope);
                let longest = dx.length().max(dy.length());
                total.finest =
                    total.finest.min(w * (dx.perp_dot(dy).abs() / longest).max(longest / anisotropy));
                // Each factor is greatest at a corner, though their product need not be.
                (furthest, steepest) = (w.max(furthest), longest.max(steepest));
            }
        }
        Footprint { coarsest: furthest * steepest, ..total }
    }
}

impl Footprint {
    pub const NONE: Self = Self { pixels: 0.0, finest: f64::INFINITY, coarsest: 0.0 };

    pub fn include(&mut self, other: Self) {
        self.pixels += other.pixels;
        self.finest = self.finest.min(other.finest);
        self.coarsest = self.coarsest.max(other.coarsest);
    }
}

impl Polygon {
    fn sides(&self) -> impl Iterator<Item = (DVec2, DVec2)> {
        (0..self.count).map(|index| (self.corners[index], self.corners[(index + 1) % self.count]))
    }

    /// The part where `line` times (x, y, 1) is positive.
    fn cut(self, line: DVec3) -> Self {
        let kept = self.sides().flat_map(|(from, to)| {
            let [a, b] = [from, to].map(|corner| line.dot(corner.extend(1.0)));
            [(a > 0.0).then_some(from), ((a > 0.0) != (b > 0.0)).then(|| from.lerp(to, a / (a - b)))]
        });
        kept.flatten().collect()
    }
}

impl FromIterator<DVec2> for Polygon {
    fn from_iter<T: IntoIterator<Item = DVec2>>(corners: T) -> Self {
        let mut polygon = Self::default();
        for (place, corner) in polygon.corners.iter_mut().zip(corners) {
            (*place, polygon.count) = (corner, polygon.count + 1);
        }
        polygon
    }
}

#[cfg(test)]
mod tests {
    use glam::{Quat, vec2, vec3};
    use proptest::array::uniform3;
    use proptest::prelude::*;

    use super::*;
    use crate::mesh::Primitive;

    #[test]
    fn only_flat_meshes_with_even_uvs_are_sheets() {
        use Primitive::*;
        let is_sheet = |shape: Primitive| Sheet::from_mesh(&shape.into()).is_some();
        assert_eq!([Quad, Plane, Cube, Sphere].map(is_sheet), [true, true, false, false]);
        let quad = Mesh::from(Quad);
        let mut vertices = quad.vertices().to_vec();
        vertices[0].uv += 0.01;
        let skewed = Mesh::new(vertices, quad.triangles().to_vec()).unwrap();
        assert!(Sheet::from_mesh(&skewed).is_none());
    }

    /// Casts a ray through every pixel of rows 30 to 60 at the unit quad, with uvs tiled 3 times.
    fn trace_footprint(projection: Mat4, transform: Mat4) -> Footprint {
        let from_pixel = (projection * transform).as_dmat4().inverse();
        let cast_ray = |x: f64, y: f64| {
            let [near, far] = [0.0, 1.0].map(|depth| from_pixel.project_point3(dvec3(x, y, depth)));
            near.lerp(far, near.z / (near.z - far.z))
        };
        let mut footprint = Footprint::NONE;
        for (x, y) in (0..160).flat_map(|x| (30..60).map(move |y| (x as f64 + 0.5, y as f64 + 0.5))) {
            let hit = cast_ray(x, y);
            let is_in_front = transform.transform_point3(hit.as_vec3()).z < 0.0;
            if is_in_front && hit.truncate().abs().max_element() < 0.5 {
                let steps =
                    [cast_ray(x + 1e-3, y), cast_ray(x, y + 1e-3)].map(|next| next.distance(hit) * 3e3);
                let step = steps[0].max(steps[1]);
                footprint.include(Footprint { pixels: 1.0, finest: step, coarsest: step });
            }
        }
        footprint
    }

    #[test]
    fn a_footprint_bounds_what_each_pixel_sees() {
        let size = vec2(160.0, 90.0);
        let sheet = Sheet::from_mesh(&Primitive::Quad.into()).unwrap();
        let to_pixels =
            Mat4::from_scale((size / 2.0).extend(1.0)) * Mat4::from_translation(vec3(1.0, 1.0, 0.0));
        let projection =
            to_pixels * glam::camera::rh::proj::vulkan::perspective(0.8, 16.0 / 9.0, 0.01, 100.0);
        let config = crate::property::create_config(60);
        let visible_count = std::cell::Cell::new(0);
        proptest!(config, |(axis in uniform3(-2.0f32..2.0), offset in uniform3(-1.0f32..1.0))| {
            let rotation = Quat::from_scaled_axis(axis.into());
            let translation = Vec3::from(offset) - Vec3::Z;
            let transform = Mat4::from_scale_rotation_translation(Vec3::splat(4.0), rotation, translation);
            let expected = trace_footprint(projection, transform);
            let projected = sheet.project(projection * transform, size, Vec2::splat(3.0)).unwrap();
            let actual = projected.footprint([30.0, 60.0], 1.0);
            let message = format!("{actual:?} for {expected:?}");
            prop_assert!((actual.pixels - expected.pixels).abs() < 90.0, "{}", message);
            prop_assert!(actual.coarsest >= expected.coarsest, "{}", message);
            prop_assert!(actual.finest <= expected.finest * 1.1, "{}", message);
            if expected.pixels > 1000.0 {
                prop_assert!(actual.finest >= expected.finest * 0.8, "{}", message);
                visible_count.update(|count| count + 1);
            }
        });
        assert!(visible_count.get() > 30);
    }
}
