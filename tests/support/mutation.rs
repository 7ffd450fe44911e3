//! Random edits of a valid file, for fuzzing its reader.

use std::ops::Range;

use proptest::prelude::*;
use proptest::sample::{Index, select};

const NUMBERS: &str = "0 1 2 3 4 5 7 -1 -9 0.5 1e-6 1e-30 999999 -999999 1e9 1e30 1e39 nan inf 255 256 5121 5125 \
                       16384 65535 40000000 2147483648 4294967295 18446744073709551615";
const TOKENS: &str = "[] {} [ { ] } \" ' \\ , / # = : - null true &a *a é \r \n \0";
const WORDS: [u32; 14] =
    [0, 1, 2, 3, 16, 32, 255, 16_384, 0xffff, 0x1_0000, 40_000_000, 0x7f7f_ffff, 0x8000_0000, u32::MAX];

/// An edit at some offset. None leaves the file empty.
#[derive(Debug, Clone)]
pub enum Mutation {
    SetByte(u8),
    /// Overwrites so many bytes, from an even offset, with a little-endian number.
    SetWord(usize, u32),
    /// With the number of bytes to replace.
    ReplaceBytes(usize, &'static str),
    DuplicateBytes(usize),
    Truncate,
    ReplaceNextNumber(&'static str),
    /// Leaves so many copies of the line.
    RepeatLine(usize),
}

/// Generates a few edits, of the kinds that get furthest into a reader of `valid`.
pub fn generate_mutations(valid: &[u8]) -> impl Strategy<Value = Vec<(Index, Mutation)>> + use<> {
    let [text_weight, binary_weight] = if str::from_utf8(valid).is_ok() { [6, 1] } else { [1, 10] };
    let generate_token = |tokens: &'static str| select(Vec::from_iter(tokens.split(' ')));
    let mutation = prop_oneof![
        binary_weight => any::<u8>().prop_map(Mutation::SetByte),
        binary_weight => (select(vec![2, 4]), select(WORDS.to_vec())).prop_map(|(size, word)| Mutation::SetWord(size, word)),
        2 => (1..30_usize, generate_token(TOKENS)).prop_map(|(length, token)| Mutation::ReplaceBytes(length, token)),
        1 => (1..30_usize).prop_map(Mutation::DuplicateBytes),
        1 => Just(Mutation::Truncate),
        3 * text_weight => generate_token(NUMBERS).prop_map(Mutation::ReplaceNextNumber),
        text_weight => select(vec![0, 0, 0, 2, 70]).prop_map(Mutation::RepeatLine),
    ];
    proptest::collection::vec((any::<Index>(), mutation), 1..4)
}

pub fn apply_mutations(valid: &[u8], mutations: &[(Index, Mutation)]) -> Vec<u8> {
    let mut bytes = valid.to_vec();
    for (offset, mutation) in mutations {
        let (range, replacement) = mutation.select_edit(offset.index(bytes.len()), &bytes);
        bytes.splice(range, replacement);
        if bytes.is_empty() {
            bytes.push(b'\n');
        }
    }
    bytes
}

impl Mutation {
    /// Returns a range of `bytes`, and what replaces it.
    fn select_edit(&self, offset: usize, bytes: &[u8]) -> (Range<usize>, Vec<u8>) {
        let get_range = |start: usize, length: usize| start..bytes.len().min(start + length);
        let find_from = |start: usize, predicate: fn(&u8) -> bool| {
            bytes[start..].iter().position(predicate).map_or(bytes.len(), |distance| start + distance)
        };
        match *self {
            Self::SetByte(value) => (get_range(offset, 1), vec![value]),
            Self::SetWord(size, word) => (get_range(offset & !1, size), word.to_le_bytes()[..size].into()),
            Self::ReplaceBytes(length, token) => (get_range(offset, length), token.into()),
            Self::DuplicateBytes(length) => (offset..offset, bytes[get_range(offset, length)].into()),
            Self::Truncate => (offset + 1..bytes.len(), vec![]),
            Self::ReplaceNextNumber(token) => {
                let is_numeric = |byte: &u8| byte.is_ascii_digit() || b"-.".contains(byte);
                let digit_offset = find_from(offset, u8::is_ascii_digit);
                let start = digit_offset
                    - bytes[..digit_offset].iter().rev().take_while(|byte| is_numeric(byte)).count();
                let length = bytes[start..].iter().take_while(|byte| is_numeric(byte)).count();
                (get_range(start, length), token.into())
            }
            Self::RepeatLine(count) => {
                let start = bytes[..offset].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
                let line = get_range(start, find_from(offset, |&byte| byte == b'\n') + 1 - start);
                (line.clone(), bytes[line].repeat(count))
            }
        }
    }
}
