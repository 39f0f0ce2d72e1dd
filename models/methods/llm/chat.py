"""The two calls of OpenAI's interface that we use, and the ways in which servers differ in them."""

import re
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from tinyrel.models.methods.llm.address import excerpt
from tinyrel.models.methods.llm.connection import Connection
from tinyrel.models.methods.llm.prompt import Messages
from tinyrel.models.methods.llm.replies import Choice, Completion

ANSWER_TOKENS = 16
THINKING_TOKENS = 4096

_SYSTEM_ROLE = "system"
# What the chat templates of Gemma and Mistral say about a system message.
_NO_SYSTEM_ROLE = re.compile("system role|roles must alternate", re.IGNORECASE)


class _Listed(BaseModel):
    id: str


class _Listing(BaseModel):
    data: list[_Listed]


@dataclass
class Chat:
    """One model on a server, and what we have learnt about the requests that it takes."""

    model: str
    """The name that requests carry."""
    answering_model: str
    """The model that really answers. A server of one model may accept any name."""
    refused: set[str] = field(default_factory=set)
    """The optional parameters that the server has turned down."""
    max_tokens: int = ANSWER_TOKENS

    @classmethod
    def start(cls, connection: Connection, model: str | None) -> "Chat":
        """Look up the server's models. A wrong address fails here, with no retries."""
        reply = connection.send_once("models")
        if reply.failure:
            raise connection.error(f"{reply.failure}; is it running?")
        if reply.status in (429, 503):  # It is busy, or still loading its model.
            reply = connection.send("models")
        try:
            listed = [each.id for each in _Listing.model_validate(reply.json()).data]
        except ValidationError:
            listed = []  # Not every server has a list.
        if len(listed) == 1:
            return cls(model or listed[0], listed[0])
        if model:
            return cls(model, model)
        if listed:
            raise connection.error(f"choose --served-model among {excerpt(', '.join(listed))}")
        cause = "it lists no models" if reply.status == 200 else reply.description
        raise connection.error(f"{cause}; name a model with --served-model")

    def complete(self, connection: Connection, messages: Messages) -> Choice:
        limit = self.max_tokens
        choice = self._complete(connection, messages, limit)
        if choice.was_cut_off_thinking and limit < THINKING_TOKENS:
            self.max_tokens = THINKING_TOKENS
            return self._complete(connection, messages, THINKING_TOKENS)
        return choice

    def _complete(self, connection: Connection, messages: Messages, max_tokens: int) -> Choice:
        optional: dict[str, dict[str, Any]] = {
            "temperature": {"temperature": 0},
            "logprobs": {"logprobs": True, "top_logprobs": 20},
            "max_tokens": {"max_tokens": max_tokens},
        }
        sent = [name for name in optional if name not in self.refused]
        if _SYSTEM_ROLE in self.refused:
            messages = [{"role": "user", "content": "\n\n".join(m["content"] for m in messages)}]
        body: dict[str, Any] = {"model": self.model, "messages": messages}
        for name in sent:
            body |= optional[name]
        reply = connection.send("chat/completions", body)
        if reply.status == 200:
            try:
                return Completion.model_validate(reply.json()).choices[0]
            except ValidationError:
                cause = f"its reply is not a chat completion ({excerpt(reply.message, 100)})"
                raise connection.error(cause) from None
        # Reasoning models, above all, refuse some parameters. They name the one at fault.
        named = [name for name in sent if name in reply.message.lower()]
        if len(messages) > 1 and _NO_SYSTEM_ROLE.search(reply.message):
            named.append(_SYSTEM_ROLE)
        if reply.status in (400, 403, 422) and named:
            self.refused.update(named)
            return self._complete(connection, messages, max_tokens)
        raise connection.error(reply.description)
