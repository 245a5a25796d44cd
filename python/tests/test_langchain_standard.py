"""LangChain's own tests of a vector store and of a retriever."""

import pytest
from langchain_tests.integration_tests import (
    RetrieversIntegrationTests,
    VectorStoreIntegrationTests,
)

from memlane.langchain import Memlane


class TestVectorStore(VectorStoreIntegrationTests):
    @pytest.fixture(
        params=["hybrid", "dense", "built-in model", "temporary", "database", "dense in a database"]
    )
    def vectorstore(self, request, tmp_path):
        place = request.getfixturevalue("database") if "database" in request.param else tmp_path
        store = Memlane(
            embedding_function=None if request.param == "built-in model" else self.get_embeddings(),
            persist_directory=None if request.param == "temporary" else place,
            hybrid="dense" not in request.param,
        )
        yield store
        store.delete_collection()


class TestRetriever(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def store(self, any_store):
        texts = ["cats purr", "dogs bark", "birds sing", "cats purr", "fish swim"]
        embeddings = VectorStoreIntegrationTests.get_embeddings()
        self.filled = Memlane.from_texts(texts, embeddings, persist_directory=any_store)

    @property
    def retriever_constructor(self):
        return lambda **search: self.filled.as_retriever(search_kwargs=search)

    @property
    def retriever_query_example(self):
        return "cats"
