//! Texture slots. Those that several kinds share are declared here, and the others by their kind.

/// The properties of a slot.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SlotDefinition {
    /// Scene files list slots in ascending `sort_key`.
    pub sort_key: u8,
    pub name: &'static str,
    pub doc: &'static str,
    pub is_color: bool,
}

/// A named texture input of a material. An empty slot is opaque white, or the kind's own default.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub(crate) &'static SlotDefinition);

/// Declares constants of `Slot`. They are named like enum variants, and match as patterns.
macro_rules! declare_slots {
    ($(
        #[doc = $doc:literal]
        $constant:ident { name: $name:literal, is_color: $is_color:literal, sort_key: $sort_key:literal }
    )+) => {
        #[allow(non_upper_case_globals)]
        impl $crate::material::slot::Slot {$(
            #[doc = $doc]
            pub const $constant: Self = Self(&$crate::material::slot::SlotDefinition {
                sort_key: $sort_key,
                name: $name,
                doc: $doc,
                is_color: $is_color,
            });
        )+}
    };
}
pub(crate) use declare_slots;

declare_slots! {
    /// The colours that are shown.
    Main { name: "main", is_color: true, sort_key: 0 }
    /// Direction and speed, in red and green.
    Flow { name: "flow", is_color: false, sort_key: 1 }
    /// Noise, in red and green.
    Noise { name: "noise", is_color: false, sort_key: 2 }
    /// Its red multiplies alpha. It is read at the undistorted uv.
    Mask { name: "mask", is_color: false, sort_key: 200 }
    /// A dissolve starts where its red is lowest. An empty slot is built-in noise.
    DissolveNoise { name: "dissolve_noise", is_color: false, sort_key: 201 }
}

/// The slots of the effect controls, which every kind has, in the order of their bindings.
pub(crate) const EFFECT_SLOTS: [Slot; 2] = [Slot::Mask, Slot::DissolveNoise];

impl Slot {
    /// Its name in scene files.
    pub const fn name(self) -> &'static str {
        self.0.name
    }

    /// Describes what the slot holds.
    pub const fn doc(self) -> &'static str {
        self.0.doc.trim_ascii()
    }

    /// Whether the slot holds colours, as opposed to data.
    pub fn is_color(self) -> bool {
        self.0.is_color
    }
}

impl Default for Slot {
    fn default() -> Self {
        Self::Main
    }
}

impl std::fmt::Debug for Slot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}
