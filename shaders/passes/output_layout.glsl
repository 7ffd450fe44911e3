// The fields of OUTPUTS, which says what a pipeline writes to which attachment.

// Each of these holds an attachment's index plus 1, or 0 for an output that is not written.
#define OUTPUT_FIELD_WIDTH 4u
#define OUTPUT_COLOR 0u
#define OUTPUT_ALBEDO 1u
#define OUTPUT_NORMAL 2u
#define OUTPUT_ROUGHNESS 3u
#define OUTPUT_EMISSION 4u
#define OUTPUT_MOTION 5u
#define GET_OUTPUT_FIELD(field) ((OUTPUTS >> (OUTPUT_FIELD_WIDTH * (field))) & ((1u << OUTPUT_FIELD_WIDTH) - 1u))
#define HAS_OUTPUT(field) (GET_OUTPUT_FIELD(field) != 0u)

// Bits above the fields.
#define OUTPUTS_UNSIGNED_NORMALS 16777216u
#define OUTPUTS_ARE_ADDED 33554432u
#define OUTPUTS_ARE_MULTIPLIED 67108864u
#define HAS_OUTPUT_FLAG(bits) ((OUTPUTS & (bits)) != 0u)
