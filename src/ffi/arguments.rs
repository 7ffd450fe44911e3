//! Checks what C passes in, before anything is read or changed.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::mem::{MaybeUninit, transmute_copy};

use ash::vk;

use crate::error::ensure;
use crate::{Error, Result};

/// The longest array that is read. A negative count, cast to `size_t`, is far above it.
pub(super) const MAX_BYTES: usize = i32::MAX as usize;

pub fn required<T>(pointer: Option<T>, what: &str) -> Result<T> {
    pointer.ok_or_else(|| Error::Invalid(format!("`{what}` is null")))
}

/// # Safety
/// `first` is null or points to `count` values.
pub unsafe fn array<'a, T>(first: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(first, count, what)?;
    // SAFETY: the caller vouches for the length, and the rest is checked above.
    Ok(unsafe { std::slice::from_raw_parts(first, count) })
}

/// # Safety
/// `first` is null or points to room for `count` values, which nothing else accesses.
pub unsafe fn get_output_array<'a, T>(
    first: *mut T,
    count: usize,
    what: &str,
) -> Result<&'a mut [MaybeUninit<T>]> {
    if count == 0 {
        return Ok(&mut []);
    }
    check_array(first, count, what)?;
    // SAFETY: the caller vouches for the length, and the rest is checked above.
    Ok(unsafe { std::slice::from_raw_parts_mut(first.cast(), count) })
}

fn check_array<T>(first: *const T, count: usize, what: &str) -> Result<()> {
    ensure!(!first.is_null(), Invalid, "`{what}` is null");
    ensure!(first.is_aligned(), Invalid, "`{what}` is not aligned to {} bytes", align_of::<T>());
    ensure!(count <= MAX_BYTES / size_of::<T>(), Invalid, "a count of {count} puts `{what}` past 2 GiB");
    Ok(())
}

/// # Safety
/// `first` is null or points to `N` floats.
pub unsafe fn floats<const N: usize>(first: *const f32, what: &str) -> Result<[f32; N]> {
    // SAFETY: passed on to the caller.
    let floats = unsafe { array(first, N, what) }?;
    Ok(std::array::from_fn(|index| floats[index]))
}

/// # Safety
/// `text` is null or a C string.
pub unsafe fn text<'a>(text: *const c_char, what: &str) -> Result<Cow<'a, str>> {
    ensure!(!text.is_null(), Invalid, "`{what}` is null");
    // SAFETY: passed on to the caller.
    Ok(unsafe { CStr::from_ptr(text) }.to_string_lossy())
}

/// A name for debuggers, which may be left out.
///
/// # Safety
/// `name` is null or a C string.
pub unsafe fn label(name: *const c_char, default: &str) -> String {
    // SAFETY: passed on to the caller.
    if name.is_null() { default.into() } else { unsafe { CStr::from_ptr(name) }.to_string_lossy().into() }
}

/// The Rust value that stands for a C enum's number.
pub fn choose<C: Copy, T: Copy>(given: MaybeUninit<C>, what: &str, choices: &[(C, T)]) -> Result<T> {
    const { assert!(size_of::<C>() == size_of::<u32>()) };
    // SAFETY: these enums are as large as a `u32`, and C has stored some number in `given`.
    let number = |value: MaybeUninit<C>| unsafe { transmute_copy::<_, u32>(&value) };
    let found = choices.iter().find(|&&(choice, _)| number(MaybeUninit::new(choice)) == number(given));
    let unknown = || Error::Invalid(format!("`{what}` is {}, which is not in its enum", number(given)));
    found.map(|&(_, value)| value).ok_or_else(unknown)
}

/// Keeps numbers that are no format away from the driver.
pub fn known_format(format: vk::Format) -> Result<vk::Format> {
    // ash prints the name of each format that it knows, and the number of any other.
    let named = format!("{format:?}").parse::<i32>().is_err();
    ensure!(named, Invalid, "{} is not a VkFormat", format.as_raw());
    Ok(format)
}

pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let known = Vec::from_iter(known).join(", ");
    Error::Invalid(format!("there is no {what} `{name}`; use one of: {known}"))
}
