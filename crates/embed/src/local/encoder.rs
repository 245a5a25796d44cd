//! Runs the model over windows of tokens, in batches, on every core.

use std::cmp::Reverse;
use std::num::NonZero;
use std::sync::Arc;
use std::thread;

use rayon::prelude::*;
use rten::{Model, ModelOptions, RunOptions, ThreadPool, Value};

use super::chunker::{Chunker, Window};
use crate::embedder::{Chunk, add_scaled, normalized};
use crate::error::EmbedError;

/// Enough rows to make reading the weights worth while, and few enough to stay in a core's cache.
const BATCH_TOKENS: usize = 512;
/// A thread that waits inside the model starts another batch, so the number on offer bounds memory.
const BATCHES_PER_THREAD: usize = 8;

pub(crate) struct Encoder {
    model: Model,
    chunker: Chunker,
    pool: Arc<ThreadPool>,
    threads: usize,
    /// Whether a vector is the first token's state, and not the mean of all.
    pools_first_token: bool,
}

impl Encoder {
    pub(crate) fn new(
        onnx: Vec<u8>,
        chunker: Chunker,
        pools_first_token: bool,
    ) -> Result<Self, EmbedError> {
        let model = ModelOptions::with_all_ops().prepack_weights(true).load(onnx);
        // rten's own pool would ignore a container's CPU limit.
        let threads = thread::available_parallelism().map_or(1, NonZero::get);
        let pool = Arc::new(ThreadPool::with_num_threads(threads));
        Ok(Self {
            model: model.map_err(EmbedError::runtime)?,
            chunker,
            pool,
            threads,
            pools_first_token,
        })
    }

    pub(crate) fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<Chunk>>, EmbedError> {
        self.pool.run(|| {
            let windows = texts.par_iter().map(|text| self.chunker.windows(text));
            let windows = windows.collect::<Result<Vec<_>, _>>()?;
            let unfilled = |window: &Window| Chunk { range: window.range.clone(), vector: vec![] };
            let mut chunks: Vec<Vec<Chunk>> =
                windows.iter().map(|windows| windows.iter().map(unfilled).collect()).collect();

            let mut jobs: Vec<_> = (windows.iter().flatten().zip(chunks.iter_mut().flatten()))
                .map(|(window, chunk)| Job { ids: &window.token_ids, vector: &mut chunk.vector })
                .collect();
            for wave in batches(&mut jobs).chunks_mut(self.threads * BATCHES_PER_THREAD) {
                wave.par_iter_mut().try_for_each(|batch| self.run(batch))?;
            }
            Ok(chunks)
        })
    }

    /// Gives each job its tokens' states, pooled and normalised. The first job is the longest.
    fn run(&self, batch: &mut [Job<'_>]) -> Result<(), EmbedError> {
        let width = batch[0].ids.len();
        let shape = [batch.len(), width];
        let zeros = vec![0_i32; batch.len() * width];
        let (mut ids, mut mask) = (zeros.clone(), zeros.clone());
        for (row, job) in batch.iter().enumerate() {
            let used = row * width..row * width + job.ids.len();
            ids[used.clone()].copy_from_slice(job.ids);
            mask[used].fill(1);
        }

        let node = |name| self.model.node_id(name).map_err(EmbedError::runtime);
        let input = |name, data: Vec<i32>| {
            Ok((node(name)?, Value::from_shape(shape, data).map_err(EmbedError::runtime)?.into()))
        };
        let mut inputs = vec![input("input_ids", ids)?, input("attention_mask", mask)?];
        inputs.extend(input("token_type_ids", zeros).ok());
        let output = node("last_hidden_state").or_else(|_| node("token_embeddings"))?;
        let options = RunOptions::default().with_thread_pool(Some(Arc::clone(&self.pool)));
        let outputs = self.model.run_n(inputs, [output], Some(options));
        let [states] = outputs.map_err(EmbedError::runtime)?;
        let ([_, _, dim], states) =
            states.into_shape_vec::<f32, 3>().map_err(EmbedError::runtime)?;

        for (job, row) in batch.iter_mut().zip(states.chunks(width * dim)) {
            let mut sum = vec![0.0; dim];
            let pooled = if self.pools_first_token { 1 } else { job.ids.len() };
            row.chunks(dim).take(pooled).for_each(|state| add_scaled(&mut sum, state, 1.0));
            *job.vector = normalized(sum);
        }
        Ok(())
    }
}

/// A window's tokens, and where its vector goes.
struct Job<'a> {
    ids: &'a [i32],
    vector: &'a mut Vec<f32>,
}

/// Groups jobs of similar length, longest first, because padding costs as much as text.
fn batches<'a, 'b>(mut jobs: &'a mut [Job<'b>]) -> Vec<&'a mut [Job<'b>]> {
    jobs.sort_by_key(|job| Reverse(job.ids.len()));
    let mut batches = Vec::new();
    while let Some(width) = jobs.first().map(|longest| longest.ids.len()) {
        let similar = jobs.partition_point(|job| job.ids.len() >= width - width / 6);
        let (batch, rest) = jobs.split_at_mut(similar.min(BATCH_TOKENS / width).max(1));
        batches.push(batch);
        jobs = rest;
    }
    batches
}
