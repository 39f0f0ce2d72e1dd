"""Pretrained transformers, by Hugging Face name or folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import nn

from tinyrel.errors import TinyrelError
from tinyrel.models.common.fingerprints import files_fingerprint
from tinyrel.models.parts import DataTraits, Preset

CHINESE_BERT = "google-bert/bert-base-chinese"
ENGLISH_BERT = "google-bert/bert-base-uncased"
ENGLISH_ROBERTA = "FacebookAI/roberta-base"
ENGLISH_LARGE = "FacebookAI/roberta-large"
MULTILINGUAL_LARGE = "FacebookAI/xlm-roberta-large"
ENGLISH_JUDGE = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
ENGLISH_LARGE_JUDGE = "MoritzLaurer/deberta-v3-large-zeroshot-v2.0"
MULTILINGUAL_JUDGE = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"

# A clone of a model on the Hub often holds its weights again for other frameworks.
_OTHER_WEIGHTS = (".h5", ".msgpack", ".onnx", ".ot", ".tflite")


def default_bert(data: DataTraits) -> str:
    return CHINESE_BERT if data.chinese else ENGLISH_BERT


def large_encoder(data: DataTraits) -> str:
    return MULTILINGUAL_LARGE if data.chinese else ENGLISH_LARGE


def sentence_encoders(data: DataTraits, preset: Preset) -> list[str]:
    """What a classifier reads unmarked sentences with."""
    usual = CHINESE_BERT if data.chinese else ENGLISH_ROBERTA
    return [usual, large_encoder(data)] if preset == "best" else [usual]


def default_judge(data: DataTraits, preset: Preset) -> str:
    if data.chinese:
        return MULTILINGUAL_JUDGE
    return ENGLISH_LARGE_JUDGE if preset == "best" else ENGLISH_JUDGE


def load_pretrained(name: str, **options: Any) -> tuple[Any, Any]:
    """The tokenizer and the model, in float32 and evaluation mode."""
    from transformers import AutoModel, AutoTokenizer

    with _explaining_failure(name), transformers_silenced():
        model = AutoModel.from_pretrained(name, dtype=torch.float32, **options)
        tokenizer = AutoTokenizer.from_pretrained(name)
    if None in (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.mask_token_id):
        raise TinyrelError(f"{name!r} is not a BERT-like encoder: it lacks CLS, SEP or MASK tokens")
    # Nothing reads the pooler, and a checkpoint without one would get new random weights each time.
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    return tokenizer, model.eval()


def load_entailment_model(name: str) -> tuple[Any, Any, int]:
    """The tokenizer, the model, and which of its outputs means entailment."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    with _explaining_failure(name), transformers_silenced():
        model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32)
        tokenizer = AutoTokenizer.from_pretrained(name, split_special_tokens=True)
    for output, label in model.config.id2label.items():
        if label.lower().startswith("entail"):
            return tokenizer, model.eval(), output
    raise TinyrelError(f"{name!r} is not an entailment model: none of its labels is 'entailment'")


def weights_version(name: str) -> str:
    """It changes when the weights do: a hash of a file or folder, or else the Hub's commit."""
    if Path(name).exists():
        files = model_files(Path(name).absolute())
        return _files_version(tuple((file, file.stat().st_ctime_ns) for file in files))
    return _hub_version(name)


@cache
def _files_version(files: tuple[tuple[Path, int], ...]) -> str:
    """Each fold asks again, so files are read again only if their time of change has moved."""
    return files_fingerprint(file for file, _ in files)


@cache
def _hub_version(name: str) -> str:
    from huggingface_hub import hf_hub_download

    with _explaining_failure(name), transformers_silenced():
        # The cache keeps each file in a folder that is named after the commit.
        return Path(hf_hub_download(name, "config.json")).parent.name


def model_files(path: Path) -> list[Path]:
    """A lone file, or a folder's files. Sub-folders and hidden files are no part of a model."""
    inside = [path] if path.is_file() else sorted(path.glob("[!.]*"))
    return [file for file in inside if file.is_file() and file.suffix not in _OTHER_WEIGHTS]


def keep_layers(model: Any, count: int) -> None:
    """Drop all but the first `count` layers of a model that keeps them in a list."""
    depth = model.config.num_hidden_layers
    if count > depth:
        raise TinyrelError(f"cannot keep {count} layers of {model.name_or_path}: it has {depth}")
    for module in model.modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            del module[count:]
            break
    # A model whose layers share their weights, such as ALBERT, counts them by this alone.
    model.config.num_hidden_layers = count


@contextmanager
def _explaining_failure(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise TinyrelError(
            f"cannot load the encoder {name!r}: {str(error).splitlines()[0]} "
            "Give a Hugging Face name or a model's folder; `--encoder ngrams` needs no download."
        ) from None


@contextmanager
def transformers_silenced() -> Iterator[None]:
    """Loading an encoder without its language-model head would print a long report."""
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
