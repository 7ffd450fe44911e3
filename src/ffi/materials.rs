//! Materials. Kinds, parameters and slots all go by name, so new ones need no change here.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use ash::vk::{Buffer as VkBuffer, DescriptorImageInfo as VkDescriptorImageInfo};

use super::arguments::{array, label, required, text, unknown};
use super::registry::{
    Entry, FlowmatRenderer, modify_renderer, modify_renderer_into, read_queries, read_renderer_into,
};
use super::status::{FlowmatResult, guard, guard_into};
use super::textures::FlowmatTexture;
use crate::error::ensure;
use crate::material::{Kind, MAX_TIME, Material, ParameterError, Phases, Slot, Value};
use crate::renderer::ShaderInputs;
use crate::{Error, Result};

/// Names a material of one renderer.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FlowmatMaterial {
    /// Zero is null.
    pub id: u64,
}

/// A material's time as shaders take it: `FlowmatPhases` in flowmat's GLSL, 16 bytes.
#[repr(C)]
#[derive(Default)]
pub struct FlowmatPhases {
    /// How far the material's two clocks are through their cycles, 0 to 1.
    pub phase: [f32; 2],
    /// Whole cycles of the first clock, modulo 240.
    pub cycle: f32,
    /// Padding.
    pub unused: f32,
}

/// # Safety
/// `kind` is null or a C string.
unsafe fn defaults(kind: *const c_char) -> Result<Material> {
    // SAFETY: passed on to the caller.
    let kind = unsafe { text(kind, "kind") }?;
    Kind::named(&kind).map(Material::from).ok_or_else(|| unknown("kind", &kind, Kind::NAMES.iter().copied()))
}

fn explain(error: ParameterError, material: &Material) -> Error {
    match error {
        ParameterError::Unknown(name) => unknown("parameter", &name, material.parameters().map(|p| p.name)),
        error => error.into(),
    }
}

/// # Safety
/// `name` is null or a C string.
unsafe fn set_parameter(
    entry: &mut Entry,
    handle: FlowmatMaterial,
    name: *const c_char,
    value: Value,
) -> Result<()> {
    let key = entry.ids.key(handle.id);
    // SAFETY: passed on to the caller.
    let (mut material, name) = (entry.renderer.material(key)?, unsafe { text(name, "parameter") }?);
    material.set(&name, &value).map_err(|error| explain(error, &material))?;
    entry.renderer.set_material(key, material)?;
    entry.publish_material(key)
}

/// # Safety
/// `name` is null or a C string.
unsafe fn get_parameter(
    renderer: FlowmatRenderer,
    handle: FlowmatMaterial,
    name: *const c_char,
) -> Result<Value> {
    let material = read_queries(renderer, |queries| queries.get_material(handle.id))?;
    // SAFETY: passed on to the caller.
    material.get(&unsafe { text(name, "parameter") }?).map_err(|error| explain(error, &material))
}

fn wrong_getter(value: &Value) -> Error {
    let getter = match value {
        Value::Numbers(_) => "numbers",
        Value::Switch(_) => "switch",
        Value::Name(_) => "choice",
    };
    Error::Invalid(format!("this parameter's value is read with flowmat_get_{getter}"))
}

/// Adds a material with the defaults of its kind, such as "flow", "water" or "river", and empty slots.
/// `name` labels its draws in debuggers, and may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_material(
    renderer: FlowmatRenderer,
    name: *const c_char,
    kind: *const c_char,
    material: Option<&mut MaybeUninit<FlowmatMaterial>>,
) -> FlowmatResult {
    modify_renderer_into(renderer, material, |entry| {
        // SAFETY: the header asks this of the host.
        let (name, material) = unsafe { (label(name, "flowmat material"), defaults(kind)?) };
        let key = entry.renderer.add_material(&name, material, &[])?;
        entry.publish_material(key)?;
        Ok(FlowmatMaterial { id: entry.ids.id(key) })
    })
}

/// Changes a material's kind, and gives every parameter that kind's default. Its textures stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_kind(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
    kind: *const c_char,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        let key = entry.ids.key(material.id);
        // SAFETY: the header asks this of the host.
        entry.renderer.set_material(key, unsafe { defaults(kind) }?)?;
        entry.publish_material(key)
    })
}

/// Puts a texture in a slot, such as "main", "flow" or "noise". A null texture empties the slot,
/// which then reads as opaque white.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_texture(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
    slot: *const c_char,
    texture: FlowmatTexture,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        // SAFETY: the header asks this of the host.
        let name = unsafe { text(slot, "slot") }?;
        let slot =
            Slot::named(&name).ok_or_else(|| unknown("slot", &name, Slot::ALL.iter().map(|s| s.name())))?;
        let texture = (texture.id != 0).then(|| entry.ids.key(texture.id));
        entry.renderer.set_texture(entry.ids.key(material.id), slot, texture)
    })
}

/// Sets a parameter that is one number, such as "speed". A new speed carries on from the phase of
/// the last prepared frame, so the picture does not jump.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_number(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
    parameter: *const c_char,
    value: f64,
) -> FlowmatResult {
    // SAFETY: the header asks this of the host.
    unsafe { flowmat_set_numbers(renderer, material, parameter, &value, 1) }
}

/// Sets a vector, such as "tiling", or a colour: 3 or 4 numbers as a colour picker shows them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_numbers(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
    parameter: *const c_char,
    values: *const f64,
    count: usize,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        ensure!(count <= 16, Invalid, "no parameter holds {count} numbers");
        // SAFETY: the header asks this of the host.
        unsafe {
            set_parameter(
                entry,
                material,
                parameter,
                Value::Numbers(array(values, count, "values")?.to_vec()),
            )
        }
    })
}

/// Sets a parameter that is on or off, such as "double_sided".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_switch(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
    parameter: *const c_char,
    value: bool,
) -> FlowmatResult {
    // SAFETY: the header asks this of the host.
    modify_renderer(renderer, |entry| unsafe {
        set_parameter(entry, material, parameter, Value::Switch(value))
    })
}

/// Sets a parameter that takes a name: "blend" to "alpha", or "queue" to "auto".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_choice(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
    parameter: *const c_char,
    value: *const c_char,
) -> FlowmatResult {
    // SAFETY: the header asks this of the host.
    modify_renderer(renderer, |entry| unsafe {
        set_parameter(entry, material, parameter, Value::Name(text(value, "value")?.into()))
    })
}

/// Reads a number, vector or colour. `count` must be how many numbers it has: 4 for a colour.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_get_numbers(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
    parameter: *const c_char,
    values: *mut f64,
    count: usize,
) -> FlowmatResult {
    guard(|| {
        // SAFETY: the header asks this of the host.
        let value = unsafe { get_parameter(renderer, material, parameter) }?;
        let Value::Numbers(numbers) = &value else { return Err(wrong_getter(&value)) };
        ensure!(count == numbers.len(), Invalid, "`count` is {count}, but must be {}", numbers.len());
        let values = required(std::ptr::NonNull::new(values), "values")?;
        // SAFETY: the host has room for `count` numbers.
        unsafe { values.as_ptr().copy_from(numbers.as_ptr(), count) };
        Ok(())
    })
}

/// Reads a parameter that is on or off.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_get_switch(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
    parameter: *const c_char,
    value: Option<&mut MaybeUninit<bool>>,
) -> FlowmatResult {
    // SAFETY: the header asks this of the host.
    guard_into(value, || match unsafe { get_parameter(renderer, material, parameter) }? {
        Value::Switch(on) => Ok(on),
        other => Err(wrong_getter(&other)),
    })
}

/// Reads a parameter that holds a name into `value`, which has room for `size` bytes. The name
/// ends with a zero byte. If it does not fit, the call fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_get_choice(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
    parameter: *const c_char,
    value: *mut c_char,
    size: usize,
) -> FlowmatResult {
    guard(|| {
        // SAFETY: the header asks this of the host.
        let name = match unsafe { get_parameter(renderer, material, parameter) }? {
            Value::Name(name) => name + "\0",
            other => return Err(wrong_getter(&other)),
        };
        ensure!(size >= name.len(), Invalid, "`size` is {size}, but the name takes {} bytes", name.len());
        let value = required(std::ptr::NonNull::new(value), "value")?;
        // SAFETY: the host has room for `size` bytes.
        unsafe { value.as_ptr().copy_from(name.as_ptr().cast(), name.len()) };
        Ok(())
    })
}

/// Gives the wrapped phases that a material shows at a time in seconds, for shaders of yours that
/// include flowmat's GLSL.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_get_phases(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
    time: f64,
    phases: Option<&mut MaybeUninit<FlowmatPhases>>,
) -> FlowmatResult {
    read_renderer_into(renderer, phases, |entry| {
        ensure!(time.abs() <= MAX_TIME, Invalid, "`time` is not within {MAX_TIME:e} seconds of zero");
        let Phases { phase, cycle, unused } = entry.renderer.phases(entry.ids.key(material.id), time)?;
        Ok(FlowmatPhases { phase, cycle, unused })
    })
}

/// What a shader of yours binds in order to run a material's GLSL function itself.
#[repr(C)]
#[derive(Default)]
pub struct FlowmatShaderInputs {
    /// A uniform block: `vec2 tiling; vec2 offset;` and then the kind's struct, such as `FlowmatFlow`.
    pub uniforms: VkBuffer,
    /// The main texture with its sampler.
    pub main: VkDescriptorImageInfo,
    /// The flow map.
    pub flow: VkDescriptorImageInfo,
    /// The noise.
    pub noise: VkDescriptorImageInfo,
    /// The steady cross-fade's table. Only a steady material or a river has a meaningful one.
    pub table: VkDescriptorImageInfo,
    /// The uniform block that goes with the table: one `FlowmatStatistics`.
    pub statistics: VkBuffer,
}

/// Gives a material's parameters and textures for your own descriptor sets. They are those of the
/// last flowmat_prepare, so ask again after one that follows a change.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_get_shader_inputs(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
    inputs: Option<&mut MaybeUninit<FlowmatShaderInputs>>,
) -> FlowmatResult {
    read_renderer_into(renderer, inputs, |entry| {
        let ShaderInputs { uniforms, main, flow, noise, table, statistics } =
            entry.renderer.shader_inputs(entry.ids.key(material.id))?;
        Ok(FlowmatShaderInputs { uniforms, main, flow, noise, table, statistics })
    })
}

/// Removes a material that no object uses. Its textures stay.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_remove_material(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        let key = entry.ids.key(material.id);
        if entry.scenes.values().any(|scene| scene.owns_material(key)) {
            return Err(Error::InUse("material of a scene"));
        }
        entry.renderer.remove_material(key)?;
        entry.publish_material(key)
    })
}
