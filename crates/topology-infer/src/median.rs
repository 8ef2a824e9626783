use std::cmp::Ordering;

/// The middle value in `order`, the upper of two; zero if there is none.
pub(crate) fn median<T: Copy + Default>(
    values: impl Iterator<Item = T>,
    order: impl FnMut(&T, &T) -> Ordering,
) -> T {
    let mut values: Vec<_> = values.collect();
    let middle = values.len() / 2;
    if values.is_empty() { T::default() } else { *values.select_nth_unstable_by(middle, order).1 }
}
