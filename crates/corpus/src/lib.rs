//! Seeded synthetic corpora and queries for memlane.
