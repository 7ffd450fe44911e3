//! What a shader asks of a device.

use std::collections::HashMap;

const HEADER_WORDS: usize = 5;

// Opcodes and operands, as the SPIR-V specification numbers them.
const EXECUTION_MODE: u32 = 16;
const TYPE_BOOL: u32 = 20;
const TYPE_FLOAT: u32 = 22;
const TYPE_VECTOR: u32 = 23;
const TYPE_MATRIX: u32 = 24;
const TYPE_ARRAY: u32 = 28;
const TYPE_STRUCT: u32 = 30;
const TYPE_POINTER: u32 = 32;
const CONSTANT: u32 = 43;
const VARIABLE: u32 = 59;
const DECORATE: u32 = 71;
const LOCAL_SIZE: u32 = 17;
const WORKGROUP: u32 = 4;
const LOCATION: u32 = 30;

#[derive(Default)]
pub struct ShaderRequirements {
    pub workgroup: [u64; 3],
    pub shared_bytes: u64,
    pub locations: u64,
}

impl ShaderRequirements {
    pub fn from_spirv(module: &[u32]) -> Self {
        // The bytes of each type, and the value of each constant.
        let (mut needs, mut known, mut rest) = (Self::default(), HashMap::new(), &module[HEADER_WORDS..]);
        while let Some(&first) = rest.first() {
            let instruction;
            (instruction, rest) = rest.split_at(first as usize >> 16);
            let of = |id: &u32| known.get(id).copied().unwrap_or(0u64);
            let mut defined = None;
            match (first & 0xffff, &instruction[1..]) {
                (EXECUTION_MODE, &[_, LOCAL_SIZE, x, y, z]) => needs.workgroup = [x, y, z].map(u64::from),
                (DECORATE, &[_, LOCATION, index]) => {
                    needs.locations = needs.locations.max(u64::from(index) + 1)
                }
                (VARIABLE, [pointer, _, WORKGROUP, ..]) => needs.shared_bytes += of(pointer),
                (TYPE_BOOL..=TYPE_FLOAT, [id, ..]) => defined = Some((*id, 4)),
                (TYPE_VECTOR | TYPE_MATRIX, [id, part, count]) => {
                    defined = Some((*id, of(part) * u64::from(count.next_power_of_two())))
                }
                (TYPE_ARRAY, [id, element, length]) => defined = Some((*id, of(element) * of(length))),
                (TYPE_STRUCT, [id, members @ ..]) => defined = Some((*id, members.iter().map(of).sum())),
                (TYPE_POINTER, [id, _, pointee]) => defined = Some((*id, of(pointee))),
                (CONSTANT, &[_, id, value]) => defined = Some((id, value.into())),
                _ => {}
            }
            known.extend(defined);
        }
        needs
    }
}

#[test]
fn a_shaders_needs_are_read_from_its_words() {
    let source = "#version 450\nlayout(local_size_x = 32, local_size_y = 5) in;\n\
                  shared vec2 rows[3][100]; shared float one;\nvoid main() { rows[1][2].x = one; }";
    let compiler = shaderc::Compiler::new().unwrap();
    let module = compiler.compile_into_spirv(source, shaderc::ShaderKind::Compute, "", "main", None).unwrap();
    let needs = ShaderRequirements::from_spirv(module.as_binary());
    assert_eq!((needs.workgroup, needs.shared_bytes), ([32, 5, 1], 2404));
}
