use ndarray::{Array2, ArrayView2, Axis};
use pulp::bytemuck::{cast_slice, cast_slice_mut};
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

    /// For each column of `vectors`, the least and the greatest of zero and its products with the
    /// columns of this matrix, whose rows are first multiplied by `scales`. It works in single
    /// precision, so scaled entries should be near 1 at most.
    ///
    /// # Panics
    /// If `scales` or `vectors` does not have a row for each row of the matrix.
    pub fn product_ranges(&self, scales: &[f64], vectors: ArrayView2<'_, f64>) -> Vec<(f64, f64)> {
        assert!(scales.len() == self.row_count && vectors.nrows() == self.row_count);
        let scaled = |(&row, value): (&u32, &f64)| (value * scales[row as usize]) as f32;
        let values: Vec<f32> = self.rows.iter().zip(&self.values).map(scaled).collect();
        let of_group = |vectors: ArrayView2<'_, f64>| match vectors.ncols() {
            ..=16 => Arch::new().dispatch(Ranges::<1> { matrix: self, values: &values, vectors }),
            _ => Arch::new().dispatch(Ranges::<4> { matrix: self, values: &values, vectors }),
        };
        let groups: Vec<_> = vectors.axis_chunks_iter(Axis(1), 64).collect();
        if self.entry_count().saturating_mul(groups.len()) < 16 * ENTRIES_PER_PART {
            groups.into_iter().flat_map(of_group).collect()
        } else {
            groups.into_par_iter().flat_map_iter(of_group).collect()
        }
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

/// Never split between two cache lines.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Aligned(Lanes);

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
        let vectors: Vec<Aligned> = vectors.iter().copied().map(Aligned).collect();
        let mut result = vec![Aligned([0.0; BLOCK]); vectors.len()];
        for column in columns {
            let (rows, values) = matrix.slices(column);
            let ((row_pairs, last_row), (value_pairs, last_value)) =
                (rows.as_chunks::<2>(), values.as_chunks::<2>());
            // Two sums, so that an addition need not wait for the one before.
            let (mut even, mut odd) = ([0.0; BLOCK], [0.0; BLOCK]);
            for (rows, values) in row_pairs.iter().zip(value_pairs) {
                even = add_multiple(even, values[0], vectors[rows[0] as usize].0);
                odd = add_multiple(odd, values[1], vectors[rows[1] as usize].0);
            }
            for (&row, &value) in last_row.iter().zip(last_value) {
                even = add_multiple(even, value, vectors[row as usize].0);
            }
            let dot = add_multiple(even, 1.0, odd);
            for (&row, &value) in rows.iter().zip(values) {
                result[row as usize].0 = add_multiple(result[row as usize].0, value, dot);
            }
        }
        result.into_iter().map(|Aligned(lanes)| lanes).collect()
    }
}

/// Takes as many vectors at a time as fill `REGISTERS` vector registers.
struct Ranges<'a, 'b, const REGISTERS: usize> {
    matrix: &'a SparseColumns,
    values: &'a [f32],
    vectors: ArrayView2<'b, f64>,
}

impl<const REGISTERS: usize> WithSimd for Ranges<'_, '_, REGISTERS> {
    type Output = Vec<(f64, f64)>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let (zeros, mut ranges) = ([simd.splat_f32s(0.0); REGISTERS], Vec::new());
        for vectors in self.vectors.axis_chunks_iter(Axis(1), REGISTERS * S::F32_LANES) {
            let mut tile = vec![zeros; vectors.nrows()];
            for (lanes, row) in tile.iter_mut().zip(vectors.rows()) {
                cast_slice_mut(lanes)
                    .iter_mut()
                    .zip(row)
                    .for_each(|(lane, &x): (&mut f32, _)| *lane = x as f32);
            }
            let (mut least, mut most) = (zeros, zeros);
            for span in self.matrix.starts.windows(2).map(|ends| ends[0]..ends[1]) {
                let mut dots = zeros;
                for (&row, &value) in self.matrix.rows[span.clone()].iter().zip(&self.values[span])
                {
                    let (lanes, value) = (&tile[row as usize], simd.splat_f32s(value));
                    for at in 0..REGISTERS {
                        dots[at] = simd.mul_add_e_f32s(value, lanes[at], dots[at]);
                    }
                }
                for at in 0..REGISTERS {
                    least[at] = simd.min_f32s(least[at], dots[at]);
                    most[at] = simd.max_f32s(most[at], dots[at]);
                }
            }
            let lanes = cast_slice::<_, f32>(&least).iter().zip(cast_slice::<_, f32>(&most));
            ranges.extend(
                lanes.map(|(&least, &most)| (least.into(), most.into())).take(vectors.ncols()),
            );
        }
        ranges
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
        let vectors =
            Array2::from_shape_fn((61, 70), |(row, at)| ((row * (at + 1)) % 13) as f64 - 6.0);
        let products = dense.t().dot(&vectors) * 0.5;
        let range = |own: ndarray::ArrayView1<'_, f64>| {
            (own.fold(0.0, |a, &b| b.min(a)), own.fold(0.0, |a, &b| b.max(a)))
        };
        assert_eq!(
            sparse.product_ranges(&[0.5; 61], vectors.view()),
            Vec::from_iter(products.columns().into_iter().map(range))
        );
        assert!(SparseColumns::from_entries((1, 1), [(1, 0, 1.0)].into_iter()).is_err());
    }
}
