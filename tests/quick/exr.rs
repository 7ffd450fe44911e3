//! OpenEXR files: the choice of layer, the data window and premultiplied alpha.

use std::io::Cursor;

use exr::prelude::{
    AnyChannel, AnyChannels, Encoding, FlatSamples, Image, ImageAttributes, IntegerBounds, Layer,
    LayerAttributes, Vec2, WritableImage,
};
use flowmat::material::Texels;
use flowmat::scene::Source;

use crate::support::directory::TestDirectory;
use crate::support::image_files::decode_image;

/// A part's name, which may be empty, and its layers: a prefix and the values of R, G, B and perhaps A.
type Part<'a> = (&'a str, &'a [(&'a str, &'a [f32])]);

/// The data is one texel at the right end of a display window that is `display_width` wide.
fn encode_parts(parts: &[Part], display_width: usize) -> Vec<u8> {
    let mut layers = vec![];
    for &(part_name, part_layers) in parts {
        let mut channels = vec![];
        for (prefix, values) in part_layers {
            for (name, &value) in ["R", "G", "B", "A"].into_iter().zip(*values) {
                channels.push(AnyChannel::new(&*format!("{prefix}{name}"), FlatSamples::F32(vec![value])));
            }
        }
        let mut attributes =
            if part_name.is_empty() { LayerAttributes::default() } else { LayerAttributes::named(part_name) };
        attributes.layer_position = Vec2(display_width as i32 - 1, 0);
        layers.push(Layer::new(
            (1, 1),
            attributes,
            Encoding::SMALL_LOSSLESS,
            AnyChannels::sort(channels.into()),
        ));
    }
    let attributes = ImageAttributes::new(IntegerBounds::from_dimensions((display_width, 1)));
    let mut file = Cursor::new(vec![]);
    Image::from_layers(attributes, layers).write().non_parallel().to_buffered(&mut file).unwrap();
    file.into_inner()
}

#[test]
fn main_layer_is_selected_by_name() {
    let main: &[f32] = &[0.25, 0.5, 0.75];
    let other: &[f32] = &[9.0, 9.0, 9.0];
    let files: [&[Part]; 6] = [
        &[("", &[("ViewLayer.AO.", other), ("ViewLayer.Combined.", main)])],
        &[("", &[("Background.Combined.", other), ("Composite.Combined.", main)])],
        &[("", &[("", main), ("Beauty.", other)])],
        &[("", &[("velocity.", main)])],
        &[("ao", &[("", other)]), ("rgba", &[("", main)])],
        &[("shot", &[("", main)]), ("ao", &[("", other)])],
    ];
    for parts in files {
        let pixels = decode_image(&encode_parts(parts, 1)).unwrap();
        assert!(*pixels.texels() == Texels::F32(vec![[0.25, 0.5, 0.75, 1.0]]), "{parts:?}");
    }
    let ambiguous = encode_parts(&[("", &[("AO.", other), ("Normal.", other)])], 1);
    assert!(decode_image(&ambiguous).unwrap_err().to_string().contains("several layers (AO, Normal)"));
}

#[test]
fn texels_outside_the_data_window_are_transparent() {
    let pixels = decode_image(&encode_parts(&[("", &[("", &[1.0; 4])])], 2)).unwrap();
    assert!(*pixels.texels() == Texels::F32(vec![[0.0; 4], [1.0; 4]]));
}

#[test]
fn color_is_divided_by_alpha_and_data_is_not() {
    let directory = TestDirectory::new();
    let stored = [0.125, 0.25, 0.5, 0.5];
    for name in ["color.exr", "data.exr"] {
        directory.write(name, encode_parts(&[("", &[("", &stored)])], 1));
    }
    let loaded =
        directory.open("scene.toml", "[materials.m]\nkind = 'flow'\nmain = 'color.exr'\nflow = 'data.exr'");
    let get_texels = |name| loaded.assets.images[&Source::new(directory.path(name))].texels();
    assert!(*get_texels("color.exr") == Texels::F32(vec![[0.25, 0.5, 1.0, 0.5]]));
    assert!(*get_texels("data.exr") == Texels::F32(vec![stored]));
}
