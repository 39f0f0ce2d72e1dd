"""What a walk through a project needs: the tutorial's news, a tagger and a simulated annotator."""

import re
from pathlib import Path

from tinyrel.campaign.consensus import spans_of, swapped
from tinyrel.campaign.people import find_person
from tinyrel.campaign.queue import deal
from tinyrel.campaign.votes import cast_vote

NEWS = Path(__file__).parents[1] / "docs" / "tutorial" / "news"
_NAMES = {
    "person": """Satya Nadella, Ed Catmull, Shigeru Miyamoto, Warren Buffett, Tim Cook, Bill Gates,
        Marie Curie, Tim Berners-Lee, Katherine Johnson, Carl Sagan, Albert Einstein, Grace Hopper,
        Claude Shannon, Alan Turing, Charles Darwin, Richard Feynman, Christine Lagarde,
        Nelson Mandela, Joseph Stiglitz""",
    "organisation": """Google, YouTube, Microsoft, LinkedIn, GitHub, Pixar, Disney, Airbus, Boeing,
        Nintendo, Sony, Apple, Nokia, Samsung, Sorbonne, CERN, NASA, IBM, Bell Labs, Caltech,
        Interpol, IMF""",
    "place": """Redmond, Emeryville, Toulouse, Japan, Kyoto, Omaha, Espoo, China, Paris, Stockholm,
        Geneva, Ithaca, Bern, Wilmslow, Ecuador, Downe, Kent, Pasadena, Tuva, France, Finland,
        Switzerland, Lyon, Johannesburg, Oslo, Norway""",
}
_FACTS = {
    "owns": "Google>YouTube, Microsoft>LinkedIn, Microsoft>GitHub, Disney>Pixar",
    "works_for": """Satya Nadella>Microsoft, Ed Catmull>Pixar, Shigeru Miyamoto>Nintendo,
        Tim Cook>Apple, Marie Curie>Sorbonne, Tim Berners-Lee>CERN, Katherine Johnson>NASA,
        Claude Shannon>Bell Labs, Richard Feynman>Caltech, Christine Lagarde>IMF""",
    "based_in": """Microsoft>Redmond, Pixar>Emeryville, Airbus>Toulouse, Nintendo>Kyoto,
        Nokia>Espoo, CERN>Geneva, Caltech>Pasadena, Interpol>Lyon""",
    "lives_in": """Warren Buffett>Omaha, Marie Curie>Paris, Carl Sagan>Ithaca, Albert Einstein>Bern,
        Alan Turing>Wilmslow, Charles Darwin>Downe, Charles Darwin>Kent,
        Nelson Mandela>Johannesburg""",
    "located_in": """Downe>Kent, Toulouse>France, Kyoto>Japan, Espoo>Finland, Bern>Switzerland,
        Oslo>Norway""",
}


def _split(listed):
    return [item.strip() for item in listed.split(",")]


NAMES = {kind: _split(names) for kind, names in _NAMES.items()}
FACTS = {tuple(pair.split(">")): label for label in _FACTS for pair in _split(_FACTS[label])}
"""Model-labelled: the relation of each head and tail that the news states."""


def right_answer(candidate):
    """The label, and whether the mentions must be swapped for it."""
    pair = (candidate.head.text, candidate.tail.text)
    if pair[::-1] in FACTS:
        return FACTS[pair[::-1]], True
    return FACTS.get(pair, "NA"), False


def label_items(campaign, name, count):
    """A simulated annotator, who is always right, votes on what they are dealt."""
    person = find_person(campaign, name)
    for _ in range(count):
        if not (hand := deal(campaign, person)):
            return
        candidate = hand[0].candidate
        label, swaps = right_answer(candidate)
        spans = swapped(spans_of(candidate)) if swaps else None
        cast_vote(campaign, person, hand[0].number, label, spans=spans)


def save_tagger(folder):
    """Write a real BERT tagger with no layers, whose weights give each word of NAMES its tag."""
    import torch
    from transformers import BertConfig, BertForTokenClassification, BertTokenizer

    tags = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"], "O")
    for kind, tag in {"person": "PER", "organisation": "ORG", "place": "LOC"}.items():
        for name in NAMES[kind]:
            first, *others = re.findall(r"\w+|-", name)
            tags |= {first: f"B-{tag}"} | dict.fromkeys(others, f"I-{tag}")
    labels = sorted(set(tags.values()))
    vocabulary = {token: number for number, token in enumerate(tags)}
    BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    sizes = {"hidden_size": len(labels), "num_hidden_layers": 0, "num_attention_heads": 1}
    config = BertConfig(vocab_size=len(tags), id2label=dict(enumerate(labels)), **sizes)
    model, axes = BertForTokenClassification(config), torch.eye(len(labels))
    outputs = [labels.index(tag) for tag in tags.values()]
    model.bert.embeddings.word_embeddings.weight.data = 10 * axes[outputs]
    model.classifier.weight.data = 3 * axes
    model.save_pretrained(folder)
    return str(folder)
