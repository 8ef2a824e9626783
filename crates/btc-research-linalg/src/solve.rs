use faer::Mat;
use faer::linalg::solvers::SolveLstsq;
use ndarray::{Array1, ArrayView1, ArrayView2};

use crate::Error;
use crate::view::{as_faer, contiguous};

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
