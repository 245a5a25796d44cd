//! Times two builds in paired rounds, so that a slow spell of the machine hits both.

use crate::Result;

pub fn print_heading() {
    println!("{:32}{:>12}{:>12}  ratio (95% interval)", "median, ms", "release", "current");
}

/// Prints a row, and returns both medians. `seconds` takes the side (0 for the release, 1 for the
/// current build) and the round. `rounds` is odd, so that a median is one of the values.
pub fn compare(
    what: &str,
    rounds: usize,
    mut seconds: impl FnMut(usize, usize) -> Result<f64>,
) -> Result<[f64; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..rounds {
        // The builds take turns at going first.
        for side in [round % 2, 1 - round % 2] {
            times[side].push(seconds(side, round)?);
        }
    }
    let ratios = sorted(times[1].iter().zip(&times[0]).map(|(new, old)| new / old).collect());
    let medians = times.map(|times| sorted(times)[rounds / 2]);
    // The sign test's interval for a median, which assumes nothing about the distribution.
    let beyond = ((rounds as f64 - 1.96 * (rounds as f64).sqrt()) / 2.0 - 0.5).max(0.0) as usize;
    let [ratio, low, high] = [rounds / 2, beyond, rounds - 1 - beyond].map(|rank| ratios[rank]);
    let caveat =
        if rounds < 6 { format!(", the range of only {rounds} rounds") } else { "".into() };
    let [old, new] = medians.map(|seconds| 1e3 * seconds);
    println!("{what:32}{old:12.3}{new:12.3}  {ratio:.3} ({low:.3} to {high:.3}{caveat})");
    Ok(medians)
}

fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(f64::total_cmp);
    values
}
