//! GIF's LZW compression of 8-bit indices.
//!
//! The gif crate's encoder searches a list for each pixel, and takes several times as long as this table.

const INDEX_BITS: u32 = 8;
const CLEAR_CODE: u32 = 1 << INDEX_BITS;
const END_CODE: u32 = CLEAR_CODE + 1;
const FIRST_STRING_CODE: u32 = CLEAR_CODE + 2;
const MAX_CODE_BITS: u32 = 12;
const CODE_COUNT: u32 = 1 << MAX_CODE_BITS;
/// The hash table has eight slots for each code, so that a probe rarely collides.
const SLOT_BITS: u32 = MAX_CODE_BITS + 3;
const SLOT_COUNT: usize = 1 << SLOT_BITS;

/// Returns the minimum code size and then the codes, as [`gif::Encoder::write_lzw_pre_encoded_frame`] takes them.
pub fn compress_indices(indices: &[u8]) -> Vec<u8> {
    let mut writer = CodeWriter::new(indices.len());
    // A slot is 0, or a string's key above its code. A key is the code of the prefix above the last index.
    let mut slots = vec![0_u32; SLOT_COUNT];
    let mut next_code = FIRST_STRING_CODE;
    let mut monitor = RatioMonitor::default();
    writer.write_code(CLEAR_CODE, next_code);
    if let Some((&first_index, remainder)) = indices.split_first() {
        let mut prefix_code = u32::from(first_index);
        for (offset, &index) in remainder.iter().enumerate() {
            let key = prefix_code << INDEX_BITS | u32::from(index);
            let slot_index = find_slot(&slots, key);
            if slots[slot_index] != 0 {
                prefix_code = slots[slot_index] % CODE_COUNT;
                continue;
            }
            writer.write_code(prefix_code, next_code);
            prefix_code = index.into();
            if next_code < CODE_COUNT {
                slots[slot_index] = key << MAX_CODE_BITS | next_code;
                next_code += 1;
            } else if monitor.is_table_outdated(offset) {
                writer.write_code(CLEAR_CODE, next_code);
                slots.fill(0);
                next_code = FIRST_STRING_CODE;
            }
        }
        writer.write_code(prefix_code, next_code);
        // The decoder assigns a code after this one too.
        next_code = CODE_COUNT.min(next_code + 1);
    }
    writer.write_code(END_CODE, next_code);
    writer.finish()
}

/// Returns the index of the slot that holds `key`, or else of the empty one where it belongs.
fn find_slot(slots: &[u32], key: u32) -> usize {
    const GOLDEN_RATIO_MULTIPLIER: u32 = 0x9e37_79b1;
    let mut slot_index = (key.wrapping_mul(GOLDEN_RATIO_MULTIPLIER) >> (u32::BITS - SLOT_BITS)) as usize;
    while slots[slot_index] != 0 && slots[slot_index] >> MAX_CODE_BITS != key {
        slot_index = (slot_index + 1) % SLOT_COUNT;
    }
    slot_index
}

/// Decides how long a full table stays in use: while it takes fewer bits an index than filling it did.
#[derive(Default)]
struct RatioMonitor {
    /// The offset in the indices at which the table was cleared.
    clear_offset: usize,
    /// The number of indices that filled the table.
    fill_length: usize,
    window_offset: usize,
    /// The number of codes since the table became full.
    code_count: usize,
}

impl RatioMonitor {
    const WINDOW_CODE_COUNT: usize = 256;
    /// The size of the codes that fill the table.
    const FILL_BITS: usize = 256 * 9 + 512 * 10 + 1024 * 11 + 2048 * 12;

    /// Takes the `offset` at which each code of a full table ends. If it returns true, the table must be cleared.
    fn is_table_outdated(&mut self, offset: usize) -> bool {
        self.code_count += 1;
        if self.code_count == 1 {
            self.fill_length = offset - self.clear_offset;
            self.window_offset = offset;
        }
        if !self.code_count.is_multiple_of(Self::WINDOW_CODE_COUNT) {
            return false;
        }
        let window_length = offset - std::mem::replace(&mut self.window_offset, offset);
        let window_bits = Self::WINDOW_CODE_COUNT * MAX_CODE_BITS as usize;
        let is_outdated = window_bits * self.fill_length > Self::FILL_BITS * window_length;
        if is_outdated {
            *self = Self { clear_offset: offset, ..Self::default() };
        }
        is_outdated
    }
}

/// Packs codes, least significant bit first.
struct CodeWriter {
    bytes: Vec<u8>,
    pending_bits: u64,
    pending_bit_count: u32,
}

impl CodeWriter {
    fn new(capacity: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(capacity),
            pending_bits: INDEX_BITS.into(),
            pending_bit_count: u8::BITS,
        }
    }

    /// Writes `code` with as many bits as the largest code before `next_code` has.
    fn write_code(&mut self, code: u32, next_code: u32) {
        self.pending_bits |= u64::from(code) << self.pending_bit_count;
        self.pending_bit_count += (next_code - 1).ilog2() + 1;
        if self.pending_bit_count >= u32::BITS {
            self.bytes.extend_from_slice(&(self.pending_bits as u32).to_le_bytes());
            self.pending_bits >>= u32::BITS;
            self.pending_bit_count -= u32::BITS;
        }
    }

    fn finish(mut self) -> Vec<u8> {
        self.bytes
            .extend(&self.pending_bits.to_le_bytes()[..self.pending_bit_count.div_ceil(u8::BITS) as usize]);
        self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_round_trip(indices: &[u8]) {
        let width = indices.len() as u16;
        let mut encoder = gif::Encoder::new(vec![], width, 1, &[0; 768]).unwrap();
        let buffer = compress_indices(indices).into();
        encoder
            .write_lzw_pre_encoded_frame(&gif::Frame { width, height: 1, buffer, ..Default::default() })
            .unwrap();
        let file = encoder.into_inner().unwrap();
        let mut options = gif::DecodeOptions::new();
        options.check_lzw_end_code(true);
        let frame = options.read_info(&file[..]).unwrap().into_iter().next().unwrap().unwrap();
        assert!(frame.buffer == indices, "{width} indices");
    }

    #[test]
    fn streams_that_end_at_each_change_of_code_size_decode() {
        let mut random = fastrand::Rng::with_seed(1);
        let noise = Vec::from_iter((0..4400).map(|_| random.u8(..)));
        for length in [1..4, 250..265, 760..785, 1800..1840, 3900..4000].into_iter().flatten() {
            assert_round_trip(&noise[..length]);
        }
    }

    #[test]
    fn full_tables_are_kept_and_cleared() {
        let mut random = fastrand::Rng::with_seed(2);
        for limits in [[0, 0], [3, 3], [255, 255], [7, 255], [255, 1]] {
            let indices = (0..60_000).map(|offset| random.u8(..=limits[offset / 15_000 % 2]));
            assert_round_trip(&Vec::from_iter(indices));
        }
    }
}
