//! What the device reports at the end of each recording.

use glam::Vec2;

use super::layout::{COURANT_NUMBER, ControlHeader, DRY_DEPTH, STEPS_PER_BATCH, SplitTime, VEC4_SIZE};

/// The least interval between two recorded samples of a probe, in seconds. It is also the longest time
/// step of a simulation with probes, so samples are less than twice as far apart.
pub(super) const PROBE_INTERVAL: f64 = 0.05;

/// The state of a simulation after a completed frame. Volumes are in cubic metres.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Progress {
    /// The simulated time in seconds.
    pub time: f64,
    /// The stable time step at that time.
    pub time_step: f64,
    /// The steps taken so far.
    pub step_count: u64,
    /// The water on the terrain.
    pub volume: f64,
    /// The water that has entered so far.
    pub inflow_volume: f64,
    /// The water that has left so far.
    pub outflow_volume: f64,
}

/// The water at one probe at one time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ProbeSample {
    /// In seconds.
    pub time: f64,
    /// The index of the probe in the settings.
    pub probe_index: usize,
    /// In metres.
    pub depth: f32,
    /// Along X and Z, in metres a second.
    pub velocity: Vec2,
}

/// The layout of the `measurements` buffer, in `vec4` elements: the totals of each forced cell, the
/// depth sum of each row, and for each step its time and a sample of each probe.
#[derive(Debug, Clone, Copy)]
pub(super) struct MeasurementLayout {
    pub forced_cell_count: u32,
    pub row_count: u32,
    pub probe_count: u32,
}

impl MeasurementLayout {
    pub fn get_probe_offset(self, step_index: u32) -> u32 {
        let stride = if self.probe_count == 0 { 0 } else { 1 + self.probe_count };
        self.forced_cell_count + self.row_count + step_index * stride
    }

    /// The element count after `batch_count` batches.
    pub fn get_length(self, batch_count: u32) -> u32 {
        self.get_probe_offset(batch_count * STEPS_PER_BATCH)
    }

    /// The byte size of a report: the control header, then the measurements.
    pub fn get_report_size(self, batch_count: u32) -> u64 {
        size_of::<ControlHeader>() as u64 + VEC4_SIZE * u64::from(self.get_length(batch_count))
    }

    /// Decodes a report, and appends its probe samples to `probe_samples`.
    pub fn decode_report(
        self,
        bytes: &[u8],
        cell_area: f64,
        min_rate: f32,
        probe_samples: &mut Vec<ProbeSample>,
    ) -> Progress {
        let (header_bytes, measurement_bytes) = bytes.split_at(size_of::<ControlHeader>());
        let header: ControlHeader = bytemuck::pod_read_unaligned(header_bytes);
        let measurements: &[[f32; 4]] = bytemuck::cast_slice(measurement_bytes);
        let (totals, rest) = measurements.split_at(self.forced_cell_count as usize);
        let (row_sums, probe_records) = rest.split_at(self.row_count as usize);

        for record in probe_records.chunks_exact(1 + self.probe_count as usize) {
            let time = SplitTime([record[0][0], record[0][1]]).to_seconds();
            // The factor keeps rounding from dropping every other step of exactly one interval.
            if probe_samples.last().is_some_and(|sample| time < sample.time + 0.99 * PROBE_INTERVAL) {
                continue;
            }
            for (probe_index, &[depth, discharge_x, discharge_z, _]) in record[1..].iter().enumerate() {
                let velocity = Vec2::new(discharge_x, discharge_z) / depth.max(DRY_DEPTH);
                probe_samples.push(ProbeSample { time, probe_index, depth, velocity });
            }
        }

        let sum_volume = |elements: &[[f32; 4]], component: usize| {
            cell_area * elements.iter().map(|element| f64::from(element[component])).sum::<f64>()
        };
        let clock = header.clocks[0];
        Progress {
            time: clock.time.to_seconds(),
            time_step: f64::from(COURANT_NUMBER / f32::from_bits(clock.rate_bits).max(min_rate)),
            step_count: header.step_count.into(),
            volume: sum_volume(row_sums, 0),
            inflow_volume: sum_volume(totals, 0) - sum_volume(totals, 2),
            outflow_volume: sum_volume(totals, 1) - sum_volume(totals, 3),
        }
    }
}
