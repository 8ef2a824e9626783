/// Why a kernel gave no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The sizes do not suit the operation.
    #[error("the matrix sizes do not fit: {0}")]
    Shape(String),

    /// The input holds NaN or an infinity.
    #[error("the matrix holds a value that is not finite")]
    NotFinite,

    /// The system has no single solution.
    #[error("the matrix is singular")]
    Singular,

    /// The back end gave up.
    #[error("the solver failed: {0}")]
    Solver(String),
}
