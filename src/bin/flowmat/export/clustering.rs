//! Selects the colours of a palette: k-means on a histogram, started from splits of the largest variance.

/// The bits of each channel that distinguish the bins of the histogram.
const BIN_BITS: u32 = 6;
const ITERATION_COUNT: usize = 3;

/// The sums of a set of samples.
#[derive(Clone, Copy, Default)]
struct Cluster {
    sample_count: u32,
    sums: [u32; 3],
}

/// Consecutive bins that become one colour.
struct Partition<'a> {
    bins: &'a mut [Cluster],
    mean: [f32; 3],
    /// For each channel, the sum of the squared distances of the samples' bins from `mean`.
    squared_errors: [f32; 3],
}

/// Returns at most `max_count` colours that are near to `samples`, of which there are 1 to 2^24.
pub fn select_colors(samples: &[[u8; 3]], max_count: usize) -> Vec<[u8; 3]> {
    let mut bins = vec![Cluster::default(); 1 << (3 * BIN_BITS)];
    for sample in samples {
        let [red, green, blue] = sample.map(|code| usize::from(code >> (u8::BITS - BIN_BITS)));
        bins[(red << BIN_BITS | green) << BIN_BITS | blue]
            .add(&Cluster { sample_count: 1, sums: sample.map(u32::from) });
    }
    bins.retain(|bin| bin.sample_count > 0);
    let mut colors = split_bins(&mut bins, max_count);
    for _ in 0..ITERATION_COUNT {
        let mut clusters = vec![Cluster::default(); colors.len()];
        for bin in &bins {
            clusters[find_nearest(&colors, bin.get_mean())].add(bin);
        }
        clusters.retain(|cluster| cluster.sample_count > 0);
        colors = clusters.iter().map(Cluster::get_mean).collect();
    }
    colors.iter().map(|color| color.map(|value| value.round() as u8)).collect()
}

/// Returns the index of the element of `colors` that is nearest to `target`.
pub fn find_nearest(colors: &[[f32; 3]], target: [f32; 3]) -> usize {
    let mut nearest_index = 0;
    let mut min_distance = f32::INFINITY;
    for (index, color) in colors.iter().enumerate() {
        let square = |channel: usize| (color[channel] - target[channel]) * (color[channel] - target[channel]);
        let distance = square(0) + square(1) + square(2);
        if distance < min_distance {
            min_distance = distance;
            nearest_index = index;
        }
    }
    nearest_index
}

/// Splits the partition of the largest error until there are `max_count`, and returns their means.
fn split_bins(bins: &mut [Cluster], max_count: usize) -> Vec<[f32; 3]> {
    let mut partitions = vec![Partition::new(bins)];
    while partitions.len() < max_count {
        let divisible = partitions.iter().enumerate().filter(|(_, partition)| partition.bins.len() > 1);
        let worst = divisible.max_by(|(_, a), (_, b)| a.get_total_error().total_cmp(&b.get_total_error()));
        let Some((index, _)) = worst else { break };
        let halves = partitions.swap_remove(index).split();
        partitions.extend(halves);
    }
    partitions.iter().map(|partition| partition.mean).collect()
}

impl Cluster {
    fn add(&mut self, other: &Self) {
        self.sample_count += other.sample_count;
        for (sum, other_sum) in self.sums.iter_mut().zip(other.sums) {
            *sum += other_sum;
        }
    }

    fn get_mean(&self) -> [f32; 3] {
        self.sums.map(|sum| sum as f32 / self.sample_count as f32)
    }
}

impl<'a> Partition<'a> {
    fn new(bins: &'a mut [Cluster]) -> Self {
        let mut total = Cluster::default();
        for bin in &*bins {
            total.add(bin);
        }
        let mean = total.get_mean();
        let mut squared_errors = [0.0; 3];
        for bin in &*bins {
            for (channel, value) in bin.get_mean().into_iter().enumerate() {
                squared_errors[channel] += bin.sample_count as f32 * (value - mean[channel]).powi(2);
            }
        }
        Self { bins, mean, squared_errors }
    }

    fn get_total_error(&self) -> f32 {
        self.squared_errors.iter().sum()
    }

    /// Splits two or more bins at the mean of the channel that has the largest error.
    fn split(self) -> [Self; 2] {
        let Self { bins, mean, squared_errors } = self;
        let channel = (0..3).max_by(|&a, &b| squared_errors[a].total_cmp(&squared_errors[b])).unwrap_or(0);
        let mut lower_count = 0;
        for index in 0..bins.len() {
            if bins[index].get_mean()[channel] < mean[channel] {
                bins.swap(index, lower_count);
                lower_count += 1;
            }
        }
        let (lower, upper) = bins.split_at_mut(lower_count.clamp(1, bins.len() - 1));
        [Self::new(lower), Self::new(upper)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_colours_are_kept_exactly() {
        let expected = [[0, 0, 0], [0, 200, 7], [255, 255, 255]];
        let mut colors = select_colors(&[&expected[..], &[expected[1]; 500]].concat(), 255);
        colors.sort_unstable();
        assert_eq!(colors, expected);
    }

    #[test]
    fn a_uniform_cube_is_divided_into_octants() {
        let codes = || (2..=255).step_by(4);
        let mut samples = vec![];
        for red in codes() {
            samples.extend(codes().flat_map(|green| [62, 194].map(|blue| [red, green, blue])));
        }
        let colors = select_colors(&samples, 8);
        assert_eq!(colors.len(), 8);
        for [red, green, blue] in colors {
            assert!([64, 192].contains(&red) && [64, 192].contains(&green) && [62, 194].contains(&blue));
        }
    }
}
