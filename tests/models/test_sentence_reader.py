from itertools import combinations

import pytest
import torch

from tinyrel import Instance, Span
from tinyrel.models.encoders.frozen.sentence_reader import shared_reader

CPU = torch.device("cpu")


def pairs(text):
    """Every pair of the text's words."""
    words, at = [], 0
    for word in text.split(" "):
        words.append(Span(at, at + len(word), word))
        at += len(word) + 1
    return [Instance(text=text, head=head, tail=tail) for head, tail in combinations(words, 2)]


@pytest.fixture
def reader(tiny_bert):
    return shared_reader(tiny_bert)


def test_the_views_are_the_models_own_states_and_attention(reader):
    text = "some cue1 very often here"
    row = Instance(text=text, head=Span(21, 25, "here"), tail=Span(0, 9, "some cue1"))
    views = reader.views(reader.read([row], CPU, keep=False), turned=False)
    ids = reader.tokenizer(text, return_tensors="pt")
    output = reader.model(**ids, output_hidden_states=True, output_attentions=True)
    states = torch.stack(output.hidden_states[1:]).mean(0)[0]
    weights = torch.cat(output.attentions, 1)[0]  # [heads, from, to]
    head, tail = weights[:, 5], weights[:, 1:3].mean(1)
    attention = [head[:, 1:3].sum(1), tail[:, 5], (head * tail).sqrt()[:, 1:6].sum(1)]
    wanted = states[5], states[1:3].mean(0), states[3:5].mean(0), torch.cat(attention).sqrt()
    for view, expected in zip(views, wanted, strict=False):
        assert torch.allclose(view[0], expected.float(), atol=0.05)
    assert not views.head_first


def test_a_sentence_is_read_once_and_its_pairs_do_not_affect_each_other(reader, monkeypatch):
    rows = pairs("the cue1 of cue2 here") + pairs("a cue3 there now")
    alone = torch.cat([reader.read([row], CPU, keep=False) for row in rows])
    read, forward = [], reader.model.forward
    monkeypatch.setattr(
        reader.model, "forward", lambda ids, **k: read.extend(ids) or forward(ids, **k)
    )
    together = reader.read(rows + [row.turned() for row in rows], CPU, keep=False)
    assert len(read) == 2
    assert torch.allclose(together[: len(rows)], alone, atol=0.05)
    turned = reader.views(together[: len(rows)], turned=True)
    for one, other in zip(turned, reader.views(together[len(rows) :], turned=False), strict=True):
        assert one.equal(other)


def test_the_cache_gives_what_was_read(reader):
    rows = pairs("many cue4 so then")
    fresh = reader.read(rows, CPU, keep=True)
    assert fresh.equal(reader.read(rows, CPU, keep=True))


@pytest.mark.parametrize(
    ("text", "head", "tail"),
    [
        ("cue1 " + "very " * 3000 + "cue2", (0, 4), (15_005, 15_009)),
        ("\u200b\u200b", (0, 1), (1, 2)),
        ("cue1 [SEP] cue2 ", (0, 2), (15, 16)),
        ("cue1 of cue2", (0, 12), (5, 7)),
    ],
    ids=["long", "invisible", "part of a word", "nested"],
)
def test_any_pair_has_finite_views(reader, text, head, tail):
    row = Instance(
        text=text, head=Span(*head, text[slice(*head)]), tail=Span(*tail, text[slice(*tail)])
    )
    encoded = reader.read([row], CPU, keep=False)
    assert encoded.isfinite().all()
    assert reader.views(encoded, turned=False).between.any()
