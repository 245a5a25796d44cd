//! NumPy's `.npy` files, as matrices with a vector in each row.
//!
//! The crates for it bring a whole Python parser, which would lengthen every first build.

use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use memlane_core::{Metric, limits};

use crate::error::{Cause, Fault, FormatError, quote};
use crate::text_file::open_file;

const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: usize = 1 << 16;

fn broken(problem: impl Into<String>) -> Cause {
    Cause::Layout { format: "NumPy", problem: problem.into() }
}

/// Reads a matrix of 32-bit or 64-bit floats that must have `rows` rows, and checks each row as a
/// store with `metric` would.
pub fn read_vectors(
    path: &Path,
    rows: usize,
    metric: Metric,
) -> Result<Vec<Vec<f32>>, FormatError> {
    read_all(path, rows, metric).map_err(|cause| Fault::from(cause).in_file(path))
}

fn read_all(path: &Path, rows: usize, metric: Metric) -> Result<Vec<Vec<f32>>, Cause> {
    let mut file = BufReader::with_capacity(1 << 20, open_file(path)?);
    let header = Header::read(&mut file)?;
    if header.rows != rows {
        return Err(Cause::RowCount { actual: header.rows, expected: rows });
    }
    let mut vectors = Vec::new();
    if header.is_by_columns {
        vectors.resize(rows, Vec::new());
        for _ in 0..header.columns {
            let column = header.read_floats(&mut file, rows)?;
            vectors.iter_mut().zip(column).for_each(|(vector, value)| vector.push(value));
        }
    } else {
        for _ in 0..rows {
            vectors.push(header.read_floats(&mut file, header.columns)?);
        }
    }
    if file.read(&mut [0])? > 0 {
        return Err(broken("there is more data than the header announces"));
    }
    for (row, vector) in vectors.iter().enumerate() {
        metric.validate(vector).map_err(|cause| Cause::InRow { row, cause })?;
    }
    Ok(vectors)
}

fn read_bytes(file: &mut impl Read, count: usize) -> Result<Vec<u8>, Cause> {
    let mut bytes = Vec::with_capacity(count);
    match file.take(count as u64).read_to_end(&mut bytes)? == count {
        true => Ok(bytes),
        false => Err(broken("the file ends early")),
    }
}

struct Header {
    rows: usize,
    columns: usize,
    is_double: bool,
    is_by_columns: bool,
}

impl Header {
    fn read(file: &mut impl Read) -> Result<Self, Cause> {
        let length_bytes = match read_bytes(file, MAGIC.len() + 2)?.strip_prefix(MAGIC) {
            Some([1, _]) => 2,
            Some([2 | 3, _]) => 4,
            _ => return Err(broken("it does not start as numpy.save's files do")),
        };
        let length = read_bytes(file, length_bytes)?;
        let length = length.iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
        if length > MAX_HEADER_BYTES {
            return Err(broken("the header is too long"));
        }
        Self::parse(&String::from_utf8_lossy(&read_bytes(file, length)?))
    }

    /// Like `{'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }`.
    fn parse(text: &str) -> Result<Self, Cause> {
        let text = text.replace(' ', "").replace('"', "'");
        let value = |key: &str, ends: &[char]| {
            let rest = text.split_once(&format!("'{key}':")).map(|(_, rest)| rest);
            let value = rest.and_then(|rest| rest.split(ends).next());
            value.ok_or_else(|| broken(format!("the header has no {key}")))
        };
        let is_double = match value("descr", &[',', '}'])?.trim_matches('\'') {
            "<f4" => false,
            "<f8" => true,
            other => {
                let kind = quote(other);
                return Err(broken(format!("the type is {kind}; save it with .astype('float32')")));
            }
        };
        let shape = value("shape", &[')'])?.trim_matches(['(', ',']);
        let sizes = Vec::from_iter(shape.split(',').map(|size| size.parse().ok()));
        let [Some(rows), Some(columns @ 1..=limits::MAX_DIMENSIONS)] = sizes[..] else {
            let (shape, limit) = (quote(shape), limits::MAX_DIMENSIONS);
            return Err(broken(format!(
                "the shape is {shape}, and not rows by 1 to {limit} dimensions"
            )));
        };
        let is_by_columns = match value("fortran_order", &[',', '}'])? {
            "True" => true,
            "False" => false,
            other => return Err(broken(format!("fortran_order is {}", quote(other)))),
        };
        Ok(Self { rows, columns, is_double, is_by_columns })
    }

    fn read_floats(&self, file: &mut impl Read, count: usize) -> Result<Vec<f32>, Cause> {
        let bytes = read_bytes(file, count * if self.is_double { 8 } else { 4 })?;
        Ok(match self.is_double {
            true => bytes.as_chunks().0.iter().map(|&b| f64::from_le_bytes(b) as f32).collect(),
            false => bytes.as_chunks().0.iter().map(|&b| f32::from_le_bytes(b)).collect(),
        })
    }
}

/// Starts a matrix of 32-bit floats. [`write_vector`] must then write each of its rows.
pub fn write_vectors_header(out: &mut impl Write, rows: usize, dim: usize) -> io::Result<()> {
    // With what comes before and after it, the data starts at byte 128.
    const WIDTH: usize = 117;
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {dim}), }}");
    out.write_all(&[MAGIC, &[1, 0, WIDTH as u8 + 1, 0]].concat())?;
    writeln!(out, "{header:WIDTH$}")
}

/// Writes one row of a matrix.
pub fn write_vector(out: &mut impl Write, vector: &[f32]) -> io::Result<()> {
    vector.iter().try_for_each(|value| out.write_all(&value.to_le_bytes()))
}
