use faer::linalg::solvers::DenseSolveCore;
use ndarray::{Array2, ArrayView2};

use crate::Error;
use crate::view::{as_faer, contiguous, to_array};

/// The inverse of a symmetric positive definite matrix, by Cholesky's method.
///
/// # Errors
/// If the matrix is not square, or not positive definite.
pub fn positive_definite_inverse(matrix: ArrayView2<'_, f64>) -> Result<Array2<f64>, Error> {
    if !matrix.is_square() {
        return Err(Error::Shape(format!("{:?} is not square", matrix.dim())));
    }
    let factors =
        as_faer(&contiguous(matrix)).llt(faer::Side::Lower).map_err(|_| Error::Singular)?;
    Ok(to_array(factors.inverse().as_ref()))
}
