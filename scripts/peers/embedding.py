"""all-MiniLM-L6-v2 vectors, from the model files that memlane itself uses."""

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from tqdm import tqdm

from .corpus import Matrix, unit_rows

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIMENSIONS = 384
MAX_TOKENS = 256
BATCH = 64


def embed(texts: list[str]) -> Matrix:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json", revision=REVISION))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    model = onnxruntime.InferenceSession(
        hf_hub_download(MODEL, "onnx/model.onnx", revision=REVISION)
    )
    tokens = [encoding.ids for encoding in tokenizer.encode_batch(texts)]
    # Texts of like length waste the least on padding.
    order = sorted(range(len(texts)), key=lambda index: len(tokens[index]))
    vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
    for start in tqdm(range(0, len(texts), BATCH), "embedding", leave=False, disable=None):
        batch = order[start : start + BATCH]
        ids = np.zeros((len(batch), len(tokens[batch[-1]])), np.int64)
        mask = np.zeros_like(ids)
        for row, index in enumerate(batch):
            ids[row, : len(tokens[index])] = tokens[index]
            mask[row, : len(tokens[index])] = 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        vectors[batch] = (model.run(None, inputs)[0] * mask[:, :, None].astype(np.float32)).sum(1)
    return unit_rows(vectors)
