import random

import pytest
import torch

from tinyrel.instance import Instance, Span
from tinyrel.io.writing import write_json_lines
from tinyrel.models.encoders.tokens import split_words
from tinyrel.sources import load_source

FILLER = [
    "the",
    "a",
    "of",
    "some",
    "many",
    "very",
    "often",
    "here",
    "there",
    "now",
    "and",
    "but",
    "so",
    "then",
    "also",
    "still",
    "just",
]


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """These tensors are tiny, and threads that wait for each other crawl on a busy machine."""
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


def made_up(classes=8, size=14, groups=2, events=False, seed=0):
    """Sentences in which one word, between the mentions or as the trigger, gives the class."""
    rng = random.Random(seed)
    instances = []
    for number in range(classes * size):
        label = number % classes
        before, after = (" ".join(rng.choices(FILLER, k=rng.randint(1, 6))) for _ in range(2))
        words = [f"x{rng.randrange(999)}", f"cue{label}", f"y{rng.randrange(999)}"]
        text = f"{before} {' '.join(words)} {after} ."
        head, cue, tail = (Span(text.index(w), text.index(w) + len(w), w) for w in words)
        spans = {"trigger": cue} if events else {"head": head, "tail": tail}
        group = f"G{label % groups}" if groups else None
        instances.append(Instance(text=text, label=f"L{label}", group=group, **spans))
    return instances


@pytest.fixture
def toy():
    return made_up


@pytest.fixture
def save(tmp_path):
    def write(instances, name="data.jsonl"):
        write_json_lines(tmp_path / name, (instance.to_dict() for instance in instances))
        return str(tmp_path / name)

    return write


@pytest.fixture(scope="session")
def sample():
    return load_source("sample")


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory, sample):
    """The folder of a real, untrained BERT, with the words of the sample and the toy data."""
    from transformers import BertConfig, BertModel, BertTokenizer

    texts = [instance.text for instance in (*sample.instances, *made_up(classes=12))]
    words = sorted({word for text in [*texts, "【】《》[]<>,"] for word in split_words(text)})
    vocabulary = {
        w: n for n, w in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])
    }
    folder = tmp_path_factory.mktemp("tiny-bert")
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 64, "num_attention_heads": 2, "intermediate_size": 64}
    shape |= {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    config = BertConfig(vocab_size=len(vocabulary), num_hidden_layers=2, **shape)
    model = BertModel(config)
    model.get_input_embeddings().weight.data *= 20  # As in a trained one, words outweigh places.
    model.save_pretrained(folder)
    return str(folder)
