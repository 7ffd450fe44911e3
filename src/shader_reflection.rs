//! Reads a shader's interface from its SPIR-V, for tests that compare it with the Rust side.

use spirq::ReflectConfig;
use spirq::ty::{ScalarType, Type};
use spirq::var::Variable;

use crate::shader_block::{BlockMember, ShaderType};

/// The variables that a shader declares, whether or not it uses them.
pub struct ShaderInterface {
    pub variables: Vec<Variable>,
}

fn list_members(member_type: &Type, path: &str, offset: usize) -> Vec<BlockMember> {
    let scalar_type = match member_type {
        Type::Struct(block) => {
            let mut members = vec![];
            for member in &block.members {
                let path = format!("{path}.{}", member.name.as_deref().unwrap());
                members.extend(list_members(&member.ty, &path, offset + member.offset.unwrap()));
            }
            return members;
        }
        Type::Array(array) => {
            let element = list_members(&array.element_ty, path, offset).remove(0);
            return vec![BlockMember { size: member_type.nbyte().unwrap(), ..element }];
        }
        Type::Scalar(scalar) => scalar,
        Type::Vector(vector) => &vector.scalar_ty,
        Type::Matrix(matrix) => &matrix.vector_ty.scalar_ty,
        other => panic!("{path} has type {other:?}; expected a struct, array, scalar, vector or matrix"),
    };
    let is_float = matches!(scalar_type, ScalarType::Float { .. });
    vec![BlockMember { path: path.into(), offset, size: member_type.nbyte().unwrap(), is_float }]
}

/// Removes each `OpSpecConstantOp`. No interface depends on one, and spirq cannot evaluate them all.
fn remove_constant_expressions(words: &[u32]) -> Vec<u32> {
    const HEADER_LENGTH: usize = 5;
    const OP_SPEC_CONSTANT_OP: u32 = 52;
    let (header, mut instructions) = words.split_at(HEADER_LENGTH);
    let mut kept_words = header.to_vec();
    while let Some(&first_word) = instructions.first() {
        let instruction = instructions.split_off(..first_word as usize >> 16).unwrap();
        if first_word & 0xffff != OP_SPEC_CONSTANT_OP {
            kept_words.extend(instruction);
        }
    }
    kept_words
}

impl ShaderInterface {
    pub fn reflect(spirv: &[u8]) -> Self {
        let words = remove_constant_expressions(&bytemuck::pod_collect_to_vec(spirv));
        let mut entry_points = ReflectConfig::new().spv(words).ref_all_rscs(true).reflect().unwrap();
        Self { variables: entry_points.remove(0).vars }
    }

    /// Lists the members of the uniform, storage or push constant block with this type name.
    #[track_caller]
    pub fn list_block_members(&self, block_name: &str) -> Vec<BlockMember> {
        list_members(self.get_block(block_name), "", 0)
    }

    /// Lists the members of one element of a block that holds an array of structs, and returns the stride too.
    #[track_caller]
    pub fn list_element_members(&self, block_name: &str) -> (Vec<BlockMember>, Option<usize>) {
        let array = self.get_block(block_name).as_struct().unwrap().members[0].ty.as_array().unwrap();
        (list_members(&array.element_ty, "", 0), array.stride)
    }

    #[track_caller]
    fn get_block(&self, block_name: &str) -> &Type {
        let mut types = self.variables.iter().map(Variable::ty);
        let block = types.find(|ty| matches!(ty, Type::Struct(block) if block.name() == Some(block_name)));
        block.unwrap_or_else(|| panic!("the shader has no block {block_name}"))
    }

    /// Fails unless the block's members have the names, offsets, sizes and scalar types of `Block`'s.
    #[track_caller]
    pub fn assert_block_matches<Block: ShaderType>(&self, block_name: &str) {
        assert_eq!(self.list_block_members(block_name), Block::list_members("", 0), "block {block_name}");
    }
}
