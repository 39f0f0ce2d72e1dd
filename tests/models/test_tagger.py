import pickle
import re

import pytest
import torch

from testkit.made_up import save_bert
from tinyrel import Schema, TinyrelError, align
from tinyrel.models.tagger import Label, ModelTagger, Piece, mentions_in

LABELS = ["O", "B-PER", "I-PER", "B-LOC"]
# As in many real models, a word's later piece has a label that means nothing.
ANSWERS = {"Ada": "B-PER", "Love": "I-PER", "##lace": "B-LOC", "Leeds": "B-LOC"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A real BERT with room for 32 tokens, whose weights give each token a fixed label."""
    from transformers import BertConfig, BertForTokenClassification, BertTokenizer

    path = tmp_path_factory.mktemp("tagger")
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *ANSWERS]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(path)
    sizes = {"hidden_size": 4, "num_hidden_layers": 0, "num_attention_heads": 1}
    config = BertConfig(
        vocab_size=len(tokens),
        max_position_embeddings=32,
        id2label=dict(enumerate(LABELS)),
        **sizes,
    )
    model = BertForTokenClassification(config)
    outputs = [LABELS.index(ANSWERS.get(token, "O")) for token in tokens]
    model.bert.embeddings.word_embeddings.weight.data = 10 * torch.eye(4)[outputs]
    model.classifier.weight.data = 3 * torch.eye(4)
    model.save_pretrained(path)
    return path


def test_align_takes_a_models_folder(folder):
    group = {"name": "lives", "head": "Peop", "tail": "Loc", "labels": [{"name": "Live_In"}]}
    schema = Schema(types={"Peop": "Peop", "Loc": "Loc"}, groups=[group])
    texts = ["😀 [SEP] Leeds is home to Ada Lovelace.", "\u200b"]
    [candidate] = align(texts, ner=folder, schema=schema, workers=2)
    assert (candidate.head.text, candidate.tail.text) == ("Ada Lovelace", "Leeds")


def test_a_long_sentence_is_read_to_its_end_with_nothing_lost_or_doubled(folder):
    tagger = pickle.loads(pickle.dumps(ModelTagger(str(folder))))
    sentences = ["so " * shift + "Ada Lovelace of Leeds, " * 15 for shift in range(7)]
    for sentence, mentions in zip(sentences, tagger.tag(sentences), strict=True):
        expected = [match.span() for match in re.finditer("Ada Lovelace|Leeds", sentence)]
        assert [mention[:2] for mention in mentions] == expected


@pytest.mark.parametrize(
    ("labelled", "expected"),
    [
        ("Ada/B-PER| Byron/I-PER| Tom/B-PER| in/O| Leeds/I-LOC", ["Ada Byron", "Tom", "Leeds"]),
        ("Ada/PER| Byron/PER| Leeds/LOC", ["Ada Byron", "Leeds"]),
        ("Ada/B-PER| Byron/E-PER| Tom/I-PER| Ann/S-PER", ["Ada Byron", "Tom", "Ann"]),
        ("Ada/U-PER| Tom/B-PER| Lee/L-PER", ["Ada", "Tom Lee"]),
        ("Ada/PER-B| Byron/PER-I| Tom/PER-B", ["Ada Byron", "Tom"]),
        ("Con/B-ORG|to/B-ORG|so/O|,/O| un/O|real/B-PER", ["Contoso"]),
        ("U/B-LOC|./I-LOC|S/B-LOC|./I-LOC| ,/I-PER", ["U.S."]),
        ("N/B-LOC|./I-LOC|Y/I-LOC|./O| or/O| Rome/B-LOC|./O", ["N.Y.", "Rome"]),
        ("Tim/B-PER| Berners/I-PER|-/O|Lee/B-PER", ["Tim Berners-Lee"]),
        ("Ada/B-PER| -/O| Tom/B-PER|-/O|Leeds/B-LOC|-/O|born/O", ["Ada", "Tom", "Leeds"]),
        ("北京/B-LOC|-/O|上海/B-LOC", ["北京", "上海"]),
        (" /O|在/O|北京/B-LOC|海/B-LOC|淀/M-LOC|区/E-LOC|住/O", ["北京", "海淀区"]),
    ],
)
def test_labelled_tokens_become_mentions(labelled, expected):
    sentence, tokens = "", []
    for text, label in (token.split("/") for token in labelled.split("|")):
        tokens.append(Piece(len(sentence), len(sentence + text), Label.parse(label), 1.0))
        sentence += text
    assert [sentence[start:end] for start, end, *_ in mentions_in(sentence, tokens)] == expected


@pytest.mark.parametrize("labels", [None, ["positive", "negative"]])
def test_another_kind_of_model_is_refused(tmp_path, labels):
    with pytest.raises(TinyrelError, match="was not trained to tag words"):
        ModelTagger(save_bert(tmp_path, ["a text"], labels=labels))


def test_a_folder_with_no_model_is_refused(tmp_path):
    with pytest.raises(TinyrelError, match="cannot load the tagger"):
        ModelTagger(str(tmp_path))
