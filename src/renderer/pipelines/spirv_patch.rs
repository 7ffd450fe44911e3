//! Specializes the interface of a shader, which specialization constants cannot do.

use crate::vulkan::resolve_spirv;

const HEADER_WORD_COUNT: usize = 5;

// As the SPIR-V specification numbers them.
const OP_UNDEF: u32 = 1;
const OP_NAME: u32 = 5;
const OP_ENTRY_POINT: u32 = 15;
const OP_CONSTANT: u32 = 43;
const OP_SPEC_CONSTANT: u32 = 50;
const OP_VARIABLE: u32 = 59;
const OP_LOAD: u32 = 61;
const OP_STORE: u32 = 62;
const OP_ACCESS_CHAIN: u32 = 65;
const OP_DECORATE: u32 = 71;
const DECORATION_SPEC_ID: u32 = 1;
const DECORATION_LOCATION: u32 = 30;

#[derive(Clone, Copy)]
pub enum StorageClass {
    Input = 1,
    Output = 3,
}

/// A copy of a compiled-in module, or of its replacement.
pub struct ShaderModule {
    words: Vec<u32>,
}

fn append_instruction(words: &mut Vec<u32>, opcode: u32, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | opcode);
    words.extend(operands);
}

impl ShaderModule {
    pub fn new(spirv: &[u8]) -> Self {
        Self { words: bytemuck::pod_collect_to_vec(&resolve_spirv(spirv)) }
    }

    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }

    /// Yields the opcode and the operands of each instruction.
    fn iter_instructions(&self) -> impl Iterator<Item = (u32, &[u32])> {
        let mut remaining_words = &self.words[HEADER_WORD_COUNT..];
        std::iter::from_fn(move || {
            let first_word = *remaining_words.first()?;
            let instruction = remaining_words.split_off(..first_word as usize >> 16)?;
            Some((first_word & 0xffff, instruction.get(1..)?))
        })
    }

    /// Turns the 32-bit specialization constant `constant_id` into the literal `value`.
    ///
    /// The length of an output array decides which attachments a shader writes. Validation layers and
    /// translators to other shading languages read that from the module before it is specialized.
    pub fn freeze_constant(&mut self, constant_id: u32, value: u32) {
        let mut patched = self.words[..HEADER_WORD_COUNT].to_vec();
        let mut result_id = None;
        for (opcode, operands) in self.iter_instructions() {
            // Decorations precede the constants that they refer to.
            match (opcode, operands) {
                (OP_DECORATE, &[target_id, DECORATION_SPEC_ID, id]) if id == constant_id => {
                    result_id = Some(target_id);
                }
                (OP_SPEC_CONSTANT, &[type_id, id, _]) if Some(id) == result_id => {
                    append_instruction(&mut patched, OP_CONSTANT, &[type_id, id, value]);
                }
                _ => append_instruction(&mut patched, opcode, operands),
            }
        }
        self.words = patched;
    }

    /// Lists the variables of `storage_class` at the locations in `location_mask`, and the pointers into them.
    fn find_pointers(&self, storage_class: StorageClass, location_mask: u32) -> Vec<u32> {
        let mut decorated_ids = vec![];
        let mut pointer_ids = vec![];
        for instruction in self.iter_instructions() {
            match instruction {
                (OP_DECORATE, &[id, DECORATION_LOCATION, location])
                    if location_mask.unbounded_shr(location) & 1 != 0 =>
                {
                    decorated_ids.push(id);
                }
                (OP_VARIABLE, &[_, id, class])
                    if class == storage_class as u32 && decorated_ids.contains(&id) =>
                {
                    pointer_ids.push(id);
                }
                (OP_ACCESS_CHAIN, &[_, id, base_id, ..]) if pointer_ids.contains(&base_id) => {
                    pointer_ids.push(id)
                }
                _ => {}
            }
        }
        pointer_ids
    }

    /// Removes the inputs or outputs at the locations in `location_mask`. Loads from them become undefined values.
    pub fn remove_variables(&mut self, storage_class: StorageClass, location_mask: u32) {
        let removed_ids = self.find_pointers(storage_class, location_mask);
        let mut patched = self.words[..HEADER_WORD_COUNT].to_vec();
        for (opcode, operands) in self.iter_instructions() {
            match (opcode, operands) {
                (OP_NAME | OP_DECORATE | OP_STORE, [id, ..])
                | (OP_VARIABLE | OP_ACCESS_CHAIN, [_, id, ..])
                    if removed_ids.contains(id) => {}
                (OP_LOAD, &[type_id, id, pointer_id, ..]) if removed_ids.contains(&pointer_id) => {
                    append_instruction(&mut patched, OP_UNDEF, &[type_id, id]);
                }
                (OP_ENTRY_POINT, _) => {
                    // The execution model, the function and the two words of the name "main" precede the interface.
                    let (prefix, interface_ids) = operands.split_at(4);
                    let kept_ids = interface_ids.iter().filter(|id| !removed_ids.contains(id));
                    let kept_operands = Vec::from_iter(prefix.iter().chain(kept_ids).copied());
                    append_instruction(&mut patched, opcode, &kept_operands);
                }
                _ => append_instruction(&mut patched, opcode, operands),
            }
        }
        self.words = patched;
    }
}
