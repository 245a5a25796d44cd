//! What is particular to PostgreSQL, against real servers. `scripts/test_postgres.sh` runs these.

mod agreement;
mod connections;
mod copying;
mod crashes;
mod servers;
mod setup;
mod shards;
mod standbys;
mod writers;
