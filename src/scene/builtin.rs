//! The files that are part of the program.

macro_rules! files {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_bytes!(concat!("../../assets/", $name)))),+]
    };
}

/// The gallery comes first, in its order, starting with the demo.
pub static FILES: &[(&str, &[u8])] = files![
    "river.toml",
    "waterfall.toml",
    "flood.toml",
    "lava.toml",
    "energy.toml",
    "pools.toml",
    "lesson.toml",
    "basalt.jpg",
    "ground-detail.png",
    "rock-detail.png",
    "boulder.glb",
    "labels.png",
    "meadow.jpg",
    "river-depth.tif",
    "river-flow.png",
    "river-level.glb",
    "river-terrain.png",
    "river-water.glb",
    "valley-flow.png",
    "valley.glb",
    "waterfall-depth.tif",
    "waterfall-flow.png",
    "waterfall-level.glb",
    "waterfall-terrain.png",
    "waterfall-water.glb",
    "foliage.png",
    "sky.hdr",
    "spray.png",
    "caustics.jpg",
    "energy.jpg",
    "lava.jpg",
    "noise.png",
    "stone.jpg",
    "swirl.png",
    "water.jpg",
];
