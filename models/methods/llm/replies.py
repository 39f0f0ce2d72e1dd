"""From a server's reply to a probability for each option."""

import math
import re
import string
from collections.abc import Sequence

from pydantic import BaseModel, Field

# A key must stand alone, since "A" and "I" are words too: "B", "**B**" or "The answer is B."
_KEY = re.compile(
    r"""
    \W* (?i: (?: the | correct | best | final | answer | option | is | 答案 | 选项 | 是 ) \W* )*
    (?P<key> [A-Z] | [0-9]{2,} )
    (?= [ \t]* (?: $ | [\r\n<(（。：）] | [.:)\]}*"`] (?! [A-Za-z0-9] ) | [-–—] \s ) )
    """,
    re.VERBOSE,
)
_END_OF_THINKING = "</think>"
_AROUND_A_KEY = string.whitespace + string.punctuation


class _Alternative(BaseModel):
    token: str
    logprob: float | None = None


class _Token(_Alternative):
    top_logprobs: list[_Alternative] | None = None


class _Logprobs(BaseModel):
    content: list[_Token] | None = None


class _Message(BaseModel):
    content: str | None = None


class Choice(BaseModel):
    """The parts that we read of one of a chat completion's `choices`."""

    message: _Message
    logprobs: _Logprobs | None = None
    finish_reason: str | None = None

    @property
    def text(self) -> str:
        """The answer, without the thinking that a reasoning model puts before it."""
        text = (self.message.content or "").rpartition(_END_OF_THINKING)[2].strip()
        return "" if text.startswith("<think>") else text

    @property
    def was_cut_off_thinking(self) -> bool:
        return self.finish_reason == "length" and not self.text


class Completion(BaseModel):
    choices: list[Choice] = Field(min_length=1)


class Answer(BaseModel):
    """What is kept of a reply."""

    probabilities: list[float] | None
    """None if the reply names no option."""
    has_logprobs: bool = False
    text: str = ""
    """The start of a reply that names no option, to show to the user."""


def read_answer(choice: Choice, keys: Sequence[str]) -> Answer:
    """Without logprobs, the option that the reply names gets probability 1."""
    found = _KEY.match(choice.text)
    if found is None or found["key"] not in keys:
        return Answer(probabilities=None)
    weights = dict.fromkeys(keys, 0.0)
    for alternative in _alternatives_to(found["key"], choice):
        key = alternative.token.strip(_AROUND_A_KEY)
        if key in weights and alternative.logprob is not None:
            weights[key] += math.exp(min(alternative.logprob, 0))
    if weights[found["key"]] > 0:
        total = sum(weights.values())
        return Answer(probabilities=[weights[key] / total for key in keys], has_logprobs=True)
    return Answer(probabilities=[float(key == found["key"]) for key in keys])


def _alternatives_to(key: str, choice: Choice) -> list[_Alternative]:
    """The likeliest tokens at the place where the reply names `key`, if one token spells it."""
    tokens = (choice.logprobs and choice.logprobs.content) or []
    # Some servers list the tokens of the thinking too, though they leave it out of the text.
    thinking, end, answer = "".join(token.token for token in tokens).rpartition(_END_OF_THINKING)
    if (found := _KEY.match(answer)) is None:
        return []
    place = len(thinking) + len(end) + found.start("key")
    for token in tokens:
        place -= len(token.token)
        if place < 0:
            spells_key = token.token.strip(_AROUND_A_KEY) == key
            return (token.top_logprobs or []) if spells_key else []
    return []
