//! BM25 in SQL: a sum over `postings` for each record, with the weights that the client has worked out.
//!
//! Common terms have most of the postings and least of the weight. So, as in MaxScore, only the rarer
//! terms are scanned, and the common ones are looked up for the records that they could lift among the
//! best. Where that cannot be proved to give the plain sum's answer, the plain sum is taken.

use memlane_core::plumbing::Keywords;

use super::scored::{Among, Scored};
use crate::error::Result;
use crate::postgres::client::{Values, values};
use crate::postgres::reading::Moment;

/// Looking one posting up costs as much as scanning this many.
const LOOKUP_COST: usize = 3;
/// Terms count as common while together they have at most this share of the heaviest one's weight.
const COMMON_SHARE: f64 = 0.35;
/// For each record that is wanted, the common terms are first looked up for this many.
const SHORTLIST_PER_WANTED: usize = 8;
/// Up to this many terms, testing for each is quicker than a binary search.
const MOST_CASES: usize = 32;
/// Covers the rounding of the scores.
const MARGIN: f64 = 1e-5;

/// One of the query's terms.
#[derive(Clone, Copy)]
pub(super) struct Weighted {
    pub term: i64,
    /// The most that it can add to a score.
    pub weight: f32,
    /// The number of its postings.
    pub records: usize,
}

pub(super) struct Bm25<'a> {
    pub moment: &'a Moment<'a>,
    pub keywords: &'a Keywords,
    /// Heaviest first.
    pub terms: Vec<Weighted>,
}

fn postings(terms: &[Weighted]) -> usize {
    terms.iter().map(|own| own.records).sum()
}

fn weight(terms: &[Weighted]) -> f64 {
    terms.iter().map(|own| f64::from(own.weight)).sum()
}

/// What scoring so many records by `terms` costs, in postings.
fn lookup_cost(terms: &[Weighted], records: usize) -> usize {
    terms.iter().map(|own| own.records.min(LOOKUP_COST * records)).sum()
}

/// The weight of a posting's term, and the array of `terms`, as SQL.
fn bind_weights(terms: &[Weighted], values: &mut Values) -> (String, String) {
    let mut sorted = terms.to_vec();
    sorted.sort_unstable_by_key(|own| own.term);
    let array = values.bind(Vec::from_iter(sorted.iter().map(|own| own.term)));
    if terms.len() > MOST_CASES {
        let weights = values.bind(Vec::from_iter(sorted.iter().map(|own| own.weight)));
        return (format!("({weights})[width_bucket(term, {array})]"), array);
    }
    let case = |own: &Weighted| {
        format!("WHEN {} THEN {} ", values.bind(own.term), values.bind(own.weight))
    };
    (format!("CASE term {}END", String::from_iter(terms.iter().rev().map(case))), array)
}

impl Bm25<'_> {
    /// A record's sum for `terms`, and the clauses that it needs. `also` narrows the postings down.
    fn sum_over(&self, terms: &[Weighted], also: &str, values: &mut Values) -> (String, String) {
        let (head, (weight, terms)) = (&self.moment.head, bind_weights(terms, values));
        let (base, per_word) = self.keywords.base_and_per_word();
        let (base, per_word) = (values.bind(base), values.bind(per_word));
        (
            format!(
                "sum(({weight} * frequency / (frequency + ({base} + {per_word} * words)))::float8)"
            ),
            format!(
                "FROM {} WHERE collection = {} AND term = ANY ({terms}) {also} GROUP BY {}",
                head.table("postings"),
                head.collection,
                head.by_record()
            ),
        )
    }

    /// The best `count` by `terms`, of the places in the SQL array `among`, or of all.
    fn best_by(
        &self,
        terms: &[Weighted],
        among: Option<String>,
        mut values: Values,
        count: usize,
    ) -> Result<Vec<Scored>> {
        let also = among.map(|places| format!("AND place = ANY ({places})")).unwrap_or_default();
        let (sum, clauses) = self.sum_over(terms, &also, &mut values);
        let sql =
            format!("SELECT place, {sum}::float4 {clauses} ORDER BY 2 DESC, place LIMIT {count}");
        self.moment.session.rows(&sql, &values)?.iter().map(Scored::decode).collect()
    }

    fn best_among(&self, places: Vec<i64>, count: usize) -> Result<Vec<Scored>> {
        let mut values = values![];
        self.best_by(&self.terms, Some(values.bind(places)), values, count)
    }

    /// The best `count` without a scan of the `common` terms; `None` if that would not pay.
    fn best_skipping(
        &self,
        rare: &[Weighted],
        common: &[Weighted],
        count: usize,
    ) -> Result<Option<Vec<Scored>>> {
        let pays = |records| {
            3 * (postings(rare) + lookup_cost(&self.terms, records)) < 2 * postings(&self.terms)
        };
        let length = SHORTLIST_PER_WANTED * count;
        if postings(rare) < count || !pays(length.min(postings(rare))) {
            return Ok(None);
        }
        let shortlist = self.best_by(rare, None, values![], length)?;
        let best = self.best_among(shortlist.iter().map(|own| own.place).collect(), count)?;
        let floor = best.get(count - 1).map_or(0.0, |last| f64::from(last.score) * (1.0 - MARGIN));
        // What the rare terms must give a record, for the common ones to lift it to the floor.
        let needed = floor - weight(common) * (1.0 + MARGIN);
        if shortlist.get(length - 1).map_or(0.0, |last| f64::from(last.score)) < needed {
            return Ok(Some(best));
        }
        if needed <= 0.0 || !pays(postings(rare)) {
            return Ok(None);
        }
        let mut values = values![needed];
        let (sum, clauses) = self.sum_over(rare, "", &mut values);
        let contenders = format!("ARRAY (SELECT place {clauses} HAVING {sum} >= $1)");
        self.best_by(&self.terms, Some(contenders), values, count).map(Some)
    }

    /// The best `count` records, best first.
    pub fn best(&self, among: Among<'_>, count: usize) -> Result<Vec<Scored>> {
        if let Some(places) = among {
            return self.best_among(places.to_vec(), count);
        }
        let most = COMMON_SHARE * weight(&self.terms[..1]);
        let common = self.terms.iter().rev().scan(0.0, |sum, own| {
            *sum += f64::from(own.weight);
            (*sum <= most).then_some(())
        });
        let (rare, common) = self.terms.split_at(self.terms.len() - common.count());
        match self.best_skipping(rare, common, count)? {
            Some(best) => Ok(best),
            None => self.best_by(&self.terms, None, values![], count),
        }
    }
}
