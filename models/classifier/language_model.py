"""The options' probabilities from a language model, in place of the cascade."""

from collections.abc import Sequence

import torch
from torch import Tensor

from tinyrel.instance import Instance
from tinyrel.models.classifier.menu import Menu
from tinyrel.models.methods.llm import NONE_OF_THE_OTHERS, Asker, Option, Question
from tinyrel.schema import REJECT

_EXAMPLES_SHOWN = 3
_BAD_CANDIDATE = "The sentence is garbled, or a marked mention is only part of a word or a name."


def ask(
    asker: Asker, menu: Menu, examples: Sequence[Instance], queries: list[Instance], groups: Tensor
) -> Tensor:
    """[queries, options]. A row is all zeros where the reply names no option."""
    options = [_options(menu, group, examples) for group in range(len(menu.names))]
    questions = map(Question, queries, (options[group] for group in groups.tolist()))
    probabilities = torch.zeros(len(queries), menu.width)
    for row, answer in enumerate(asker.choose(questions)):
        if answer:
            probabilities[row, : len(answer)] = torch.tensor(answer)
    return probabilities


def _options(menu: Menu, group: int, examples: Sequence[Instance]) -> list[Option]:
    own = [example for example in examples if example.group == menu.names[group]]
    options = []
    for option in menu.options[group]:
        shown = [example for example in own if example.label == option.label][:_EXAMPLES_SHOWN]
        statement = option.statement
        if not option.is_fact:
            statement = _BAD_CANDIDATE if option.label == REJECT else NONE_OF_THE_OTHERS
        if option.is_turned:
            shown = [example.turned() for example in shown]
            statement = statement and "{tail}".join(
                part.replace("{tail}", "{head}") for part in statement.split("{head}")
            )
        options.append(Option(statement, shown))
    return options
