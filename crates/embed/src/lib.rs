//! Text to vectors for memlane.
