use faer::MatRef;
use ndarray::{Array2, Axis};

use crate::product::{add_gram, mirror_lower};
use crate::vectorised;

/// Samples that are centred and multiplied at a time; the product is fastest near this depth.
const CHUNK: usize = 768;

/// Single-precision sums stay exact enough over this many samples.
const SUMMED: usize = 32;

/// The Pearson correlation between every two of `variables`, to about 1e-6.
///
/// `fill(i, values)` writes sample `i` of each variable, and is called twice for
/// each, so that the samples are never held whole. NaN is missing, and counts as
/// the variable's mean. A constant correlates 0 with everything, itself included.
pub fn correlation(
    samples: usize,
    variables: usize,
    fill: &dyn Fn(usize, &mut [f32]),
) -> Array2<f32> {
    let mut result = Array2::zeros((variables, variables));
    if variables == 0 || samples == 0 {
        return result;
    }
    let means = means(samples, variables, fill);
    let values = result.as_slice_mut().expect("a new array is contiguous");
    let mut chunk = vec![0.0; CHUNK.min(samples) * variables];
    for first in (0..samples).step_by(CHUNK) {
        let depth = CHUNK.min(samples - first);
        for (sample, row) in (first..).zip(chunk.chunks_exact_mut(variables).take(depth)) {
            fill(sample, row);
            vectorised(
                #[inline(always)]
                || centre(row, &means),
            );
        }
        add_gram(
            values,
            MatRef::from_column_major_slice(&chunk[..depth * variables], variables, depth),
        );
    }
    let scales = result
        .diag()
        .mapv(|square| if square > 0.0 { square.sqrt().recip() } else { 0.0 })
        .to_vec();
    for (index, mut row) in result.axis_iter_mut(Axis(0)).enumerate() {
        let lower = &mut row.as_slice_mut().expect("rows are contiguous")[..=index];
        lower
            .iter_mut()
            .zip(&scales)
            .for_each(|(value, other)| *value = (*value * scales[index] * other).clamp(-1.0, 1.0));
    }
    mirror_lower(result.as_slice_mut().expect("a new array is contiguous"), variables);
    result
}

#[inline(always)]
fn centre(row: &mut [f32], means: &[f32]) {
    for (value, mean) in row.iter_mut().zip(means) {
        let centred = *value - mean;
        *value = if centred.is_nan() { 0.0 } else { centred };
    }
}

#[inline(always)]
fn tally(row: &[f32], firsts: &mut [f32], sums: &mut [f32], counts: &mut [u32]) {
    for (((&value, first), sum), count) in row.iter().zip(firsts).zip(sums).zip(counts) {
        *first = if first.is_nan() { value } else { *first };
        let difference = value - *first;
        *sum += if difference.is_nan() { 0.0 } else { difference };
        *count += u32::from(!value.is_nan());
    }
}

fn means(samples: usize, variables: usize, fill: &dyn Fn(usize, &mut [f32])) -> Vec<f32> {
    // Sums are of differences from a variable's first value, so that a constant's mean is exact.
    let (mut row, mut firsts) = (vec![0.0; variables], vec![f32::NAN; variables]);
    let (mut totals, mut counts) = (vec![0.0_f64; variables], vec![0_u32; variables]);
    for first in (0..samples).step_by(SUMMED) {
        let mut sums = vec![0.0_f32; variables];
        for sample in first..samples.min(first + SUMMED) {
            fill(sample, &mut row);
            vectorised(
                #[inline(always)]
                || tally(&row, &mut firsts, &mut sums, &mut counts),
            );
        }
        totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += f64::from(sum));
    }
    (0..variables).map(|at| firsts[at] + (totals[at] / f64::from(counts[at])) as f32).collect()
}
