"""Made-up sentences, and untrained BERTs of any size, so that nothing has to be downloaded."""

import random

import torch

from tinyrel.instance import Instance, Span
from tinyrel.models.encoders.tokens import split_words

FILLER = "the a of some many very often here there now and but so then also still just".split()  # noqa: SIM905


def made_up(classes=8, size=14, groups=2, events=False, seed=0, filler=6):
    """Sentences in which one word, between the mentions or as the trigger, gives the class.

    Up to `filler` other words come before the mentions, and as many after them.
    """
    rng = random.Random(seed)
    instances = []
    for number in range(classes * size):
        label = number % classes
        before, after = (" ".join(rng.choices(FILLER, k=rng.randint(1, filler))) for _ in range(2))
        words = [f"x{rng.randrange(999)}", f"cue{label}", f"y{rng.randrange(999)}"]
        text = f"{before} {' '.join(words)} {after} ."
        head, cue, tail = (Span(text.index(w), text.index(w) + len(w), w) for w in words)
        spans = {"trigger": cue} if events else {"head": head, "tail": tail}
        group = f"G{label % groups}" if groups else None
        instances.append(Instance(text=text, label=f"L{label}", group=group, **spans))
    return instances


def made_up_chinese(classes, size, seed=0):
    """Random Chinese characters, at about TinyRel-CM's lengths. One character gives the class."""
    rng = random.Random(seed)
    characters = [chr(0x4E00 + number) for number in range(2000)]
    instances = []
    for number in range(classes * size):
        label, length = number % classes, max(12, round(rng.lognormvariate(4.05, 0.57)))
        letters = rng.choices(characters[classes:], k=length)
        first = rng.randrange(length - 8)
        second = rng.randrange(first + 4, length - 2)
        letters[first + 3] = characters[label]
        text = "".join(letters)
        head, tail = (Span(at, at + 3, text[at : at + 3]) for at in (first, second))
        instances.append(Instance(text=text, label=f"L{label}", head=head, tail=tail))
    return instances


def save_bert(folder, texts, *, layers=2, width=64, lower_case=True, labels=None):
    """Write a BERT with random weights whose vocabulary is the words of `texts`.

    With `labels`, such as ["entailment", "neutral"], it classifies pairs of sentences.
    """
    from transformers import BertConfig, BertForSequenceClassification, BertModel, BertTokenizer

    words = sorted({word for text in [*texts, "【】《》[]<>,"] for word in split_words(text)})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    BertTokenizer(vocab=vocabulary, do_lower_case=lower_case).save_pretrained(folder)
    config = BertConfig(
        vocab_size=len(vocabulary),
        num_hidden_layers=layers,
        hidden_size=width,
        num_attention_heads=max(2, width // 64),
        intermediate_size=width if width <= 64 else 4 * width,
        hidden_dropout_prob=0,
        attention_probs_dropout_prob=0,
    )
    torch.manual_seed(0)
    if labels:
        config.id2label = dict(enumerate(labels))
    model = BertForSequenceClassification(config) if labels else BertModel(config)
    model.get_input_embeddings().weight.data *= 20  # As in a trained one, words outweigh places.
    model.save_pretrained(folder)
    return str(folder)
