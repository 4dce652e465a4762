"""The embed step, against a stand-in for the service."""

import threading

import pytest

from harness.embeddings import LONGEST_TEXT, embedding, refusal
from support.milvus import embed
from support.routes import cases

TEXTS = [f'text {number} of "many" 数 {number % 7}\n' for number in range(100)]


@pytest.fixture(autouse=True)
def texts(steps):
    steps.source.create("t", "id INT PRIMARY KEY, body TEXT", list(enumerate(TEXTS)))


def vectors(steps):
    return [vector and list(vector) for (vector,) in steps.target.query("SELECT embedding FROM t ORDER BY rowid")]


def test_rows_keep_their_order_across_concurrent_batches(steps, embeddings):
    together = threading.Barrier(4, timeout=60)
    embeddings.intercept = lambda texts: len(texts) == 25 and together.wait() < 0
    steps(embed(embeddings, batch_rows=25, dimensions=8)).succeeded(rows=100)
    assert vectors(steps) == [embedding(text, 8) for text in TEXTS]
    assert [len(request) for request in embeddings.requests] == [1, 25, 25, 25, 25]
    assert steps.types()["embedding"].upper() == "FLOAT[8]"


def test_no_text_or_the_same_text_costs_no_request(steps, embeddings):
    steps.source.execute("DELETE FROM t")
    steps.source.insert("t", [(1, None), (2, ""), (3, "twice"), (4, "twice")])
    steps(embed(embeddings)).succeeded(rows=4)
    assert vectors(steps) == [None, None, embedding("twice"), embedding("twice")]
    assert embeddings.requests[1:] == [["twice"]]


def test_busy_or_failing_service_is_asked_again(steps, embeddings):
    answers = [refusal(503, "overloaded"), refusal(429, "slow down")]
    embeddings.intercept = lambda texts: answers.pop() if answers and len(texts) > 1 else None
    assert steps(embed(embeddings), retries=0).succeeded(rows=100)
    assert (answers, vectors(steps)) == ([], [embedding(text) for text in TEXTS])


def test_refused_text_is_a_bad_row_and_the_others_are_paid_for_once(steps, embeddings):
    steps.source.insert("t", [(7042, "x" * (LONGEST_TEXT + 1))])
    steps(embed(embeddings)).failed("7042", "body", "maximum context length")
    embeddings.requests.clear()
    assert steps(embed(embeddings), max_rejects=1).succeeded().summary["rows_rejected"] == 1
    assert vectors(steps) == [embedding(text) for text in TEXTS]
    accepted = [text for request in embeddings.requests[1:] if max(map(len, request)) < 99 for text in request]
    assert sorted(accepted) == sorted(TEXTS)


@cases(
    ("reply", "words"),
    {
        "too few": (lambda texts: [{"embedding": [1]}], "1 embeddings for"),
        "one index twice": (lambda texts: [{"index": 0, "embedding": [1]}] * len(texts), "each index once"),
        "another dimension": (lambda texts: [{"embedding": [1]}] * len(texts), "1 dimensions"),
        "null element": (lambda texts: [{"embedding": [None]}] * len(texts), "finite"),
    },
)
def test_wrong_reply_fails_the_run(steps, embeddings, reply, words):
    embeddings.intercept = lambda texts: (200, {"data": reply(texts)}) if len(texts) > 1 else None
    steps(embed(embeddings), max_rejects=100).failed(words)


def test_wrong_key_or_model_is_told_and_the_key_is_not(steps, embeddings):
    steps(embed(embeddings, model="other")).failed("404", "does not exist")
    steps(embed(embeddings, field="id")).refused("not text")
    steps(embed(embeddings, key="sk-written")).refused("environment")
    steps.penstock.environment["EMBEDDING_KEY"] = "sk-wrong"
    assert "sk-wrong" not in steps(embed(embeddings)).failed("401", "Incorrect API key").stderr
