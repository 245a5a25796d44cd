//! Run files and relevance labels, which trec_eval and its relatives score.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

/// Writes one query's hits, best first, as lines of `query_id Q0 record_id rank score memlane`.
///
/// Ranks start at 1, and a score parses back to the same `f64`. In ids, white space, control
/// characters and `%` are percent-encoded as in a URL; an empty id is written as a lone `%`.
pub fn write_run<'a>(
    out: &mut impl Write,
    query_id: &str,
    hits: impl IntoIterator<Item = (&'a str, f64)>,
) -> io::Result<()> {
    for (rank, (record_id, score)) in (1_usize..).zip(hits) {
        // Unlike `{}`, `{:?}` writes a tiny score with an exponent and not with hundreds of zeros.
        writeln!(out, "{} Q0 {} {rank} {score:?} memlane", Column(query_id), Column(record_id))?;
    }
    Ok(())
}

/// Writes one query's relevant records and their grades, as lines of `query_id 0 record_id grade`.
pub fn write_qrels<'a>(
    out: &mut impl Write,
    query_id: &str,
    relevant: impl IntoIterator<Item = (&'a str, u32)>,
) -> io::Result<()> {
    let mut lines = relevant.into_iter();
    lines.try_for_each(|(id, grade)| writeln!(out, "{} 0 {} {grade}", Column(query_id), Column(id)))
}

struct Column<'a>(&'a str);

impl fmt::Display for Column<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_char('%');
        }
        self.0.chars().try_for_each(|c| {
            if c == '%' || c.is_whitespace() || c.is_control() {
                c.encode_utf8(&mut [0; 4]).bytes().try_for_each(|byte| write!(f, "%{byte:02X}"))
            } else {
                f.write_char(c)
            }
        })
    }
}
