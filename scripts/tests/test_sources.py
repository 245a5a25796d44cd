import json

import pytest

from peers import sources


def test_a_synset_becomes_its_words_and_definition(tmp_path):
    for name in sources.WORDNET_FILES:
        (tmp_path / name).write_text("  1 licence\n")
    line = '01 00 a 02 well_off(p) 0 rich 1 000 | having money; "a rich aunt"; "is well off"  \n'
    (tmp_path / "data.adj").write_text(line)
    entry = ("well off, rich: having money", ["a rich aunt", "is well off"])
    assert list(sources.wordnet_entries(tmp_path)) == [entry]


def prepared(folder, content):
    (folder / "data.json").write_text(content)
    source = sources.longmemeval(folder / "data.json", None)
    return source.prepared(source.folder_in(folder / "cache"))


def test_turns_are_distinct_and_other_data_gets_another_corpus(tmp_path):
    turns = [{"content": text, "has_answer": text == "b"} for text in ["a", "b", " ", "a"]]
    for sessions, texts, evidence in [([turns], ["a", "b"], [1]), ([turns[1:]], ["b", "a"], [0])]:
        corpus = prepared(tmp_path, json.dumps([{"question": "?", "haystack_sessions": sessions}]))
        assert (corpus.texts, corpus.evidence) == (texts, [evidence])


@pytest.mark.parametrize("content", ["", "[{}]", '{"a": 1}', '[{"question'])
def test_a_wrong_file_is_named_and_leaves_no_corpus(tmp_path, content):
    for _ in range(2):
        with pytest.raises(RuntimeError, match=r"data\.json is not LongMemEval"):
            prepared(tmp_path, content)
