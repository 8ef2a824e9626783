use ndarray::{Array2, ArrayView2};
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use crate::{Error, gram};

/// Vectors that are multiplied together: one row of them fills a vector register.
pub const BLOCK: usize = 4;

/// One row of [`BLOCK`] vectors.
pub type Lanes = [f64; BLOCK];

/// Entries that make a share of the work worth a thread.
const ENTRIES_PER_PART: usize = 1 << 20;

/// A sparse matrix, stored column by column with rows in increasing order.
#[derive(Clone, Debug, PartialEq)]
pub struct SparseColumns {
    row_count: usize,
    starts: Vec<usize>,
    rows: Vec<u32>,
    values: Vec<f64>,
}

impl SparseColumns {
    /// Builds it from (row, column, value) entries in any order, summing repeats. `entries` is
    /// walked twice.
    ///
    /// # Errors
    /// [`Error::Shape`] if an entry is out of range.
    pub fn from_entries(
        (row_count, column_count): (usize, usize),
        entries: impl Iterator<Item = (u32, u32, f64)> + Clone,
    ) -> Result<Self, Error> {
        let mut ends = vec![0; column_count + 1];
        for (row, column, _) in entries.clone() {
            if row as usize >= row_count || column as usize >= column_count {
                return Err(Error::Shape(format!("({row}, {column}) is outside the matrix")));
            }
            ends[column as usize + 1] += 1;
        }
        (0..column_count).for_each(|column| ends[column + 1] += ends[column]);
        let (mut rows, mut values) = (vec![0; ends[column_count]], vec![0.0; ends[column_count]]);
        for (row, column, value) in entries {
            let at = &mut ends[column as usize];
            (rows[*at], values[*at]) = (row, value);
            *at += 1;
        }
        let (mut starts, mut start, mut kept) = (vec![0], 0, 0);
        for &end in &ends[..column_count] {
            if !rows[start..end].is_sorted() {
                let mut column: Vec<_> = (start..end).map(|at| (rows[at], values[at])).collect();
                column.sort_by_key(|&(row, _)| row);
                (start..).zip(column).for_each(|(at, entry)| (rows[at], values[at]) = entry);
            }
            let first = kept;
            for at in start..end {
                if kept > first && rows[kept - 1] == rows[at] {
                    values[kept - 1] += values[at];
                } else {
                    (rows[kept], values[kept]) = (rows[at], values[at]);
                    kept += 1;
                }
            }
            starts.push(kept);
            start = end;
        }
        rows.truncate(kept);
        values.truncate(kept);
        rows.shrink_to_fit();
        values.shrink_to_fit();
        Ok(Self { row_count, starts, rows, values })
    }

    /// The number of rows and columns.
    pub fn dim(&self) -> (usize, usize) {
        (self.row_count, self.starts.len() - 1)
    }

    /// The number of stored entries.
    pub fn entry_count(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    fn slices(&self, column: usize) -> (&[u32], &[f64]) {
        let span = self.starts[column]..self.starts[column + 1];
        (&self.rows[span.clone()], &self.values[span])
    }

    /// The row and value of each entry of a column.
    ///
    /// # Panics
    /// If there is no such column.
    #[inline]
    pub fn column(&self, column: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone {
        let (rows, values) = self.slices(column);
        rows.iter().zip(values).map(|(&row, &value)| (row as usize, value))
    }

    /// Every (row, column, value), column by column.
    pub fn entries(&self) -> impl Iterator<Item = (u32, u32, f64)> + Clone {
        let of = |column| {
            self.column(column).map(move |(row, value)| (row as u32, column as u32, value))
        };
        (0..self.dim().1).flat_map(of)
    }

    /// Sums `work` over runs of columns. The runs depend on the matrix alone and are added in
    /// order, so the number of threads does not change the result.
    fn sum_over_parts<T: Send>(
        &self,
        most_parts: usize,
        work: impl Fn(std::ops::Range<usize>) -> T + Sync,
        add: impl Fn(T, T) -> T,
    ) -> T {
        let parts = (self.entry_count() / ENTRIES_PER_PART + 1).next_power_of_two().min(most_parts);
        let column_count = self.dim().1;
        if parts < 2 {
            return work(0..column_count);
        }
        let bound = |part| match part == parts {
            true => column_count,
            false => {
                self.starts.partition_point(|&start| start < self.entry_count() / parts * part)
            }
        };
        let sums: Vec<T> =
            (0..parts).into_par_iter().map(|part| work(bound(part)..bound(part + 1))).collect();
        sums.into_iter().reduce(add).expect("there are parts")
    }

    /// `A · Aᵀ · vectors`, in one pass over the entries.
    ///
    /// # Panics
    /// If `vectors` does not have a row for each row of the matrix.
    pub fn gram_times(&self, vectors: &[Lanes]) -> Vec<Lanes> {
        assert_eq!(vectors.len(), self.row_count);
        let add = |mut sum: Vec<Lanes>, part: Vec<Lanes>| {
            sum.as_flattened_mut().iter_mut().zip(part.as_flattened()).for_each(|(a, b)| *a += b);
            sum
        };
        self.sum_over_parts(
            16,
            |columns| Arch::new().dispatch(GramTimes { matrix: self, columns, vectors }),
            add,
        )
    }

    /// `A · Aᵀ`. Columns with many entries go through the dense product, and the rest pair by pair.
    pub fn gram(&self) -> Array2<f64> {
        const PANEL: usize = 256;
        let size = self.row_count;
        let is_dense = |column: &usize| 9 * self.column(*column).len() > size;
        let work = |columns: std::ops::Range<usize>| {
            let mut lower = vec![0.0; size * size];
            for column in columns.clone().filter(|column| !is_dense(column)) {
                let (rows, values) = self.slices(column);
                for (last, (&row, &value)) in rows.iter().zip(values).enumerate() {
                    let sums = &mut lower[row as usize * size..][..size];
                    for (&other, &factor) in rows[..=last].iter().zip(values) {
                        sums[other as usize] += value * factor;
                    }
                }
            }
            Array2::from_shape_vec((size, size), lower).expect("it is square")
        };
        let most_parts = ((64 << 20) / (8 * size * size).max(1)).min(8);
        let mut sum = self.sum_over_parts(most_parts, work, |sum, part| sum + part);
        for (row, column) in (0..size).flat_map(|row| (0..row).map(move |column| (row, column))) {
            sum[[column, row]] = sum[[row, column]];
        }
        let dense: Vec<usize> = (0..self.dim().1).filter(is_dense).collect();
        let mut panel = Vec::new();
        for columns in dense.chunks(PANEL.max(2 * size)) {
            panel.clear();
            panel.resize(size * columns.len(), 0.0);
            for (&column, cells) in columns.iter().zip(panel.chunks_mut(size)) {
                self.column(column).for_each(|(row, value)| cells[row] = value);
            }
            let panel = ArrayView2::from_shape((columns.len(), size), &panel).expect("it is full");
            sum += &gram(panel.t());
        }
        sum
    }
}

struct GramTimes<'a> {
    matrix: &'a SparseColumns,
    columns: std::ops::Range<usize>,
    vectors: &'a [Lanes],
}

#[inline(always)]
fn add_multiple(sum: Lanes, factor: f64, lanes: Lanes) -> Lanes {
    std::array::from_fn(|lane| sum[lane] + factor * lanes[lane])
}

impl WithSimd for GramTimes<'_> {
    type Output = Vec<Lanes>;

    /// Plain loops, which the compiler vectorises for the processor that `pulp` finds.
    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Vec<Lanes> {
        let Self { matrix, columns, vectors } = self;
        let mut result = vec![[0.0; BLOCK]; vectors.len()];
        for column in columns {
            let (rows, values) = matrix.slices(column);
            let ((row_pairs, last_row), (value_pairs, last_value)) =
                (rows.as_chunks::<2>(), values.as_chunks::<2>());
            // Two sums, so that an addition need not wait for the one before.
            let (mut even, mut odd) = ([0.0; BLOCK], [0.0; BLOCK]);
            for (rows, values) in row_pairs.iter().zip(value_pairs) {
                even = add_multiple(even, values[0], vectors[rows[0] as usize]);
                odd = add_multiple(odd, values[1], vectors[rows[1] as usize]);
            }
            for (&row, &value) in last_row.iter().zip(last_value) {
                even = add_multiple(even, value, vectors[row as usize]);
            }
            let dot = add_multiple(even, 1.0, odd);
            for (&row, &value) in rows.iter().zip(values) {
                result[row as usize] = add_multiple(result[row as usize], value, dot);
            }
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_equal_those_of_the_dense_matrix() {
        // Columns run from empty to full, with repeats and in no order.
        let entries = (0..3000_u32)
            .map(|n| (n * 37 % 61, (n * n % 997).isqrt() * (n % 7), f64::from(n % 11)));
        let mut dense = Array2::<f64>::zeros((61, 200));
        entries
            .clone()
            .for_each(|(row, column, value)| dense[[row as usize, column as usize]] += value);
        let sparse = SparseColumns::from_entries(dense.dim(), entries).unwrap();
        let expected = dense.dot(&dense.t());
        assert_eq!(sparse.gram(), expected);

        let vectors: Vec<Lanes> =
            (0..61).map(|row| [1.0, f64::from(row), -2.0, f64::from(row % 3)]).collect();
        assert_eq!(Array2::from(sparse.gram_times(&vectors)), expected.dot(&Array2::from(vectors)));
        assert!(SparseColumns::from_entries((1, 1), [(1, 0, 1.0)].into_iter()).is_err());
    }
}
