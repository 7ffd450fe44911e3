//! Reads the mask, solves it, and reports how it was understood.

use flowmat::bake::{
    BakeError, Baked, Cell, Edge, InterpretedMask, Mask, MaskColor, MaskError, OpenEdges, Options,
    bake_with_open_edges, interpret_mask,
};
use flowmat::scene::{FileError, Problem, Source, has_heightmap_format, read_image};
use flowmat::terrain::is_heightmap;

use super::arguments::BakeArgs;
use super::progress::show_progress;
use crate::output::print_stderr;

/// Water below this fraction of the range is reported as still.
const MAX_STILL_SPEED: f32 = 1e-3;
/// Less still water than this fraction, as in the corners of a bay, is not reported.
const MIN_STILL_FRACTION: f64 = 0.005;
const MAX_LISTED_COLOR_COUNT: usize = 4;

/// Returns the mask with its edges opened, and its flow.
pub fn solve_mask_file(args: &BakeArgs) -> Result<(Mask, Baked), FileError> {
    let source = Source::new(&args.input);
    let open_edges = OpenEdges { from: args.from.clone(), to: args.to.clone() };
    let InterpretedMask { mut mask, colors } = read_mask(&source, &open_edges, args.water)?;
    let interpretation = describe_interpretation(&colors, &open_edges);

    let options = Options { drag: args.drag };
    let result = show_progress(|report| bake_with_open_edges(&mut mask, &open_edges, options, report));
    print_stderr!("{source}: {interpretation}");
    let (baked, gaps) =
        result.map_err(|error| Problem::Invalid(explain_bake_error(error)).in_file(&source))?;

    for gap in gaps {
        let axis = if matches!(gap.edge, Edge::Left | Edge::Right) { "rows" } else { "columns" };
        print_stderr!(
            "note: the water in {axis} {} to {} stops {} texel{} short of the {} edge, and was extended to it",
            gap.positions.start,
            gap.positions.end - 1,
            gap.width,
            if gap.width == 1 { "" } else { "s" },
            gap.edge.name()
        );
    }
    if let Some(description) = describe_still_water(&mask, &baked) {
        print_stderr!("note: {description}");
    }
    Ok((mask, baked))
}

fn read_mask(
    source: &Source,
    open_edges: &OpenEdges,
    water_color: Option<MaskColor>,
) -> Result<InterpretedMask, FileError> {
    let create_heightmap_error = || {
        let message = format!(
            "it is a heightmap, not a mask of water and land; `flowmat simulate {source} -o DIRECTORY` runs water over it"
        );
        Problem::Unsupported(message).in_file(source)
    };
    // A mask may be saved in a format that heights use, such as a float TIFF, so the content decides.
    let pixels = match read_image(source) {
        Ok(pixels) => pixels,
        Err(_) if has_heightmap_format(source) => return Err(create_heightmap_error()),
        Err(error) => return Err(error),
    };
    if is_heightmap(&pixels) {
        return Err(create_heightmap_error());
    }
    interpret_mask(&pixels, open_edges, water_color)
        .map_err(|error| Problem::Invalid(explain_mask_error(error)).in_file(source))
}

fn describe_interpretation(colors: &[(MaskColor, Cell)], open_edges: &OpenEdges) -> String {
    let roles = [
        ("water", Cell::Water, &[][..]),
        ("land", Cell::Land, &[]),
        ("inflow", Cell::Inflow, &open_edges.from),
        ("outflow", Cell::Outflow, &open_edges.to),
    ];
    let mut parts = vec![];
    for (name, cell, edges) in roles {
        let matching_colors = colors.iter().filter(|&&(_, role)| role == cell);
        let mut items = Vec::from_iter(matching_colors.map(|(color, _)| color.to_string()));
        if items.len() > MAX_LISTED_COLOR_COUNT {
            let omitted_count = items.len() - (MAX_LISTED_COLOR_COUNT - 1);
            items.truncate(MAX_LISTED_COLOR_COUNT - 1);
            items.push(format!("{omitted_count} more colours"));
        }
        items.extend(edges.iter().map(|edge| format!("the {} edge", edge.name())));
        let list = if items.is_empty() { "none".into() } else { items.join(", ") };
        parts.push(format!("{name}: {list}"));
    }
    parts.join("; ")
}

fn describe_still_water(mask: &Mask, baked: &Baked) -> Option<String> {
    let is_water = |index: &usize| mask.cells()[*index] == Cell::Water;
    let iter_water = || (0..baked.motion.len()).filter(is_water);
    let iter_still =
        || iter_water().filter(|&index| baked.motion[index].abs().max_element() < MAX_STILL_SPEED);
    let still_count = iter_still().count();
    let fraction = still_count as f64 / iter_water().count() as f64;
    if fraction < MIN_STILL_FRACTION {
        return None;
    }
    let example = iter_still().nth(still_count / 2)?;
    let width = mask.size().x as usize;
    Some(format!(
        "{:.1}% of the water is still, for example at x = {}, y = {}; it is not on a path from an inflow to an outflow",
        100.0 * fraction,
        example % width,
        example / width
    ))
}

fn explain_mask_error(error: MaskError) -> String {
    match error {
        MaskError::Ambiguous { first, second } => {
            // A shell reads `#` as the start of a comment.
            let [first, second] = [first, second].map(|color| color.to_string().replace('#', ""));
            format!("{error}; choose with --water {first} or --water {second}")
        }
        _ => error.to_string(),
    }
}

fn explain_bake_error(error: BakeError) -> String {
    match error {
        BakeError::NoWater => format!("{error} or blue, or give its colour with --water"),
        BakeError::NoInflow => format!("{error}, or give --from an edge that has water"),
        BakeError::NoOutflow => format!("{error}, or give --to an edge that has water"),
        _ => error.to_string(),
    }
}
