//! The examples that end each `--help`. A test runs every one.

macro_rules! examples {
    ($($name:ident: $($line:literal),+;)+) => {
        $(pub const $name: &str = concat!("Examples:", $("\n  ", $line),+);)+
    };
}

examples! {
    FLOWMAT:
        "flowmat                                  # the demo, in a window",
        "flowmat flow.png                         # your own flow map, Unity .mat, mesh or scene",
        "flowmat inspect flow.png                 # what is in it, and what looks wrong",
        "flowmat render river.toml -o river.png   # one frame, with no display",
        "flowmat export flow.png --loop -o a.gif  # a seamless loop",
        "flowmat simulate valley.png -o river     # a river from a heightmap",
        "flowmat bake mask.png -o flow.png        # a flow map from a sketch";
    VIEW:
        "flowmat view lava                           # a scene of the gallery; H lists the keys",
        "flowmat view river.toml                     # reloads whenever one of its files is saved",
        "flowmat view River.mat --map _Current=flow  # a Unity material with its own names";
    RENDER:
        "flowmat render river.toml --time 2 -o frame.png",
        "flowmat render flow.png --show arrows --size 512x512 -o arrows.png";
    BAKE:
        "flowmat bake mask.png                                   # from red to blue, into mask-flow.png",
        "flowmat bake mask.png --from left --to right -o flow.png",
        "flowmat bake mask.png --axes right-up --scene new.toml  # with a scene that shows it",
        "flowmat bake falls.obj --scene falls.toml               # on a mesh, from its top to its bottom",
        "flowmat bake falls.obj --inflow -8,2,0 --obstacle rock.obj --size 512x512 -o flow.exr";
    SIMULATE:
        "flowmat simulate valley.png -o river  # chooses a river for a heightmap",
        "flowmat simulate level.toml -o river  # the steady flow of a scene's [simulation]",
        "flowmat simulate level.toml --duration 20 --state flood --json";
    EXPORT:
        "flowmat export energy --loop --duration 2 -o loop.gif",
        "flowmat export river.toml --duration 10 -o river.mp4    # needs ffmpeg",
        "flowmat export river.toml --transparent -o frames/%04d.png",
        "flowmat export flow.png --loop --flipbook 4x4 -o sheet.png";
    BENCH:
        "flowmat bench river.toml --frames 20",
        "flowmat bench lava --size 640x360 --frames 5 --json";
    INSPECT:
        "flowmat inspect flow.png -o lines.png  # with a picture of its streamlines",
        "flowmat inspect river.toml --json";
    CONVERT:
        "flowmat convert River.mat --map _Current=flow -o from-unity.toml",
        "flowmat convert flow.png --axes right-down -o godot-flow.dds",
        "flowmat convert lava -o mine/lava.toml  # a scene of the gallery, with its files";
    PACKAGE:
        "flowmat package river --engine threejs -o web",
        "flowmat package lava --engine unity -o Assets/Lava";
    STEADY_TABLE:
        "flowmat steady-table water.png -o table.png > statistics.json";
    NEW:
        "flowmat new pond.toml",
        "flowmat new pond.toml --over water.png  # set a picture of your own flowing";
    DEVICES:
        "flowmat devices";
    SCHEMA:
        "flowmat schema > flowmat.schema.json  # then start a scene with #:schema ./flowmat.schema.json";
    COMPLETIONS:
        "flowmat completions bash > flowmat.bash  # source it from ~/.bashrc",
        "flowmat completions zsh > _flowmat       # put it in a directory of $fpath",
        "flowmat completions fish > flowmat.fish  # put it in ~/.config/fish/completions";
}
