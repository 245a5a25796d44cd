//! NumPy's `.npy` files, as matrices with a vector in each row.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::Path;

use memlane_core::{Metric, limits};
use npyz::{NpyFile, NpyHeader, Order};

use crate::error::{Cause, Fault, FormatError, quote};
use crate::text_file::open_file;

const MAX_HEADER_BYTES: u64 = 1 << 16;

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
    // The header's parser takes time that doubles with each level of brackets.
    let start = file.fill_buf()?.iter().skip(10).take_while(|&&byte| byte != b'}');
    if start.take(MAX_HEADER_BYTES as usize).filter(|byte| b"[({".contains(byte)).count() > 8 {
        return Err(broken("it does not start as numpy.save's files of a matrix do"));
    }
    let header = NpyHeader::from_reader(file.by_ref().take(MAX_HEADER_BYTES)).map_err(explain)?;
    let dim = check_shape(header.shape(), rows)?;
    let order = header.order();
    let matrix = NpyFile::with_header(header, &mut file);
    let vectors = match matrix.try_data::<f32>() {
        Ok(values) => gather(values, order, rows, dim),
        Err(matrix) => {
            let kind = quote(matrix.dtype().descr().trim_matches('\''));
            let wrong_type =
                |_| broken(format!("the type is {kind}; save it with .astype('float32')"));
            let values = matrix.data::<f64>().map_err(wrong_type)?;
            gather(values.map(|value| Ok(value? as f32)), order, rows, dim)
        }
    };
    let vectors = vectors.map_err(explain)?;
    if file.read(&mut [0])? > 0 {
        return Err(broken("there is more data than the header announces"));
    }
    for (row, vector) in vectors.iter().enumerate() {
        metric.validate(vector).map_err(|cause| Cause::InRow { row, cause })?;
    }
    Ok(vectors)
}

/// The number of dimensions, if `shape` is that of a matrix of `rows` vectors.
fn check_shape(shape: &[u64], rows: usize) -> Result<usize, Cause> {
    const LIMIT: u64 = limits::MAX_DIMENSIONS as u64;
    match *shape {
        [actual, dim @ 1..=LIMIT] if actual == rows as u64 => Ok(dim as usize),
        [actual, 1..=LIMIT] => Err(Cause::RowCount { actual: actual as usize, expected: rows }),
        _ => {
            let shape = quote(&Vec::from_iter(shape.iter().map(u64::to_string)).join(","));
            Err(broken(format!("the shape is {shape}, and not rows by 1 to {LIMIT} dimensions")))
        }
    }
}

fn gather(
    values: impl Iterator<Item = io::Result<f32>>,
    order: Order,
    rows: usize,
    dim: usize,
) -> io::Result<Vec<Vec<f32>>> {
    let mut vectors = Vec::from_iter((0..rows).map(|_| Vec::with_capacity(dim)));
    for (index, value) in values.enumerate() {
        vectors[if order == Order::C { index / dim } else { index % rows }].push(value?);
    }
    Ok(vectors)
}

fn explain(error: io::Error) -> Cause {
    match error.kind() {
        ErrorKind::UnexpectedEof => broken("the file ends early"),
        ErrorKind::InvalidData => {
            let problem = quote(&error.to_string());
            broken(format!("it does not start as numpy.save's files do ({problem})"))
        }
        _ => Cause::Io(error),
    }
}

/// Starts a matrix of 32-bit floats. [`write_vector`] must then write each of its rows, so that no
/// matrix is held in memory.
pub fn write_vectors_header(out: &mut impl Write, rows: usize, dim: usize) -> io::Result<()> {
    // The header is padded so that the data starts at byte 128.
    const WIDTH: usize = 117;
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {dim}), }}");
    out.write_all(b"\x93NUMPY\x01\x00")?;
    out.write_all(&(WIDTH as u16 + 1).to_le_bytes())?;
    writeln!(out, "{header:WIDTH$}")
}

/// Writes one row of a matrix.
pub fn write_vector(out: &mut impl Write, vector: &[f32]) -> io::Result<()> {
    vector.iter().try_for_each(|value| out.write_all(&value.to_le_bytes()))
}
