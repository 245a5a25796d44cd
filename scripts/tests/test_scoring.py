import numpy as np
import pytest

from peers.corpus import Corpus, write_lines
from peers.scoring import Neighbours, evidence_recall, narrowest
from peers.search import Search


@pytest.fixture
def corpus(tmp_path):
    """Rows 0 to 3 are ever farther from the query, and row 4 ties with row 1."""
    angles = np.array([0.1, 0.2, 0.3, 0.4, -0.2])
    vectors = np.stack([np.cos(angles), np.sin(angles)], axis=1) * [[1], [2], [3], [4], [5]]
    np.save(tmp_path / "records.npy", vectors.astype(np.float32))
    np.save(tmp_path / "queries.npy", np.array([[1, 0]], np.float32))
    write_lines(tmp_path / "records.jsonl", ({"metadata": {"group": g}} for g in "aabba"))
    return Corpus("test", tmp_path)


@pytest.mark.parametrize(
    ("hits", "recall"),
    [([0, 1], 1), ([4, 0], 1), ([0, 2, 1], 0.5), ([0, 0], 0.5), ([0, -1], 0.5), ([], 0)],
)
def test_ties_count_but_repeats_padding_and_late_hits_do_not(corpus, hits, recall):
    assert Neighbours(corpus).recall([hits], 2) == recall


def test_a_filter_changes_the_truth_and_must_be_kept(corpus):
    assert Neighbours(corpus, "b").recall([[3, 2]], 2) == 1
    with pytest.raises(RuntimeError, match="filter"):
        Neighbours(corpus, "b").recall([[2, 0]], 2)


def test_questions_without_evidence_are_left_out():
    assert evidence_recall([[1, 2, 3], [1]], [[2, 3], []], 2) == 0.5


def test_the_narrowest_search_is_the_first_that_is_enough():
    def search_at(ef):
        return Search("engine", lambda: 0.0, lambda: [[ef]], ef)

    for needed in [10, 11, 43, 160]:
        assert narrowest(search_at, lambda hits, n=needed: hits[0][0] >= n).ef == needed
    with pytest.raises(RuntimeError, match="engine lacks the recall"):
        narrowest(search_at, lambda hits: False)


def test_hybrid_hits_are_held_against_both_branches_under_the_filter(corpus):
    assert Neighbours(corpus).agreement([[0, 1, 2]], [[3]]) == 0.3
    assert Neighbours(corpus, "b").rows == [[2, 3]]
