//! Unity materials.

use flowmat::material::{ColorSpace, Filter, Slot, Texels, Wrap};
use flowmat::scene::Source;
use proptest::prelude::*;

use crate::support::directory::TestDirectory;
use crate::support::files::{LoadedScene, encode_text_variants};
use crate::support::property::create_config;
use crate::support::test_image::TestImage;
use crate::support::unity_files::{
    FLOW, MAT, assert_key, create_project, format_guid, format_material, format_meta,
};

#[test]
fn random_materials_read_alike_in_every_form_and_encoding() {
    let directory = create_project(1);
    proptest!(create_config(10), |(sixteenths: [i8; 3], order in Just([0, 1, 2, 3]).prop_shuffle())| {
        let [speed, x, y] = sixteenths.map(|value| f64::from(value) / 16.0);
        let floats = order.map(|index| [("_HeatTime", speed), ("_ForceX", x), ("_ForceY", y), ("_Gloss", 1.0)][index]);
        for form in 0..3 {
            let text = format_material(form, &[("_MainTex", 1), ("_NoiseTex", 2)], &floats);
            for bytes in encode_text_variants(&text) {
                let loaded = directory.open(MAT, bytes);
                assert_key(&loaded, "noise_speed", &[speed]);
                assert_key(&loaded, "force", &[x, y]);
                assert_key(&loaded, "tint", &[0.25, 0.5, 0.75, 1.0]);
                let sampling = loaded.scene.materials.values().next().unwrap().textures[&Slot::Main].sampling;
                prop_assert_eq!((sampling.wrap, sampling.filter), ([Wrap::Clamp, Wrap::Mirror], Filter::Point));
                prop_assert!(loaded.notes.contains("ignored _Gloss;"), "{}", loaded.notes);
            }
        }
    });
}

#[test]
fn outside_a_project_textures_lie_below_and_srgb_flow_maps_get_a_note() {
    let directory = TestDirectory::new();
    directory.write("my art/map.png.meta", format_meta(2, "mipmaps: {sRGBTexture: 1}"));
    directory.save_image("my art/map.png", &TestImage::waves(1, 0.1));
    let opened = directory.open("a.MAT", format_material(1, &[("_FlowTex", 2)], &[("_Speed", 2.0)]));
    assert_key(&opened, "speed", &[2.0]);
    assert_eq!(
        opened.scene.materials[flowmat::scene::ListId::from_index(0)].textures[&Slot::Flow].source,
        Source::new(directory.path("my art/map.png")).canonical()
    );
    assert!(opened.notes.contains("sRGB (Color Texture)"), "{}", opened.notes);
}

#[test]
fn swizzle_and_alpha_source_are_applied_and_survive_conversion() {
    let directory = create_project(1);
    let image = image::RgbaImage::from_pixel(1, 1, [10, 20, 60, 100].into());
    image.save(directory.path("Assets/Art/main.png")).unwrap();
    directory.write(MAT, format_material(2, FLOW, &[]));
    let format_swizzle = |codes| format!("swizzle: {}", u32::from_le_bytes(codes));
    for (settings, expected) in [
        ("swizzle: 50462976\n  alphaUsage: 1".into(), [10, 20, 60, 100]),
        ("alphaUsage: 0".into(), [10, 20, 60, 255]),
        ("alphaUsage: 2".into(), [10, 20, 60, 30]),
        ("grayScaleToAlpha: 1".into(), [10, 20, 60, 30]),
        ("textureType: 1\n  bumpmap: {flipGreenChannel: 1}".into(), [10, 235, 60, 100]),
        (format_swizzle([1, 4, 8, 9]), [20, 245, 0, 255]),
        (format_swizzle([3, 7, 2, 0]) + "\n  alphaUsage: 2", [30, 225, 60, 10]),
    ] {
        directory.write("Assets/Art/main.png.meta", format_meta(1, &settings));
        directory.run(&["convert", MAT, "--force", "-o", "converted.toml"]);
        for name in [MAT, "converted.toml"] {
            let loaded = directory.try_open(name).unwrap();
            let source = &loaded.scene.materials.values().next().unwrap().textures[&Slot::Main].source;
            assert!(
                *loaded.assets.images[source].texels() == Texels::U8(vec![expected]),
                "{name}: {settings}"
            );
        }
    }
}

#[test]
fn variants_inherit_and_scenes_override() {
    let directory = create_project(0);
    let parent = format_material(2, &[("_Current", 2)], &[("_Speed", 3.0), ("_Strength", 0.5)]);
    directory.write("Assets/Parent.mat", parent.replace("Queue: -1", "Queue: 2450"));
    directory.write("Assets/Parent.mat.meta", format_meta(3, ""));
    let link = format!("m_Parent: {{fileID: 2100000, guid: {}, type: 2}}", format_guid(3));
    let variant = format_material(2, &[], &[("_Strength", 0.25)]).replace("m_Name: River", &link);
    directory.write("Assets/River.mat", &variant);
    let opened = directory.open(
        "s.toml",
        "[materials.river]\nunity = 'Assets/River.mat'\nmap = { _Current = 'flow' }\nspeed = 2",
    );
    assert_key(&opened, "speed", &[2.0]);
    assert_key(&opened, "strength", &[0.25]);
    assert_eq!(
        (
            opened.scene.materials[flowmat::scene::ListId::from_index(0)].material.queue(),
            opened.scene.color_space
        ),
        (2450, ColorSpace::Gamma)
    );
    directory.assert_open_fails("Assets/Parent.mat", variant, "16 deep");
}

#[test]
fn refusals_name_the_cause() {
    let (directory, sound) = (create_project(1), format_material(2, FLOW, &[("_Speed", 0.5)]));
    directory.assert_open_fails(MAT, b"\0\0\x01\x10\0\0\0\x11", "Force Text");
    directory.assert_open_fails(
        MAT,
        format_material(2, &[("_FlowMap", 9)], &[]),
        &format!("GUID {} of _FlowMap", format_guid(9)),
    );
    directory.assert_open_fails(MAT, sound.replace("_Speed: 0.5", "_Speed: 0,5"), "_Speed");
    directory.assert_open_fails(MAT, sound.replace("    m_Floats", "\tm_Floats"), "damaged");
    directory.assert_open_fails(
        MAT,
        sound.replace("    m_Floats", "<<<<<<< HEAD\n    m_Floats"),
        "merge conflict",
    );
    directory.assert_open_fails(MAT, sound.replace("River", &("[".repeat(40) + &"]".repeat(40))), "32 deep");
}

#[test]
fn a_material_that_is_cut_at_any_line_is_refused_or_noted() {
    let directory = create_project(1);
    for form in 0..3 {
        let whole = format_material(
            form,
            &[("_MainTex", 1), ("_NoiseTex", 2)],
            &[("_ForceX", 0.5), ("_HeatTime", 2.0)],
        );
        for (end, _) in whole.trim_end().match_indices('\n') {
            directory.write(MAT, &whole[..=end]);
            let note =
                |opened: LoadedScene| ["has no tint", "may be cut short"].map(|it| opened.notes.contains(it));
            assert!(directory.try_open(MAT).ok().map(note) != Some([false; 2]), "{}", &whole[..end]);
        }
        directory.assert_open_fails(MAT, whole.split("    m_Floats").next().unwrap(), "cut short");
    }
    let untinted = format_material(2, &[("_NoiseTex", 2)], &[]).replace("_TintColor", "_Color");
    assert!(directory.open(MAT, untinted).notes.contains("has no tint"));
}

#[test]
fn mutated_materials_never_panic() {
    for form in 0..3 {
        create_project(1).assert_survives_mutations(
            MAT,
            MAT,
            format_material(form, FLOW, &[("_Speed", 0.5)]).as_bytes(),
        );
    }
}

#[test]
fn a_flow_material_ignores_the_tint_that_an_earlier_shader_left() {
    let directory = create_project(1);
    let loaded = directory.open(MAT, format_material(2, FLOW, &[]));
    assert_key(&loaded, "tint", &[1.0; 4]);
    assert!(loaded.notes.contains("_TintColor"), "{}", loaded.notes);
}
