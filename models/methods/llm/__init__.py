"""Asking a language model behind an OpenAI-compatible server. Importing this loads no torch."""

from tinyrel.models.methods.llm.asker import Asker, Tally
from tinyrel.models.methods.llm.method import LanguageModel
from tinyrel.models.methods.llm.prompt import NONE_OF_THE_OTHERS, Option, Question

__all__ = ["NONE_OF_THE_OTHERS", "Asker", "LanguageModel", "Option", "Question", "Tally"]
