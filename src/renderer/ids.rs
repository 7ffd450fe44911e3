//! The handles of a renderer's contents.

slotmap::new_key_type! {
    /// Names a texture of one renderer.
    pub struct TextureId;
    /// Names a mesh of one renderer.
    pub struct MeshId;
    /// Names a material of one renderer.
    pub struct MaterialId;
    /// Names an object of one renderer.
    pub struct ObjectId;
    /// Names a target of one renderer.
    pub struct TargetId;
    /// Names an output of one renderer.
    pub struct OutputId;
}
