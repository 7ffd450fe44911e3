// The interface shared by the two dispatches that build the table of flowmat/steady.glsl.
#define FLOWMAT_SAMPLE(image, st) textureLod(image, st, 0.0)
#define FLOWMAT_DERIVATIVES(value) vec4(0.0)
#include "../flowmat/steady.glsl"

// Each slice of the table is covered by a grid of blocks of cells.
#define BLOCK_WIDTH 10u
#define BLOCK_HEIGHT 9u
#define BLOCKS_ACROSS 5u
#define BLOCKS_DOWN 3u

// The index of a table cell in the buffer that correlate.comp writes and resolve_table.comp reads.
uint get_cell_index(uint slice, uint row, uint column) {
    return (slice * BLOCKS_DOWN * BLOCK_HEIGHT + row) * BLOCKS_ACROSS * BLOCK_WIDTH + column;
}
