use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par};
use ndarray::{Array2, ArrayView2, LinalgScalar};
use rayon::prelude::*;

use crate::Error;
use crate::view::{as_faer, contiguous};

/// Below this many multiplications, threads cost more than they save.
const SERIAL_WORK: usize = 20_000_000;

/// Fills a row-major matrix in bands of rows; `fill` gets a band's first row and the band.
fn by_bands<T: LinalgScalar + Send>(
    (rows, columns): (usize, usize),
    depth: usize,
    fill: impl Fn(usize, MatMut<'_, T>) + Sync,
) -> Array2<T> {
    let mut result = Array2::zeros((rows, columns));
    let values = result.as_slice_mut().expect("a new array is contiguous");
    if values.len().saturating_mul(depth) < SERIAL_WORK {
        fill(0, MatMut::from_row_major_slice_mut(values, rows, columns));
        return result;
    }
    // Each band repacks the other operand, so bands are tall.
    let band = (rows / 8).clamp(192, 1152).next_multiple_of(192);
    // The last bands of a triangle are the longest; start them first.
    values.chunks_mut(band * columns).enumerate().rev().par_bridge().for_each(|(index, values)| {
        let height = values.len() / columns;
        fill(index * band, MatMut::from_row_major_slice_mut(values, height, columns));
    });
    result
}

/// The product `left · right`.
///
/// # Errors
/// [`Error::Shape`] if the inner sizes differ.
pub fn product(
    left: ArrayView2<'_, f64>,
    right: ArrayView2<'_, f64>,
) -> Result<Array2<f64>, Error> {
    if left.ncols() != right.nrows() {
        return Err(Error::Shape(format!("{:?} times {:?}", left.dim(), right.dim())));
    }
    let (left, right) = (contiguous(left), contiguous(right));
    let (left, right) = (as_faer(&left), as_faer(&right));
    Ok(by_bands((left.nrows(), right.ncols()), left.ncols(), |first, band| {
        let rows = left.subrows(first, band.nrows());
        matmul(band, Accum::Replace, rows, right, 1.0, Par::Seq);
    }))
}

/// The dot product of every two rows: `rows · rowsᵀ`.
pub fn gram(rows: ArrayView2<'_, f64>) -> Array2<f64> {
    gram_of(as_faer(&contiguous(rows)))
}

pub(crate) fn gram_of<T: ComplexField + LinalgScalar>(rows: MatRef<'_, T>) -> Array2<T> {
    let size = rows.nrows();
    let one = <T as ComplexField>::one_impl();
    let mut result = by_bands((size, size), rows.ncols(), |first, band| {
        let own = rows.subrows(first, band.nrows());
        let (before, rest) = band.split_at_col_mut(first);
        matmul(before, Accum::Replace, own, rows.subrows(0, first).transpose(), one, Par::Seq);
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        let diagonal = rest.subcols_mut(0, own.nrows());
        triangular::matmul(
            diagonal,
            lower,
            Accum::Replace,
            own,
            full,
            own.transpose(),
            full,
            one,
            Par::Seq,
        );
    });
    mirror_lower(result.as_slice_mut().expect("a new array is contiguous"), size);
    result
}

fn mirror_lower<T: Copy>(values: &mut [T], size: usize) {
    const TILE: usize = 32;
    for top in (0..size).step_by(TILE) {
        for left in (top..size).step_by(TILE) {
            for row in top..size.min(top + TILE) {
                for column in left.max(row + 1)..size.min(left + TILE) {
                    values[row * size + column] = values[column * size + row];
                }
            }
        }
    }
}
