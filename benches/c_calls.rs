//! The calls for terrain, baking and gameplay through Rust and through C, on a small and a large input.
//!
//!     cargo bench --features capi --bench c_calls
#![allow(clippy::undocumented_unsafe_blocks, reason = "every array outlives the calls that read it")]

#[expect(dead_code)]
#[path = "../examples/host/engine/gpu.rs"]
mod gpu;
mod support;

use std::mem::{MaybeUninit, zeroed};
use std::ops::ControlFlow;
use std::ptr::null;
use std::sync::Arc;

use flowmat::bake::{MeshOptions, bake_mesh};
use flowmat::ffi::registry::FlowmatRenderer;
use flowmat::ffi::{
    baking::*, currents::*, locators::*, materials::*, meshes::*, renderer::*, rivers::*, simulations::*,
    status::*, textures::*, water_edits::*, water_fields::*, water_samplers::*,
};
use flowmat::glam::{Mat4, UVec2, Vec2, Vec3};
use flowmat::material::{Flow, FlowAxes, Pixels, Sampling};
use flowmat::mesh::{Locator, Mesh};
use flowmat::renderer::RendererDesc;
use flowmat::simulation::{
    BakedSurface, Domain, Hull, LiveOptions, LiveWater, SimulationSettings, WaterSample, WaterSampler,
};
use flowmat::terrain::{Heightfield, RiverCarver, RiverNetwork, RiverSpline, SplinePoint};
use support::median_ms;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const RUN_COUNT: usize = 5;

/// The same terrain, river and renderer for both APIs.
struct Inputs {
    side: u32,
    terrain: Heightfield,
    river: RiverSpline,
    ribbon: Mesh,
    renderer: flowmat::Renderer,
    c_renderer: FlowmatRenderer,
}

/// Returns what `call` writes through its last argument.
fn get_output<T>(call: impl FnOnce(Option<&mut MaybeUninit<T>>) -> FlowmatResult) -> T {
    let mut output = MaybeUninit::uninit();
    check_result(call(Some(&mut output)));
    unsafe { output.assume_init() }
}

fn check_result(result: FlowmatResult) {
    assert_eq!(result, FlowmatResult::FlowmatOk, "{:?}", unsafe {
        std::ffi::CStr::from_ptr(flowmat_last_error())
    });
}

/// Prints the median time of each closure, which is repeated `repeat_count` times in a run.
fn compare_times<A, B>(name: &str, repeat_count: u32, mut rust: impl FnMut() -> A, mut c: impl FnMut() -> B) {
    let measure = |call: &mut dyn FnMut()| {
        1e3 * median_ms(RUN_COUNT, || (0..repeat_count).for_each(|_| call())) / f64::from(repeat_count)
    };
    let rust_time = measure(&mut || drop(std::hint::black_box(rust())));
    let c_time = measure(&mut || drop(std::hint::black_box(c())));
    println!("| {name} | {rust_time:.3} | {c_time:.3} |");
}

fn convert_points(river: &RiverSpline) -> Vec<FlowmatSplinePoint> {
    let convert_point = |&SplinePoint { position, width, depth }: &_| FlowmatSplinePoint {
        position: position.into(),
        width,
        depth,
    };
    river.points.iter().map(convert_point).collect()
}

fn describe_river(points: &[FlowmatSplinePoint]) -> FlowmatRiverSpline {
    FlowmatRiverSpline { points: points.as_ptr(), point_count: points.len(), discharge: -1.0 }
}

impl Inputs {
    fn new(gpu: &gpu::Gpu, side: u32) -> Result<Self> {
        let create_point = |index: u32| {
            let x = 16.0 * index as f32 - 0.5 * side as f32;
            SplinePoint {
                position: Vec3::new(x, -0.002 * x, 10.0 * (x / 20.0).sin()),
                width: 6.0,
                depth: 1.0,
            }
        };
        let river =
            RiverSpline { points: (0..=side / 16).map(create_point).collect(), ..RiverSpline::default() };
        let desc = FlowmatRendererDesc {
            instance: gpu.instance.handle(),
            physical_device: gpu.physical,
            device: gpu.device.handle(),
            get_instance_proc_addr: Some(unsafe { ash::Entry::load() }?.static_fn().get_instance_proc_addr),
            ..unsafe { zeroed() }
        };
        Ok(Self {
            side,
            terrain: Heightfield::new(UVec2::splat(side), Vec2::ONE, vec![3.0; side.pow(2) as usize])?,
            ribbon: RiverNetwork::new([&river])?.create_ribbon()?.ok_or("no ribbon")?.mesh,
            river,
            renderer: unsafe {
                flowmat::Renderer::new(&RendererDesc::new(&gpu.instance, gpu.physical, &gpu.device))
            }?,
            c_renderer: get_output(|output| unsafe { flowmat_create_renderer(&desc, output) }),
        })
    }

    fn describe_terrain(&self) -> FlowmatHeightfield {
        let heights = self.terrain.heights().as_ptr();
        FlowmatHeightfield { heights, column_count: self.side, row_count: self.side, cell_size: [1.0; 2] }
    }

    fn describe_ribbon(&self) -> FlowmatMeshDesc {
        FlowmatMeshDesc {
            name: null(),
            vertices: self.ribbon.vertices().as_ptr().cast(),
            vertex_count: self.ribbon.vertices().len(),
            indices: self.ribbon.triangles().as_ptr().cast(),
            index_count: 3 * self.ribbon.triangles().len(),
        }
    }

    fn compare_carving(&self) {
        let mut river = self.river.clone();
        let mut carver = RiverCarver::new(self.terrain.clone(), 0.0);
        let mut move_point = || {
            river.points[2].position.z += 0.5;
            carver.update(&RiverNetwork::new([&river]).unwrap())
        };
        let terrain = self.describe_terrain();
        let mut heights = self.terrain.heights().to_vec();
        let mut points = convert_points(&self.river);
        compare_times("move a point, flowmat_carve_rivers", 1, &mut move_point, || unsafe {
            check_result(flowmat_carve_rivers(
                &describe_river(&points),
                1,
                Some(&terrain),
                0.0,
                heights.as_mut_ptr(),
            ));
        });
        let renderer = self.c_renderer;
        let carver =
            get_output(|output| unsafe { flowmat_add_river_carver(renderer, Some(&terrain), 0.0, output) });
        compare_times("move a point, flowmat_update_river_carver", 1, &mut move_point, || {
            points[2].position[2] += 0.5;
            let river = describe_river(&points);
            get_output(|output| unsafe {
                flowmat_update_river_carver(
                    renderer,
                    carver,
                    &river,
                    1,
                    heights.as_mut_ptr(),
                    heights.len(),
                    output,
                )
            })
        });
    }

    fn compare_baking(&self) {
        let size = UVec2::new(self.side, self.side / 4);
        let options = MeshOptions { size: Some(size), ..MeshOptions::default() };
        let bake = || {
            let flow = bake_mesh(&self.ribbon, &options, &|_| ControlFlow::Continue(())).unwrap();
            flow.create_map().unwrap().baked.to_pixels(FlowAxes::LeftDown)
        };
        let mesh = self.describe_ribbon();
        let mut texels = vec![0; 4 * size.element_product() as usize];
        compare_times("bake a mesh", 1, bake, || {
            get_output(|output| unsafe {
                flowmat_bake_mesh(Some(&mesh), None, size.x, size.y, texels.as_mut_ptr(), output)
            })
        });
    }

    fn compare_surface_samplers(&self) -> Result<()> {
        let bytes = vec![100; 4 * self.side.pow(2) as usize];
        let surface = BakedSurface {
            locator: Arc::new(Locator::new(self.ribbon.clone())),
            transform: Mat4::IDENTITY,
            material: Flow::default().into(),
            flow_map: Arc::new(Pixels::rgba8(self.side, self.side, &bytes)?),
            sampling: Sampling::default(),
            srgb: false,
        };
        let renderer = self.c_renderer;
        let pixels = FlowmatPixels {
            width: self.side,
            height: self.side,
            data: bytes.as_ptr().cast(),
            size: bytes.len(),
            ..unsafe { zeroed() }
        };
        let desc = FlowmatTextureDesc { pixels, ..unsafe { zeroed() } };
        let add_flow_map =
            || get_output(|output| unsafe { flowmat_add_flow_map(renderer, Some(&desc), output) });
        compare_times(
            "copy a flow map",
            1,
            || Pixels::rgba8(self.side, self.side, &bytes),
            || {
                check_result(flowmat_remove_flow_map(renderer, add_flow_map()));
            },
        );
        let c_surface = FlowmatBakedSurface {
            locator: get_output(|output| unsafe {
                flowmat_add_locator(renderer, Some(&self.describe_ribbon()), output)
            }),
            material: get_output(|output| unsafe {
                flowmat_add_material(renderer, null(), c"flow".as_ptr(), output)
            }),
            flow_map: add_flow_map(),
            transform: Mat4::IDENTITY.to_cols_array(),
        };
        compare_times(
            "add a surface sampler",
            10,
            || WaterSampler::from_surfaces(vec![surface.clone()], None),
            || {
                let sampler = get_output(|output| unsafe {
                    flowmat_add_surface_sampler(renderer, &c_surface, 1, None, output)
                });
                check_result(flowmat_remove_water_sampler(renderer, sampler));
            },
        );
        Ok(())
    }

    fn compare_live_water(&mut self) -> Result<()> {
        let domain = Domain::new(self.terrain.clone(), &SimulationSettings::default())?;
        let water = LiveWater::new(&mut self.renderer, &domain, LiveOptions::default())?;
        let renderer = self.c_renderer;
        let desc = FlowmatSimulationDesc { bed: self.describe_terrain(), ..unsafe { zeroed() } };
        let simulation =
            get_output(|output| unsafe { flowmat_create_simulation(renderer, Some(&desc), output) });
        let c_sampler =
            get_output(|output| flowmat_get_simulation_info(renderer, simulation, output)).sampler;
        let sampler = water.sampler();
        for point_count in [1, 10_000] {
            let points = Vec::from_iter(
                (0..point_count).map(|index| Vec2::from_angle(index as f32) * 0.4 * self.side as f32),
            );
            let mut samples = vec![WaterSample::default(); point_count];
            let mut c_samples = Vec::with_capacity(point_count);
            let name = format!("sample {point_count} points");
            compare_times(
                &name,
                100_000 / point_count as u32,
                || sampler.sample(&points, &mut samples),
                || unsafe {
                    flowmat_sample_water(
                        renderer,
                        c_sampler,
                        points.as_ptr().cast(),
                        point_count,
                        c_samples.as_mut_ptr(),
                    )
                },
            );
        }
        let hulls = [Hull { length: 4.0, width: 2.0, draft: 0.2, ..Hull::default() }];
        compare_times(
            "set a hull",
            10_000,
            || water.set_hulls(&hulls).unwrap(),
            || unsafe {
                check_result(flowmat_set_water_hulls(renderer, simulation, hulls.as_ptr().cast(), 1));
            },
        );
        let side = self.side / 4;
        let heights = vec![2.0; side.pow(2) as usize];
        compare_times(
            "set 1/16 of the bed",
            1,
            || water.set_bed(UVec2::ONE, UVec2::splat(side), &heights).unwrap(),
            || unsafe {
                check_result(flowmat_set_water_bed(renderer, simulation, 1, 1, side, side, heights.as_ptr()));
            },
        );
        Ok(())
    }
}

fn main() -> Result<()> {
    let gpu = gpu::Gpu::new(&std::env::var("FLOWMAT_BENCH_DEVICE").unwrap_or_default(), false)?;
    for side in [64, 2048] {
        println!("\n| microseconds on {side}² | Rust | C |\n|---|---|---|");
        let mut inputs = Inputs::new(&gpu, side)?;
        inputs.compare_carving();
        inputs.compare_baking();
        inputs.compare_surface_samplers()?;
        inputs.compare_live_water()?;
        check_result(unsafe { flowmat_destroy_renderer(inputs.c_renderer) });
    }
    Ok(())
}
