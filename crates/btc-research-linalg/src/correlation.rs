use ndarray::{Array2, Axis};

use crate::product::gram_of;
use crate::view::{as_faer, contiguous};

/// The Pearson correlation between every two columns of `samples`, to about 1e-6.
///
/// An entry that is not finite is missing, and counts as its column's mean. A
/// constant column correlates 0 with everything, itself included. The matrix is
/// consumed, so that no copy of it is needed.
pub fn correlation(mut samples: Array2<f32>) -> Array2<f32> {
    let columns = samples.ncols();
    let (mut sums, mut counts) = (vec![0.0_f64; columns], vec![0_u32; columns]);
    if !samples.is_standard_layout() {
        samples = samples.as_standard_layout().into_owned();
    }
    let values = samples.as_slice_mut().expect("it is in standard layout");
    for row in values.chunks_exact(columns.max(1)) {
        for ((&value, sum), count) in row.iter().zip(&mut sums).zip(&mut counts) {
            *sum += f64::from(if value.is_finite() { value } else { 0.0 });
            *count += u32::from(value.is_finite());
        }
    }
    let means: Vec<f32> =
        sums.iter().zip(counts).map(|(sum, count)| (sum / f64::from(count)) as f32).collect();
    for row in values.chunks_exact_mut(columns.max(1)) {
        for (value, mean) in row.iter_mut().zip(&means) {
            *value = if value.is_finite() { *value - mean } else { 0.0 };
        }
    }
    let mut result = gram_of(as_faer(&contiguous(samples.t())));
    let scales =
        result.diag().mapv(|square| if square > 0.0 { square.sqrt().recip() } else { 0.0 });
    for (mut row, own) in result.axis_iter_mut(Axis(0)).zip(&scales) {
        row.zip_mut_with(&scales, |value, other| {
            *value = (*value * (own * other)).clamp(-1.0, 1.0)
        });
    }
    result
}
