//! How well a record itself matches, from 0 to 1: the branches' scores on one scale, and weighted
//! by how much each branch knows.

use super::centre::Centre;
use super::facts::{Facts, Findings, Need};
use super::joined::Entry;
use crate::metric::Metric;
use crate::options::{Ranking, Signal};
use crate::top_k::Candidate;

/// The weight of a centred cosine of 1, beside that of keywords which cover the whole query.
const CENTRED_WEIGHT: f64 = 0.6;
/// The weight of the dense branch where its scores are not centred, and so say nothing of it.
const FIXED_MEANING_WEIGHT: f64 = 0.25;
/// The weight of keywords without coverage.
const FIXED_KEYWORD_WEIGHT: f64 = 1.5 * FIXED_MEANING_WEIGHT;
/// A list's scale spans at least this share of its best score, so that near-ties stay near-ties.
const NARROWEST_SPAN: f64 = 0.2;
/// Within about this much of its floor, the scale of centred cosines bends off towards 0.
const BEND: f64 = 0.02;

/// What a branch makes of each entry, from 0 to 1, and the branch's weight.
type Opinion = (Vec<f64>, f64);

/// For each entry, the shares of its match that come from the keywords and from the vector.
pub(super) fn shares(
    entries: &[Entry],
    findings: &Findings<impl Facts>,
    centre: &Centre,
    ranking: &Ranking,
) -> Vec<[f64; 2]> {
    let [sparse, dense] = &findings.lists;
    let coverage = match sparse.first().zip(findings.keywords.as_ref()) {
        None => 0.0,
        Some(_) if !ranking.uses(Signal::Coverage) => FIXED_KEYWORD_WEIGHT,
        Some((best, keywords)) => keywords.coverage(best.score()),
    };
    // A scale starts at the most that a record outside the list could have scored.
    let last = |list: &[Candidate]| list.last().map_or(0.0, |last| f64::from(last.score()));
    let is_cut = |list: &[Candidate]| list.len() == findings.list_length;
    let by_list = |branch: usize, floor: f64| {
        let of_rank = by_rank(&findings.lists[branch], floor, ranking);
        Vec::from_iter(entries.iter().map(|entry| of_rank[usize::from(entry.ranks[branch])]))
    };
    let keywords = by_list(0, if is_cut(sparse) { last(sparse) } else { 0.0 });
    let may_centre = findings.metric == Metric::Cosine
        && ranking.uses(Signal::Centring)
        && ranking.uses(Signal::Scores)
        && !dense.is_empty();
    if may_centre {
        findings.facts.announce(Need::Vectors, entries.iter().map(|entry| entry.position));
    }
    let centres = may_centre && !centre.is_drawn_to(&findings.facts, dense[0].position());
    let (meaning, knowledge) = match dense.is_empty() {
        true => (vec![0.0; entries.len()], 0.0),
        false if centres => by_centred_cosine(entries, findings, centre, is_cut(dense)),
        false => (by_list(1, last(dense)), FIXED_MEANING_WEIGHT),
    };
    let weights = [coverage, knowledge].map(|weight| weight / (coverage + knowledge));
    keywords.iter().zip(meaning).map(|(k, m)| [weights[0] * k, weights[1] * m]).collect()
}

/// What a list gives for each rank: 1 for the best, and 0 for a score of `floor`. Rank 0, for a
/// record that it does not hold, gives 0.
fn by_rank(list: &[Candidate], floor: f64, ranking: &Ranking) -> Vec<f64> {
    let best = list.first().map_or(0.0, |best| f64::from(best.score()));
    let span = (best - floor).max(NARROWEST_SPAN * best.abs()).max(f64::MIN_POSITIVE);
    let share = |(candidate, rank): (&Candidate, u32)| match ranking.uses(Signal::Scores) {
        true => 1.0 - (best - f64::from(candidate.score())) / span,
        false => (ranking.rrf_k + 1.0) / (ranking.rrf_k + f64::from(rank)),
    };
    std::iter::once(0.0).chain(list.iter().zip(1..).map(share)).collect()
}

/// Judges every entry by its vector, whichever branch found it. The higher the best centred cosine,
/// the more the branch weighs.
fn by_centred_cosine(
    entries: &[Entry],
    findings: &Findings<impl Facts>,
    centre: &Centre,
    is_cut: bool,
) -> Opinion {
    let unread = entries.iter().filter(|entry| entry.ranks[1] == 0);
    findings.facts.prefetch_vectors(unread.map(|entry| entry.position));
    let mut cosines = Vec::with_capacity(entries.len());
    findings.kernel.vectorized(
        #[inline(always)]
        || {
            for entry in entries {
                cosines.push(centre.cosine(findings, entry.position));
            }
        },
    );
    let mut known = Vec::from_iter(cosines.iter().flatten().copied());
    let best = f64::from(known.iter().copied().fold(-1.0, f32::max));
    let last = match is_cut && known.len() >= findings.list_length {
        true => *known.select_nth_unstable_by(findings.list_length - 1, |a, b| b.total_cmp(a)).1,
        false => 0.0,
    };
    let floor = f64::from(last).min((1.0 - NARROWEST_SPAN) * best).max(0.0);
    // It stays above 0 and keeps rising, so that records below the floor keep their order.
    let bent = |height: f64| height.midpoint((height * height + BEND * BEND).sqrt());
    let per_height = bent(best - floor).recip();
    let share = |cosine: f32| bent(f64::from(cosine) - floor) * per_height;
    (cosines.iter().map(|cosine| cosine.map_or(0.0, share)).collect(), CENTRED_WEIGHT * bent(best))
}
