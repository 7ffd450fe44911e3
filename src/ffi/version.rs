//! The library's version, and reading structs that an older header declared with fewer fields.

use std::fmt;
use std::mem::MaybeUninit;

use super::arguments::array;
use crate::Result;
use crate::error::ensure;

/// The major version of this header.
pub const FLOWMAT_VERSION_MAJOR: u32 = 0;
/// The minor version of this header.
pub const FLOWMAT_VERSION_MINOR: u32 = 2;
/// The patch version of this header.
pub const FLOWMAT_VERSION_PATCH: u32 = 0;
/// All three in one number that increases with each release: 1.2.3 is 1002003.
pub const FLOWMAT_VERSION: u32 =
    FLOWMAT_VERSION_MAJOR * 1000000 + FLOWMAT_VERSION_MINOR * 1000 + FLOWMAT_VERSION_PATCH;

/// Returns the version of the library that is running, encoded as `FLOWMAT_VERSION` is.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_get_version() -> u32 {
    FLOWMAT_VERSION
}

/// The `FLOWMAT_VERSION` that a program was compiled with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct HeaderVersion(pub u32);

/// A C struct to which releases append fields.
///
/// # Safety
/// Zero bytes are a valid value of every field, and no size in `OLD_SIZES` exceeds that of `Self`.
pub(super) unsafe trait Extensible: Sized {
    /// For each minor release that declared fewer fields, oldest first: the offset at which its last field ends.
    const OLD_SIZES: &[(HeaderVersion, usize)];
}

impl HeaderVersion {
    pub const V0_1: Self = Self(1000);

    /// Fails for a header that is newer than the library, whose structs may have fields that it would ignore.
    pub fn new(version: u32) -> Result<Self> {
        let header = Self(version);
        let library = Self(FLOWMAT_VERSION);
        ensure!(header >= Self::V0_1, Invalid, "`header_version` is {version}; expected FLOWMAT_VERSION");
        ensure!(
            header.clear_patch() <= library,
            Unsupported,
            "the program was compiled with flowmat.h {header}, but the library is {library}; update the library"
        );
        Ok(header.clear_patch())
    }

    /// A patch release changes no struct.
    fn clear_patch(self) -> Self {
        Self(self.0 - self.0 % 1000)
    }

    fn get_size<T: Extensible>(self) -> usize {
        let old_size = T::OLD_SIZES.iter().find(|(version, _)| self <= *version);
        old_size.map_or(size_of::<T>(), |&(_, size)| size)
    }

    /// Copies a struct, with zero in the fields that this version lacks.
    ///
    /// # Safety
    /// `pointer` is null or points to the struct as this version declares it.
    pub unsafe fn read_struct<T: Extensible>(self, pointer: *const T, name: &str) -> Result<T> {
        // SAFETY: passed on to the caller.
        let bytes = unsafe { array(pointer.cast(), self.get_size::<T>(), name) }?;
        // SAFETY: `bytes` holds the fields of this version.
        Ok(unsafe { zero_extend(bytes) })
    }

    /// Like [`read_struct`](Self::read_struct), for each element of an array.
    ///
    /// # Safety
    /// `first` is null or points to `count` structs as this version declares them.
    pub unsafe fn read_array<T: Extensible>(
        self,
        first: *const T,
        count: usize,
        name: &str,
    ) -> Result<impl Iterator<Item = T>> {
        let size = self.get_size::<T>();
        let stride = size.next_multiple_of(align_of::<T>());
        // SAFETY: passed on to the caller.
        let bytes = unsafe { array(first.cast(), count.saturating_mul(stride), name) }?;
        // SAFETY: each chunk starts with the fields of this version.
        Ok(bytes.chunks_exact(stride).map(move |element| unsafe { zero_extend(&element[..size]) }))
    }
}

/// # Safety
/// `bytes` holds valid values of the first fields of `T`.
unsafe fn zero_extend<T: Extensible>(bytes: &[MaybeUninit<u8>]) -> T {
    let mut value = MaybeUninit::<T>::zeroed();
    // SAFETY: `bytes` is no longer than `T`, and `Extensible` makes zero valid for the remaining fields.
    unsafe {
        value.as_mut_ptr().cast::<MaybeUninit<u8>>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        value.assume_init()
    }
}

impl fmt::Display for HeaderVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.0 / 1000000, self.0 / 1000 % 1000, self.0 % 1000)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[repr(C)]
    #[derive(Debug, PartialEq)]
    struct Extended {
        first: u64,
        second: u32,
        appended_in_padding: u32,
        appended: u64,
    }

    // SAFETY: all fields are integers.
    unsafe impl Extensible for Extended {
        const OLD_SIZES: &[(HeaderVersion, usize)] = &[(HeaderVersion::V0_1, 12)];
    }

    #[test]
    fn the_version_macros_match_the_package() {
        assert_eq!(HeaderVersion(flowmat_get_version()).to_string(), env!("CARGO_PKG_VERSION"));
    }

    #[test]
    fn an_old_array_is_read_with_its_own_stride_and_without_its_padding() {
        let old_elements: [[u32; 4]; 2] = [[1, 1, 2, u32::MAX], [3, 3, 4, u32::MAX]];
        let version = HeaderVersion::new(1007).unwrap();
        // SAFETY: the array has the layout of 0.1.
        let elements = unsafe { version.read_array::<Extended>(old_elements.as_ptr().cast(), 2, "elements") };
        let expected = [(0x1_0000_0001, 2), (0x3_0000_0003, 4)].map(|(first, second)| Extended {
            first,
            second,
            appended_in_padding: 0,
            appended: 0,
        });
        assert_eq!(Vec::from_iter(elements.unwrap()), expected);
    }
}
