//! Turns the two branches' candidates into hits. It reads records only through [`Facts`].

mod balanced;
mod centre;
mod classic;
mod copies;
mod diversity;
mod explanation;
mod facts;
mod hit;
mod joined;
mod matching;
mod mentions;
mod other_things;
mod priors;
mod relevance;
mod rerank;
mod support;
mod timeline;
mod updates;

use std::cell::LazyCell;
use std::ops::Deref;
use std::time::Instant;

use centre::Centre;
pub use explanation::Explanation;
pub use facts::{Facts, Findings, Need};
pub use hit::{BranchHit, Hit, SearchResult, StageTimings, matched_part};
use joined::Ranked;
use mentions::Mentions;
use priors::Priors;
use relevance::{Evidence, Judge};

use crate::error::Result;
use crate::options::{Branch, Formula, SearchOptions, Signal};
use crate::record::Record;
use crate::time::Order;
use crate::top_k::Candidate;

/// What both branches found for a query, whichever back end ran them.
pub trait Candidates {
    /// The hits under `options`, which must be valid. Its settings for the branches have no effect.
    /// Only a reranker can make it fail.
    fn rank(&self, options: &SearchOptions) -> Result<SearchResult>;
}

impl<F: Facts> Candidates for Findings<'_, F> {
    fn rank(&self, options: &SearchOptions) -> Result<SearchResult> {
        let started = Instant::now();
        // A lone branch and `classic` do without the centre.
        let centre = LazyCell::new(|| {
            self.kernel.vectorized(
                #[inline(always)]
                || Centre::of(self),
            )
        });
        let mut ranked = scored(self, &centre, options);
        let first = ranked.iter().take(options.top_k).map(|ranked| ranked.position);
        self.facts.prefetch_records(first, options.ids_only);
        announce_reads(&ranked, self, options);
        let judge = is_judged(options).then(|| Judge::new(&ranked, self, &centre, options));
        let evidence = |of: &Ranked| {
            let evidence = judge.as_ref()?.evidence(of);
            // Any record of the time answers a query that asks for nothing else.
            Some(if self.when.is_only_time {
                Evidence { relevance: 1.0, ..evidence }
            } else {
                evidence
            })
        };

        reorder(&mut ranked, self, &centre, options)?;
        let ordered = started.elapsed();
        if options.min_relevance > 0.0 {
            ranked.retain(|of| evidence(of).is_some_and(|e| e.relevance >= options.min_relevance));
        }
        if options.branch == Branch::Hybrid && options.diversity > 0.0 {
            ranked = diversity::select(ranked, self, &centre, options.diversity, options.top_k);
        }
        let hit = |of: &Ranked| hit(of, evidence(of).unwrap_or_default(), self, options);
        let hits = ranked[..ranked.len().min(options.top_k)].iter().map(hit).collect();
        let fusion = started.elapsed();
        let (top_k, total) = (fusion - ordered, self.timings.total + fusion);
        let timings = StageTimings { fusion, top_k, total, ..self.timings };
        let respellings = self.keywords.iter().flat_map(|own| &own.respellings).cloned().collect();
        Ok(SearchResult { hits, keyword_only: self.vector.is_none(), respellings, timings })
    }
}

/// How many of the best records are compared with each other, or returned.
fn leaders(options: &SearchOptions) -> usize {
    let compared =
        if options.heeds(Signal::Updates) { updates::COMPARED } else { relevance::LEADERS };
    let reranked = if options.reranker.is_some() { options.rerank_depth } else { 0 };
    options.top_k.max(compared).max(reranked)
}

/// Whether any record may lose its place for what it says.
fn sifts(options: &SearchOptions) -> bool {
    options.min_relevance > 0.0 || options.diversity > 0.0
}

/// How many of the best records can have a part in the hits.
pub(crate) fn depth(options: &SearchOptions) -> usize {
    if options.collapse_copies || sifts(options) { usize::MAX } else { leaders(options) }
}

/// Whether each hit gets its relevance, its BM25 score and its cosine.
fn is_judged(options: &SearchOptions) -> bool {
    !(options.ids_only || options.skips_evidence) || options.min_relevance > 0.0
}

/// Whether ranking reads the best records' vectors. A hybrid search compares them with each other,
/// even if the query has none.
pub(crate) fn reads_vectors(options: &SearchOptions) -> bool {
    options.branch == Branch::Hybrid || options.branch == Branch::Dense && is_judged(options)
}

fn announce_reads(ranked: &[Ranked], findings: &Findings<impl Facts>, options: &SearchOptions) {
    let count = if sifts(options) { usize::MAX } else { leaders(options) };
    let best = ranked.iter().take(count).map(|ranked| ranked.position);
    let read = best.chain(findings.newest.iter().copied());
    findings.facts.announce(Need::Record, read.clone());
    if reads_vectors(options) {
        findings.facts.announce(Need::Vectors, read.clone());
    }
    if options.collapse_copies {
        findings.facts.announce(Need::Copies, read);
    }
}

/// The best candidates by their formula, best first: as many as the later steps look at.
fn scored(
    findings: &Findings<impl Facts>,
    centre: &impl Deref<Target = Centre>,
    options: &SearchOptions,
) -> Vec<Ranked> {
    if findings.when.is_only_time {
        return timeline::of_time_alone(findings);
    }
    let count = depth(options);
    let exchanged = options.collapse_copies.then(|| best_copies(findings, options));
    let (lists, ranking) = (exchanged.as_ref().unwrap_or(&findings.lists), &options.ranking);
    let mut ranked = match (options.branch, ranking.formula) {
        (Branch::Sparse, _) => unfused(0, &lists[0], count),
        (Branch::Dense, _) => unfused(1, &lists[1], count),
        (Branch::Hybrid, Formula::Classic) => classic::rank(lists, findings, ranking, count),
        (Branch::Hybrid, Formula::Balanced) => {
            balanced::rank(lists, findings, centre, ranking, count)
        }
    };
    if options.collapse_copies {
        copies::keep_first(&mut ranked, &findings.facts);
    }
    ranked
}

/// The lists, with each text stood for by the copy that the ranking's factors favour, or by the
/// oldest if the query asks about the past.
fn best_copies(findings: &Findings<impl Facts>, options: &SearchOptions) -> [Vec<Candidate>; 2] {
    let (facts, ranking) = (&findings.facts, &options.ranking);
    let priors = Priors::new(ranking, findings.now_ms);
    let mentions = (ranking.formula == Formula::Balanced).then(|| Mentions::new(findings, ranking));
    copies::best_of_each(findings, |position| {
        let record = facts.time_and_importance(position);
        let named = mentions.as_ref().map_or(1.0, |mentions| {
            mentions.speaker_factor(facts.turn(position).speaker)
                * mentions.date_factor(record.timestamp_ms())
        });
        match findings.when.order {
            Some(Order::Earlier) => {
                (named, record.timestamp_ms().map_or(i64::MIN, i64::saturating_neg))
            }
            _ => (named * priors.recency(record) * priors.importance(record), 0),
        }
    })
}

/// The steps that compare the best records with each other.
fn reorder(
    ranked: &mut Vec<Ranked>,
    findings: &Findings<impl Facts>,
    centre: &impl Deref<Target = Centre>,
    options: &SearchOptions,
) -> Result<()> {
    if findings.when.is_only_time {
        return Ok(());
    }
    if let Some(reranker) = &options.reranker {
        let depth = ranked.len().min(options.rerank_depth);
        options.run_model(|| rerank::apply(&mut ranked[..depth], findings, reranker))?;
    }
    // This comes second, as a reranker knows no dates and would undo it.
    if options.heeds(Signal::Updates) && findings.when.order != Some(Order::Earlier) {
        updates::put_newest_first(ranked, findings, centre);
    }
    timeline::put_latest_first(ranked, findings, options.collapse_copies);
    Ok(())
}

#[inline(always)]
fn hit(
    &Ranked { position, score, explanation, places: [sparse, dense] }: &Ranked,
    Evidence { relevance, bm25, cosine, .. }: Evidence,
    findings: &Findings<impl Facts>,
    options: &SearchOptions,
) -> Hit {
    let facts = &findings.facts;
    let (record, nearest_chunk) = match options.ids_only {
        true => (Record { id: facts.id(position).into(), ..Record::new(String::new()) }, None),
        false if options.skips_evidence => (facts.record(position), None),
        false => (facts.record(position), findings.nearest_chunk(position)),
    };
    let copies = if options.collapse_copies { facts.copies(position).count() } else { 1 };
    Hit {
        record,
        score,
        relevance,
        explanation,
        bm25,
        cosine,
        copies,
        sparse,
        dense,
        nearest_chunk,
    }
}

/// One branch's best `top_k`, as it scored them.
fn unfused(branch: usize, candidates: &[Candidate], top_k: usize) -> Vec<Ranked> {
    let ranked = candidates.iter().zip(1..).take(top_k).map(|(candidate, rank)| {
        let (mut places, mut shares) = ([None; 2], [0.0; 2]);
        places[branch] = Some(BranchHit { rank, score: candidate.score() });
        shares[branch] = candidate.score().into();
        let (position, explanation) = (candidate.position(), Explanation::of_match(shares));
        Ranked { position, score: shares[branch], explanation, places }
    });
    ranked.collect()
}
