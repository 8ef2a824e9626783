use faer::Mat;
use faer::linalg::solvers::{Solve, SolveLstsq};
use faer::sparse::{SparseColMat, Triplet};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use crate::Error;
use crate::view::{as_faer, contiguous, to_array};

/// The `x` that makes `design · x` closest to `target`, by pivoted QR.
///
/// # Errors
/// If there are fewer rows than columns, or the columns are dependent.
pub fn least_squares(
    design: ArrayView2<'_, f64>,
    target: ArrayView1<'_, f64>,
) -> Result<Array1<f64>, Error> {
    let (rows, columns) = design.dim();
    if rows != target.len() || rows < columns || columns == 0 {
        return Err(Error::Shape(format!("{rows} x {columns} fitted to {} values", target.len())));
    }
    if !design.iter().chain(target).all(|value| value.is_finite()) {
        return Err(Error::NotFinite);
    }
    let factors = as_faer(&contiguous(design)).col_piv_qr();
    let pivot = |at| factors.R()[(at, at)].abs();
    if pivot(columns - 1) > pivot(0) * f64::EPSILON * rows as f64 {
        Ok(factors
            .solve_lstsq(Mat::from_fn(rows, 1, |row, _| target[row]))
            .col(0)
            .iter()
            .copied()
            .collect())
    } else {
        Err(Error::Singular)
    }
}

/// Solves `A · X = right` by sparse LU, where `A` is square and given as
/// (row, column, value) entries, repeats being summed.
///
/// # Errors
/// If an entry is out of range, or `A` is singular.
pub fn solve_sparse(
    entries: &[(usize, usize, f64)],
    right: ArrayView2<'_, f64>,
) -> Result<Array2<f64>, Error> {
    let triplets: Vec<_> =
        entries.iter().map(|&(row, column, value)| Triplet::new(row, column, value)).collect();
    let matrix =
        SparseColMat::<usize, f64>::try_new_from_triplets(right.nrows(), right.nrows(), &triplets);
    let factors = matrix
        .map_err(|cause| Error::Shape(cause.to_string()))?
        .sp_lu()
        .map_err(|_| Error::Singular)?;
    let solution = to_array(factors.solve(as_faer(&contiguous(right))).as_ref());
    if solution.iter().all(|value| value.is_finite()) { Ok(solution) } else { Err(Error::Singular) }
}
