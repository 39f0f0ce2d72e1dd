"""Few-shot relation data, from web pages to a published, benchmarked dataset."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

_MODULES = {
    "tinyrel.instance": ["Instance", "Span"],
    "tinyrel.schema": ["Schema", "load_schema"],
    "tinyrel.errors": ["TinyrelError"],
    "tinyrel.sources": ["Source", "load_source"],
    "tinyrel.io.reading": ["text_encoding"],
    "tinyrel.publish.loading": ["load_dataset"],
    "tinyrel.episodes": ["Episodes", "sample_episodes"],
    "tinyrel.evaluation": ["evaluate"],
    "tinyrel.crawlers.crawl": ["crawl"],
    "tinyrel.crawlers.extract": ["extract"],
    "tinyrel.crawlers.align": ["align"],
    "tinyrel.crawlers.propose": ["propose"],
    "tinyrel.models.benchmark": ["Results", "run_benchmark"],
    "tinyrel.models.compare": ["compare_runs"],
    "tinyrel.models.experiment": ["run_experiment"],
    "tinyrel.models.model_folder": ["train_model"],
    "tinyrel.models.classifier": ["Classifier", "cross_validate", "learning_curve"],
    "tinyrel.facts": ["Fact", "find_facts", "write_facts"],
    "tinyrel.models.config": ["Config"],
    "tinyrel.models.encoders.base": ["Encoder"],
    "tinyrel.models.methods.base": ["Method", "VectorMethod"],
    "tinyrel.models.methods.text": ["TextMethod"],
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names}

if TYPE_CHECKING:
    # Editors and type checkers read these. A test keeps them equal to the table above.
    from tinyrel.crawlers.align import align as align
    from tinyrel.crawlers.crawl import crawl as crawl
    from tinyrel.crawlers.extract import extract as extract
    from tinyrel.crawlers.propose import propose as propose
    from tinyrel.episodes import Episodes as Episodes
    from tinyrel.episodes import sample_episodes as sample_episodes
    from tinyrel.errors import TinyrelError as TinyrelError
    from tinyrel.evaluation import evaluate as evaluate
    from tinyrel.facts import Fact as Fact
    from tinyrel.facts import find_facts as find_facts
    from tinyrel.facts import write_facts as write_facts
    from tinyrel.instance import Instance as Instance
    from tinyrel.instance import Span as Span
    from tinyrel.io.reading import text_encoding as text_encoding
    from tinyrel.models.benchmark import Results as Results
    from tinyrel.models.benchmark import run_benchmark as run_benchmark
    from tinyrel.models.classifier import Classifier as Classifier
    from tinyrel.models.classifier import cross_validate as cross_validate
    from tinyrel.models.classifier import learning_curve as learning_curve
    from tinyrel.models.compare import compare_runs as compare_runs
    from tinyrel.models.config import Config as Config
    from tinyrel.models.encoders.base import Encoder as Encoder
    from tinyrel.models.experiment import run_experiment as run_experiment
    from tinyrel.models.methods.base import Method as Method
    from tinyrel.models.methods.base import VectorMethod as VectorMethod
    from tinyrel.models.methods.text import TextMethod as TextMethod
    from tinyrel.models.model_folder import train_model as train_model
    from tinyrel.publish.loading import load_dataset as load_dataset
    from tinyrel.schema import Schema as Schema
    from tinyrel.schema import load_schema as load_schema
    from tinyrel.sources import Source as Source
    from tinyrel.sources import load_source as load_source
else:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        # Each name is imported on first use, so that `import tinyrel` does not wait for torch.
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'tinyrel' has no attribute {name!r}")
        return getattr(import_module(_MODULE_OF[name]), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
