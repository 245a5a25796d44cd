//! Fetches one file of known size.

use std::io::Read;
use std::time::Duration;

use ureq::Agent;

use crate::http::{agent_config, explain};

/// Downloads `url`, reading at most one byte more than `expected_bytes`. It gives up after
/// `patience` without a byte, but a slow connection may take as long as it needs.
pub(super) fn download(
    url: &str,
    expected_bytes: u64,
    patience: Duration,
    progress: &dyn Fn(u64),
) -> Result<Vec<u8>, String> {
    const REPORT_EVERY_BYTES: u64 = 256 << 10;

    let agent = Agent::from(agent_config(url, patience, true).build());
    let response = agent.get(url).call().map_err(|error| explain(error, patience))?;
    let mut body = response.into_body().into_reader().take(expected_bytes + 1);
    let mut bytes = Vec::with_capacity(expected_bytes as usize + 1);
    loop {
        progress(bytes.len() as u64);
        match body.by_ref().take(REPORT_EVERY_BYTES).read_to_end(&mut bytes) {
            Ok(0) => return Ok(bytes),
            Ok(_) => {}
            Err(error) => return Err(explain(error.into(), patience)),
        }
    }
}
