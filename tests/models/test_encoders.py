import gzip
import struct

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.models.helpers import CPU, config
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance, Span
from tinyrel.models.common.traits import is_chinese
from tinyrel.models.encoders.base import take
from tinyrel.models.encoders.frozen.pretrained import PretrainedViews, shared_views
from tinyrel.models.encoders.frozen.reader import Reading
from tinyrel.models.encoders.marking import RELATION_REGIONS, region_shares
from tinyrel.models.encoders.static.vectors import load_vectors
from tinyrel.models.encoders.tokens import split_words, tokenize
from tinyrel.models.training.fitting import build_model


def views_of(folder, **settings):
    return PretrainedViews(Reading.of(folder, config(max_tokens=50, **settings)))


def regions_of(marked):
    [shares] = region_shares([marked], RELATION_REGIONS, CPU)
    positions = (row.nonzero()[:, 0].tolist() for row in shares)
    return dict(zip(RELATION_REGIONS, positions, strict=True))


def relation(text, head, tail):
    head, tail = (Span(start, end, text[start:end]) for start, end in (head, tail))
    return Instance(text=text, head=head, tail=tail)


@st.composite
def relations(draw):
    text = draw(st.text("ab 钙，😀\u200b\n𠀀", min_size=1, max_size=300))
    starts = [draw(st.integers(0, len(text) - 1)) for _ in range(2)]
    return relation(text, *((at, draw(st.integers(at + 1, len(text)))) for at in starts))


@given(relations())
def test_no_mention_is_ever_lost(instance):
    tokens = tokenize(instance, split_words, "?", limit=12)
    assert len(tokens.items) <= 12
    assert all(0 <= start < end <= len(tokens.items) for start, end in tokens.mentions)


def test_the_window_keeps_far_mentions_whole_and_obeys_offsets():
    text = "贫血" + "啊" * 200 + "贫血" + "哦" * 900 + "菠菜好"
    tokens = tokenize(relation(text, (202, 204), (1104, 1106)), split_words, "?", limit=40)
    (head_start, head_end), tail = tokens.mentions
    assert tokens.items[head_start - 1 : head_end + 1] == list("啊贫血哦")
    assert tokens.items[slice(*tail)] == list("菠菜")


def test_the_language_is_told_from_the_sentences(sample, toy):
    assert is_chinese(sample.instances)
    assert not is_chinese(toy())


@pytest.mark.parametrize(("dropout", "fixed_shapes"), [(0, False), (0.2, False), (0.2, True)])
def test_the_cnn_has_the_values_and_gradients_of_a_convolution(sample, dropout, fixed_shapes):
    encoder = build_model(config(dropout=dropout), CPU).encoder.double()
    encoder.fixed_shapes = fixed_shapes
    inputs = encoder.prepare(sample.instances[::5]) | {"noise": 1000 * torch.arange(36)}
    words, positions, mask = encoder.embed(inputs)
    states = encoder.convolution(torch.cat([words, positions], 2).mT).relu().mT
    plain = states.masked_fill(~mask[..., None], -torch.inf).amax(1)
    torch.testing.assert_close(encoder(inputs), plain)
    weights = list(encoder.parameters())
    expected = torch.autograd.grad(plain.square().sum(), weights)
    torch.testing.assert_close(
        torch.autograd.grad(encoder(inputs).square().sum(), weights), expected
    )


@pytest.mark.parametrize("name", ["cnn", "lstm", "transformer"])
def test_a_vector_does_not_depend_on_its_batch(name, sample):
    encoder = build_model(config(encoder=name), CPU).encoder.eval()
    inputs = encoder.prepare(sample.instances[:40])
    shortest = int(inputs["lengths"].argmin())
    alone = encoder(take(inputs, slice(shortest, shortest + 1)))[0]
    torch.testing.assert_close(encoder(inputs)[shortest], alone, atol=1e-5, rtol=1e-4)


TEXT_VECTORS = "The 1 2 3\r\n钙 4 5 6 \r\nthe 7 8 9\r\n".encode()
BINARY_VECTORS = (
    b"The " + struct.pack("<3f", 1, 2, 3) + "\n钙 ".encode() + struct.pack("<3f", 4, 5, 6)
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", b"\xef\xbb\xbf" + TEXT_VECTORS),
        ("word2vec.vec", b"3 3\n" + TEXT_VECTORS),
        ("marked.vec", b"\xef\xbb\xbf3 3\n" + TEXT_VECTORS),
        ("word2vec.bin", b"2 3\n" + BINARY_VECTORS),
        ("word2vec.bin.gz", gzip.compress(b"2 3\n" + BINARY_VECTORS)),
        ("gbk.txt", (TEXT_VECTORS.decode() + "菠菜 1 1 1\n维生素 2 2 2\n").encode("gbk")),
        ("glove.JSON", '{"the": [1, 2, 3], "钙": [4, 5, 6]}'.encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_vector_files_load(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    vectors = load_vectors(str(tmp_path / name))
    the, calcium, unseen, other = vectors.table[vectors.split("THE钙 unseen other")].tolist()
    assert (the, calcium) == ([1, 2, 3], [4, 5, 6])
    assert unseen != other


def test_vectors_that_are_not_numbers_are_refused(tmp_path):
    (tmp_path / "null.json").write_text('{"the": [null, 0.2]}')
    with pytest.raises(TinyrelError, match="finite numbers"):
        load_vectors(str(tmp_path / "null.json"))


def test_a_broken_vector_file_is_named(tmp_path):
    (tmp_path / "cut.txt").write_text("the 1 2 3\nof 4 5\n")
    with pytest.raises(TinyrelError, match=r"cut\.txt, after 1 words: .*3 numbers"):
        load_vectors(str(tmp_path / "cut.txt"))


def test_cached_features_equal_fresh_ones_and_need_no_model(tiny_bert, sample):
    views = views_of(tiny_bert)
    fresh = views.views(sample.instances[:20], CPU, keep=True)
    views.model = None
    cached = views.views(sample.instances[:20][::-1], CPU, keep=True)
    assert all(torch.equal(cached[name].flip(0), fresh[name]) for name in fresh)


def test_one_changed_weight_gives_another_cache(tiny_bert, tmp_path):
    views = views_of(tiny_bert)
    views.model.get_input_embeddings().weight.data[77, 5] += 0.001
    views.model.save_pretrained(tmp_path)
    views.marker.tokenizer.save_pretrained(tmp_path)
    assert views_of(str(tmp_path)).fingerprint != views.fingerprint


def test_a_checkpoint_without_a_pooler_keeps_its_fingerprint(tiny_bert, tmp_path):
    from transformers import AutoTokenizer, BertModel

    BertModel.from_pretrained(tiny_bert, add_pooling_layer=False).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(tiny_bert).save_pretrained(tmp_path)
    first, second = (views_of(str(tmp_path)) for _ in range(2))
    assert first.fingerprint == second.fingerprint


def test_special_tokens_in_a_sentence_stay_text(tiny_bert):
    marker = views_of(tiny_bert).marker
    marked = marker.mark(relation("贫血[MASK][SEP]" + "多" * 900 + "菠菜", (0, 2), (913, 915)))
    ids, regions = marked.ids, regions_of(marked)
    masks = [at for at, token in enumerate(ids) if token == marker.tokenizer.mask_token_id]
    assert masks == regions["cloze 0"] + regions["cloze 1"]
    assert marker.tokenizer.convert_ids_to_tokens([ids[at] for at in regions["mention 1"]]) == [
        "菠",
        "菜",
    ]


@pytest.mark.parametrize(
    ("head", "tail", "expected"),
    [
        (
            (0, 2),
            (8, 10),
            {"between": "】的人可以多吃", "near": "的人可以多吃。", "marks 1": "《》"},
        ),
        ((8, 10), (0, 2), {"between": "》的人可以多吃", "mention 0": "菠菜", "marks 0": "【】"}),
        (
            (0, 2),
            (2, 4),
            {"between": "】", "near": "可以多吃菠菜", "all": "贫血的人可以多吃菠菜。"},
        ),
        ((0, 4), (1, 2), {"mention 0": "贫血的人", "mention 1": "血", "between": "》"}),
    ],
)
def test_each_region_holds_its_own_tokens(tiny_bert, head, tail, expected):
    marker = views_of(tiny_bert).marker
    marked = marker.mark(relation("贫血的人可以多吃菠菜。", head, tail))
    tokens, regions = marker.tokenizer.convert_ids_to_tokens(marked.ids), regions_of(marked)
    assert {name: "".join(tokens[at] for at in regions[name]) for name in expected} == expected


def test_a_vocabulary_without_capitals_still_tells_vitamins_apart(uncapitalised_bert):
    text = "维生素A E B12“Café”"
    marker = views_of(uncapitalised_bert).marker
    tokens = marker.tokenizer.convert_ids_to_tokens(marker.split(text))
    assert tokens == [*"维生素", "a", "e", "b12", '"', "cafe", '"']
    assert load_vectors(uncapitalised_bert).split(text) == marker.split(text)


@given(text=st.text("the cue1x贫血，.[]\t\n\x1c\u3000\u0301É", max_size=30))
def test_splitting_word_by_word_gives_the_tokenizers_own_ids(tiny_bert, text):
    marker = shared_views(Reading.of(tiny_bert, config())).marker
    assert marker.split(text) == marker.tokenizer.backend_tokenizer.encode(text).ids[1:-1]


def test_loading_an_encoder_leaves_the_settings_of_transformers_alone(tiny_bert):
    from transformers.utils import logging

    before = logging.get_verbosity(), logging.is_progress_bar_enabled()
    views_of(tiny_bert)
    assert (logging.get_verbosity(), logging.is_progress_bar_enabled()) == before == (30, True)


def test_dropout_zeroes_its_share_and_keeps_the_mean(sample):
    encoder = build_model(config(dropout=0.2), CPU).encoder
    inputs = encoder.prepare(sample.instances)
    whole, _, mask = encoder.embed(inputs)
    noise = torch.randint(2**31, (len(mask),), generator=torch.Generator().manual_seed(0))
    scales = (encoder.embed(inputs | {"noise": noise})[0] / whole)[mask]
    assert scales.eq(0).float().mean() == pytest.approx(0.2, abs=0.005)
    assert scales.mean() == pytest.approx(1, abs=0.005)
    assert torch.equal(encoder.eval().embed(inputs | {"noise": noise})[0], whole)
