"""Pretrained transformers, by Hugging Face name or folder."""

from collections.abc import Callable
from typing import Any

from tinyrel.errors import TinyrelError

CHINESE_BERT = "google-bert/bert-base-chinese"
ENGLISH_BERT = "google-bert/bert-base-uncased"
ENGLISH_LARGE = "FacebookAI/roberta-large"
MULTILINGUAL_LARGE = "FacebookAI/xlm-roberta-large"


def fast_precision(device: Any) -> Any:
    """A 16-bit type that the device multiplies natively, thrice as fast, or else float32."""
    import torch

    if device.type == "cuda":
        return torch.float16
    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def load_pretrained(name: str) -> tuple[Any, Any]:
    """The tokenizer and the model, in float32 and evaluation mode."""
    import torch
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        model = AutoModel.from_pretrained(name, dtype=torch.float32)
        tokenizer = AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise TinyrelError(
            f"cannot load the encoder {name!r}: {str(error).splitlines()[0]} "
            "Give a Hugging Face name or a model's folder; `--encoder ngrams` needs no download."
        ) from None
    if None in (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.mask_token_id):
        raise TinyrelError(f"{name!r} is not a BERT-like encoder: it lacks CLS, SEP or MASK tokens")
    # Nothing reads the pooler, and a checkpoint without one would get new random weights each time.
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    return tokenizer, model.eval()


def splitter(tokenizer: Any) -> Callable[[str], list[int]]:
    """Text to token ids. A literal `[MASK]` or `[SEP]` in a sentence stays ordinary text."""
    from tokenizers import models, pre_tokenizers

    backend = tokenizer.backend_tokenizer
    if isinstance(backend.model, models.Unigram):
        # SentencePiece would put a space before each piece of a sentence, even in Chinese.
        backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="never")
    backend.no_truncation()
    backend.no_padding()
    backend.encode_special_tokens = True
    return lambda text: backend.encode(text, add_special_tokens=False).ids


def keep_layers(model: Any, count: int) -> None:
    """Drop all but the first `count` layers of a model that keeps them in a list."""
    from torch import nn

    for module in model.modules():
        if isinstance(module, nn.ModuleList) and len(module) == model.config.num_hidden_layers:
            del module[count:]
            model.config.num_hidden_layers = len(module)
            return
