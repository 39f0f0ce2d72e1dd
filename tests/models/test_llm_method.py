"""`--method llm` in a benchmark, against a stand-in server that reads the made-up cues."""

import logging
import re
from dataclasses import replace

import numpy as np
import pytest

from testkit.chat_server import chat_server, completion
from tests.models.helpers import model
from tinyrel.episodes import NONE_OF_THE_ABOVE, sample_episodes
from tinyrel.errors import TinyrelError
from tinyrel.models.benchmark import run_benchmark
from tinyrel.models.benchmark.evaluator import predict_cells
from tinyrel.models.benchmark.summary import conditions
from tinyrel.models.compare import compare_runs
from tinyrel.models.methods.llm import LanguageModel
from tinyrel.models.methods.llm.address import KEY_VARIABLE

SMALL = {"method": LanguageModel, "groups": ["G0"], "shots": [1], "episodes": 2}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TINYREL_CACHE", str(tmp_path / "cache"))


def read_cues(request):
    """The option that has the query's cue, or else the last."""
    *options, query = request.prompt.split("\n\n")
    cue = re.search(r"cue\d+", query)[0]
    fitting = next((option for option in options if cue in option), options[-1])
    return completion(fitting.split()[1])


def test_a_benchmark_asks_about_each_query_and_stores_no_key(toy, tmp_path, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "made-up-key")
    with chat_server(read_cues) as server:
        for folder in ("first", "again"):
            results = run_benchmark(toy(), tmp_path / folder, server=server.address, **SMALL)
            assert results.accuracy == 1
    assert len(server.requests) == 2 * 4 * 5
    assert not any(re.search(r"\b[LG]\d", request.prompt) for request in server.requests)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert files and not any(b"made-up-key" in path.read_bytes() for path in files)


def test_answers_that_name_no_class_are_reported_and_guessed(toy, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("tinyrel"), "propagate", True)
    with chat_server(lambda request: completion("I cannot say")) as server:
        results = run_benchmark(toy(), server=server.address, **SMALL)
    [remark] = results.remarks
    assert remark.startswith("G0, 4-way 1-shot: 40 of 40 answers named no class")
    assert remark in conditions(results)
    assert f"B in {remark}" in compare_runs({"A": results, "B": results}).notes()
    assert "'I cannot say'" in caplog.text
    assert 0 < results.accuracy < 0.5


def test_statements_alone_with_none_of_the_above(toy):
    instances = toy(groups=0)
    statements = {f"L{n}": f"{{head}} cue{n} {{tail}}." for n in range(8)}
    plain = sample_episodes(instances, ways=3, shots=1, count=2)
    episodes = replace(
        plain, support=plain.support[..., :0], queries=plain.queries[::-1].copy(), nota=0.5
    )
    with chat_server(read_cues) as server:
        reader = model(method=LanguageModel, statements=True, server=server.address)
        [chosen] = predict_cells(reader, instances, [episodes], statements)
    truths = np.array([int(instance.label[1:]) for instance in instances])[episodes.queries]
    is_offered = (truths[:, :, None] == episodes.classes[:, None]).any(2)
    assert is_offered.any() and not is_offered.all()
    assert (episodes.label_numbers(chosen)[is_offered] == truths[is_offered]).all()
    assert (chosen[~is_offered] == NONE_OF_THE_ABOVE).all()


@pytest.mark.parametrize(
    ("server", "cause"), [(None, "needs --server"), ("http://a:b@localhost", "no user name")]
)
def test_a_bad_server_is_refused_before_anything_is_written(toy, tmp_path, server, cause):
    with pytest.raises(TinyrelError, match=cause):
        run_benchmark(toy(), tmp_path / "run", server=server, **SMALL)
    assert not (tmp_path / "run").exists()
