//! Lists that nearly always have one entry, which then costs one load and four bytes.

use super::{Flat, Jagged, JaggedBuilder};

/// Marks the number of a list in `others`, as against a single value.
const OTHER: u32 = 1 << 31;

pub(crate) struct MostlySingle {
    entries: Flat<u32>,
    /// The empty list first, then each that has several values.
    others: Jagged<u32>,
}

crate::arrays::saved_fields!(MostlySingle { entries, others });

impl MostlySingle {
    pub fn new(lists: &Jagged<u32>) -> Self {
        let (mut others, mut count) = (JaggedBuilder::new(), 0);
        others.push(&[]);
        let entries = (0..lists.len() as u32).map(|index| match lists.get(index) {
            [] => OTHER,
            &[only] => only,
            several => {
                others.push(several);
                count += 1;
                OTHER | count
            }
        });
        Self { entries: entries.collect(), others: others.finish() }
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> &[u32] {
        match &self.entries[index as usize] {
            entry if entry & OTHER != 0 => self.others.get(entry & !OTHER),
            only => std::slice::from_ref(only),
        }
    }

    pub fn size_bytes(&self) -> usize {
        self.entries.size_bytes() + self.others.size_bytes()
    }
}
