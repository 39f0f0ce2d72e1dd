import pytest
import torch

from testkit.made_up import made_up, save_bert
from tinyrel.io.writing import write_json_lines
from tinyrel.sources import load_source


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """These tensors are tiny, and threads that wait for each other crawl on a busy machine."""
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture
def toy():
    return made_up


@pytest.fixture
def save(tmp_path):
    def write(instances, name="data.jsonl"):
        write_json_lines(
            tmp_path / name, (instance.to_dict() for instance in instances), keep=False
        )
        return str(tmp_path / name)

    return write


@pytest.fixture(scope="session")
def sample():
    return load_source("sample")


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory, sample):
    """The folder of a real, untrained BERT, with the words of the sample and the toy data."""
    texts = [instance.text for instance in (*sample.instances, *made_up(classes=12))]
    return save_bert(tmp_path_factory.mktemp("tiny-bert"), texts)


@pytest.fixture(scope="session")
def uncapitalised_bert(tmp_path_factory):
    """As bert-base-chinese, it has no capitals or curly quotes, and does not lower the case."""
    texts = [*(instance.text for instance in made_up()), '维生素 a e b12 "cafe"']
    return save_bert(tmp_path_factory.mktemp("uncapitalised"), texts, lower_case=False)


@pytest.fixture(scope="session")
def tiny_judge(tmp_path_factory, sample):
    """The folder of a real, untrained entailment model."""
    texts = [instance.text for instance in (*sample.instances, *made_up(classes=12))]
    return save_bert(tmp_path_factory.mktemp("tiny-judge"), texts, labels=["neutral", "entailment"])
