//! Filtering in place, where the outcome of each test cannot be predicted.

/// Moves the items that pass to the front, in order, and counts them. Unlike `Vec::retain`, it has
/// no branch to mispredict.
#[inline(always)]
pub(crate) fn keep_in_front<T: Copy>(items: &mut [T], passes: impl Fn(T) -> bool) -> usize {
    let mut kept = 0;
    for index in 0..items.len() {
        let item = items[index];
        items[kept] = item;
        kept += usize::from(passes(item));
    }
    kept
}
