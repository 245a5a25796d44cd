//! The flags that say what a search returns.

use memlane_core::{Branch, Ranking, SearchOptions, StoreBuilder, limits};

use super::values::{self, count};

#[derive(clap::Args)]
#[group(skip)]
pub struct SearchFlags {
    /// Hits for each query
    #[arg(long, value_name = "N", default_value = "10", value_parser = count(limits::MAX_TOP_K))]
    pub top_k: usize,
    /// Records that each branch finds before fusion; never fewer than --top-k
    #[arg(long, value_name = "N", default_value = "100", value_parser = count(limits::MAX_TOP_K))]
    pub candidates: usize,
    /// Width of the graph search; more is slower and finds more
    #[arg(long, value_name = "N", default_value_t = StoreBuilder::DEFAULT_EF, value_parser = count(limits::MAX_EF))]
    pub ef: usize,
    /// Both branches fused, or one in its own order and with its own scores
    #[arg(long, default_value = "hybrid", value_parser = values::branch())]
    pub branch: Branch,
    /// How a hybrid search orders its candidates; balanced is also timed against classic
    #[arg(long, default_value = "classic", value_parser = values::ranking())]
    pub ranking: Ranking,
}

impl SearchFlags {
    /// The options but for the branch and the ef, since a caller may set the ef on the store.
    pub fn options(&self) -> SearchOptions {
        SearchOptions::new().top_k(self.top_k).candidates(self.candidates).ranking(self.ranking)
    }
}
