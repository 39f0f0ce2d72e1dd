"""Many questions put to one model: from the cache where possible, and several at a time."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue

from tinyrel.errors import TinyrelError
from tinyrel.models.methods.llm.address import base_address, excerpt
from tinyrel.models.methods.llm.cache import digest_of, opened_cache
from tinyrel.models.methods.llm.chat import Chat
from tinyrel.models.methods.llm.connection import Connection
from tinyrel.models.methods.llm.prompt import Question
from tinyrel.models.methods.llm.replies import Answer, read_answer
from tinyrel.runtime.background import in_background
from tinyrel.runtime.progress import warn

MAX_CONCURRENCY = 256


@dataclass
class Tally:
    """What became of an Asker's questions so far."""

    questions: int = 0
    sent: int = 0
    """The others were in the cache, or had only one option."""
    unanswered: int = 0
    """The reply named no option."""
    without_logprobs: int = 0
    """The reply named an option, which got probability 1 for want of anything better."""

    def __str__(self) -> str:
        words = f"Of {self.questions:,} questions, {self.sent:,} were sent to the server"
        words += f" and {self.unanswered:,} got an answer that names no class."
        if self.without_logprobs:
            words += f" {self.without_logprobs:,} answers had no logprobs, and so no confidence."
        return words


class Asker:
    """Asks `model` at the OpenAI-compatible `server`. A server of one model needs no name for it.

    `timeout` is in seconds, for each request. The server is first contacted by `choose`.
    """

    def __init__(
        self, server: str, model: str | None = None, *, concurrency: int = 8, timeout: float = 600
    ) -> None:
        if not 1 <= concurrency <= MAX_CONCURRENCY:
            raise TinyrelError(f"the concurrency must be from 1 to {MAX_CONCURRENCY}")
        self.address, self.model = base_address(server), model
        self.concurrency, self.timeout = concurrency, timeout
        self.tally = Tally()
        self._chat: Chat | None = None

    def choose(self, questions: Iterable[Question]) -> list[list[float] | None]:
        """For each question, its options' probabilities, or None if the reply names no option.

        An option outside the server's 20 likeliest tokens gets 0. Raises TinyrelError if the
        server fails for good; the answers that came before then are in the cache.
        """
        questions = list(questions)
        if not all(question.options for question in questions):
            raise TinyrelError("a question needs at least one option")
        answers = iter(self._answers([each for each in questions if len(each.options) > 1]))
        self.tally.questions += len(questions)
        return [
            self._counted(next(answers)) if len(question.options) > 1 else [1.0]
            for question in questions
        ]

    def _counted(self, answer: Answer) -> list[float] | None:
        if answer.probabilities is None:
            if not self.tally.unanswered:
                warn(f"Some answers of the model name no class. The first is {answer.text!r}.")
            self.tally.unanswered += 1
        elif not answer.has_logprobs:
            self.tally.without_logprobs += 1
        return answer.probabilities

    def _answers(self, questions: list[Question]) -> list[Answer]:
        if not questions:
            return []
        connection = Connection(self.address, self.timeout, self.concurrency)
        with closing(connection), opened_cache() as cache:
            self._chat = chat = self._chat or Chat.start(connection, self.model)
            model = chat.answering_model
            digests = [digest_of(self.address, model, each.messages()) for each in questions]
            known = {digest: answer for digest in digests if (answer := cache.get(digest))}
            missing = {d: q for d, q in zip(digests, questions, strict=True) if d not in known}
            for digest, answer in _ask_all(chat, connection, missing, self.concurrency):
                cache.put(digest, answer)
                known[digest] = answer
                self.tally.sent += 1
        return [known[digest] for digest in digests]


def _ask_all(
    chat: Chat, connection: Connection, questions: Mapping[bytes, Question], concurrency: int
) -> Iterator[tuple[bytes, Answer]]:
    """Each answer as it arrives. Unlike a thread pool's, these threads cannot hold up Ctrl-C."""
    waiting: SimpleQueue[bytes] = SimpleQueue()
    arrived: SimpleQueue[tuple[bytes, Answer | Exception]] = SimpleQueue()
    for digest in questions:
        waiting.put(digest)

    def work() -> None:
        with suppress(Empty):
            while True:
                digest = waiting.get_nowait()
                try:
                    arrived.put((digest, _ask(chat, connection, questions[digest])))
                except Exception as error:
                    arrived.put((digest, error))
                    return

    for _ in range(min(concurrency, len(questions))):
        in_background(work)
    for _ in questions:
        digest, outcome = arrived.get()
        if isinstance(outcome, Exception):
            raise outcome
        yield digest, outcome


def _ask(chat: Chat, connection: Connection, question: Question) -> Answer:
    choice = chat.complete(connection, question.messages())
    answer = read_answer(choice, question.keys)
    if answer.probabilities is None:
        answer.text = excerpt(choice.text, 80)
    return answer
