//! Readers and writers for the files of memlane's users.
