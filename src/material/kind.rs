//! The enum of all material kinds, generated from the files in `shaders/materials/`.

use std::sync::LazyLock;

use super::definition::{KindDeclaration, KindDefinition, ShadingContext};
use super::slot::{EFFECT_SLOTS, Slot};

/// The size of the largest `MATERIAL_PARAMETERS` struct that a material's uniform buffer holds.
pub(crate) const MAX_UNIFORMS_SIZE: usize = 496;

/// `name: Type` stands for `kinds/name.rs` and `shaders/materials/name.glsl`.
macro_rules! declare_kinds {
    ($($module:ident: $type:ident,)+) => {
        $(pub use super::kinds::$module::$type;)+

        const DECLARATIONS: &[KindDeclaration] = &[$(super::kinds::$module::DECLARATION),+];

        /// A material's shader, with the parameters particular to it.
        #[derive(Debug, Clone, Copy, PartialEq)]
        #[non_exhaustive]
        pub enum Kind {$(
            #[doc = concat!("See [`", stringify!($type), "`].")]
            $type($type),
        )+}

        impl Kind {
            /// The name of every kind.
            pub const NAMES: &[&str] = &[$(stringify!($module)),+];

            /// The kind of this name, in any letter case, with its defaults.
            pub fn named(name: &str) -> Option<Self> {
                [$(Self::$type($type::default())),+]
                    .into_iter()
                    .find(|kind| kind.name().eq_ignore_ascii_case(name))
            }

            /// Its index in `NAMES`.
            pub(crate) fn index(&self) -> usize {
                enum Index { $($type),+ }
                match self {
                    $(Self::$type(_) => Index::$type as usize,)+
                }
            }

            pub(crate) fn definition(&self) -> &dyn KindDefinition {
                match self {
                    $(Self::$type(kind) => kind,)+
                }
            }

            pub(crate) fn definition_mut(&mut self) -> &mut dyn KindDefinition {
                match self {
                    $(Self::$type(kind) => kind,)+
                }
            }

            /// Returns the bytes of the kind's uniforms, padded with zeros.
            pub(crate) fn encode_uniforms(&self, context: ShadingContext) -> [u8; MAX_UNIFORMS_SIZE] {
                match self {
                    $(Self::$type(kind) => pad_uniforms(kind.create_uniforms(context)),)+
                }
            }

            pub(crate) fn list_uniform_members(
                &self,
                path: &str,
                offset: usize,
            ) -> Vec<crate::shader_block::BlockMember> {
                use crate::shader_block::ShaderType;
                match self {
                    $(Self::$type(_) => <$type as KindDefinition>::Uniforms::list_members(path, offset),)+
                }
            }
        }

        $(impl From<$type> for Kind {
            fn from(kind: $type) -> Self {
                Self::$type(kind)
            }
        })+
    };
}

include!(concat!(env!("OUT_DIR"), "/kinds.rs"));

fn pad_uniforms<Uniforms: bytemuck::Pod>(uniforms: Uniforms) -> [u8; MAX_UNIFORMS_SIZE] {
    const { assert!(size_of::<Uniforms>() <= MAX_UNIFORMS_SIZE) };
    let mut bytes = [0; MAX_UNIFORMS_SIZE];
    bytes[..size_of::<Uniforms>()].copy_from_slice(bytemuck::bytes_of(&uniforms));
    bytes
}

impl Kind {
    /// Its name in scene files.
    pub fn name(&self) -> &'static str {
        Self::NAMES[self.index()]
    }

    pub(crate) fn declaration(&self) -> &'static KindDeclaration {
        &DECLARATIONS[self.index()]
    }

    /// The slots that it declares, then those of the effects.
    pub(super) fn list_slots(&self) -> &'static [Slot] {
        static SLOTS: LazyLock<Vec<Vec<Slot>>> = LazyLock::new(|| {
            DECLARATIONS.iter().map(|declaration| [declaration.slots, &EFFECT_SLOTS].concat()).collect()
        });
        &SLOTS[self.index()]
    }
}

/// The distinct slots of all kinds in order of first use, then those of the effects, padded, and their count.
const DISTINCT_SLOTS: ([Slot; 64], usize) = {
    let mut slots = [Slot::Main; 64];
    let mut slot_count = 0;
    let mut declarations = DECLARATIONS;
    while let [declaration, remaining_declarations @ ..] = declarations {
        let mut candidates = declaration.slots;
        while let [candidate, remaining_candidates @ ..] = candidates {
            if find_slot(slots.split_at(slot_count).0, candidate.name()).is_none() {
                slots[slot_count] = *candidate;
                slot_count += 1;
            }
            candidates = remaining_candidates;
        }
        declarations = remaining_declarations;
    }
    slots.split_at_mut(slot_count).1.split_at_mut(EFFECT_SLOTS.len()).0.copy_from_slice(&EFFECT_SLOTS);
    (slots, slot_count + EFFECT_SLOTS.len())
};

const fn find_slot(mut slots: &[Slot], name: &str) -> Option<Slot> {
    while let [slot, remaining_slots @ ..] = slots {
        if slot.name().eq_ignore_ascii_case(name) {
            return Some(*slot);
        }
        slots = remaining_slots;
    }
    None
}

impl Slot {
    /// Every slot of every kind.
    pub const ALL: &[Self] = DISTINCT_SLOTS.0.split_at(DISTINCT_SLOTS.1).0;

    /// The slot of this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        find_slot(Self::ALL, name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_with_equal_names_are_the_same_slot() {
        for declaration in DECLARATIONS {
            for &slot in declaration.slots {
                assert_eq!(Slot::named(&slot.name().to_uppercase()), Some(slot));
                assert_eq!(Slot::ALL.iter().filter(|other| other.name() == slot.name()).count(), 1);
            }
        }
    }
}
