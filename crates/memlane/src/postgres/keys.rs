//! Short keys for names of any length, as an index entry holds only a few kilobytes. They are part
//! of the format.

use ring::digest::{SHA256, digest};
use xxhash_rust::xxh3::xxh3_64;

const START_BYTES: usize = 200;
/// A place's remainder by this is a hash of its record's id. So all that has one id lies on one shard.
pub(super) const BUCKETS: i64 = 1_024;

fn start(collection: i32, name: &[u8]) -> Vec<u8> {
    [&collection.to_be_bytes(), &name[..name.len().min(START_BYTES)]].concat()
}

/// The key of an id, a session or a file: its collection and its name, of which a long one gives
/// its start and a digest. An index of keys serves one collection well, whatever the planner believes
/// of that collection's size.
pub(super) fn key_of(collection: i32, name: impl AsRef<[u8]>) -> Vec<u8> {
    let (name, mut key) = (name.as_ref(), start(collection, name.as_ref()));
    if name.len() > START_BYTES {
        key.extend(digest(&SHA256, name).as_ref());
    }
    key
}

/// The least and the greatest key that a name which starts with `prefix` may have.
pub(super) fn keys_from(collection: i32, prefix: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let least = start(collection, prefix);
    let greatest = [&least[..], &[0xff; START_BYTES + 32]].concat();
    (least, greatest)
}

/// The place of a record that is the `number`th to be added.
pub(super) fn place_of(number: i64, id: &str) -> i64 {
    number * BUCKETS + (xxh3_64(id.as_bytes()) % BUCKETS as u64) as i64
}
