"""The few-shot classifier: from examples, statements or both, to a prediction for each query."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from tinyrel.errors import TinyrelError
from tinyrel.evaluation.labelled import as_schema, load_labelled
from tinyrel.formats import read_instances
from tinyrel.instance import Instance
from tinyrel.models.classifier.answers import Scored, answers
from tinyrel.models.classifier.cascade import Cascade
from tinyrel.models.classifier.decision import lean_towards_facts, scores_of, with_doubt
from tinyrel.models.classifier.grouping import Grouping, Placed
from tinyrel.models.classifier.language_model import ask
from tinyrel.models.classifier.menu import Menu
from tinyrel.models.classifier.options import Options
from tinyrel.models.classifier.precision import expected_precision
from tinyrel.models.classifier.prediction import NO_EXAMPLES, Prediction
from tinyrel.models.classifier.recipe import Recipe, sentence_keys
from tinyrel.models.classifier.rows import Rows
from tinyrel.models.classifier.runner import Runner
from tinyrel.models.common.traits import is_chinese
from tinyrel.models.methods.llm import Asker
from tinyrel.models.parts import DataTraits
from tinyrel.runtime.collector import collector_paused
from tinyrel.runtime.progress import notice, warn
from tinyrel.schema import REJECT, Schema
from tinyrel.settings import validated
from tinyrel.sources import Data, as_instances

MAX_SUPPORT = 10_000
_QUERIES_LOOKED_AT = 2000


class Classifier:
    """Classifies relations, or events, by `support` examples, a `schema`'s statements, or both.

    Classes may have any sizes, from one example. A query that has a group is classified among that
    group's labels. The manual's page on predicting lists the `options`.
    """

    def __init__(
        self,
        support: Data | None = None,
        *,
        schema: Schema | str | Path | None = None,
        **options: Any,
    ) -> None:
        self.options = validated(Options, {k: v for k, v in options.items() if v is not None})
        self.support: list[Instance] = []
        self.schema = as_schema(schema)
        if support is not None:
            source = load_labelled(support, self.schema)
            self.support, self.schema = source.instances, source.schema
        elif self.schema is None:
            raise TinyrelError(
                "give examples (--support), a schema's statements (--schema), or both"
            )
        if len(self.support) > MAX_SUPPORT:
            raise TinyrelError(f"the support set is over the limit of {MAX_SUPPORT:,} examples")
        self._reads_statements = self.options.reads_statements(self.schema, bool(self.support))
        if not self._reads_statements and len({each.label for each in self.support}) < 2:
            raise TinyrelError(
                "the support set needs examples of at least two labels, of which NA may be one"
            )
        self._grouping = Grouping(self.support, self.schema)
        self._cascades: dict[bool, Cascade] = {}
        self._recipe: Recipe | None = None
        if self.support:
            self._start(self.support)
            self._refuse_other_kind(self.support)
            if not self.options.server:
                with self._runner.keeping_workers():
                    self._cascade(pooled=False)

    def predict(self, queries: Data, threshold: float = 0) -> Iterator[Prediction]:
        """One for each query, in order, with no label where the best is under `threshold`.

        Queries are taken many at a time, since how common a label is among them is evidence too.
        An iterator is read as the predictions are, so it may be of any length.
        """
        remaining = _streamed(queries)
        if self._recipe is None:
            if not (first := as_instances(list(islice(remaining, _QUERIES_LOOKED_AT)))):
                return
            self._start(first)
            remaining = chain(first, remaining)
        with self._runner.keeping_workers():
            while True:
                with collector_paused():
                    if not (window := as_instances(list(islice(remaining, self._window_size())))):
                        return
                    predictions = self._predictions(window, threshold)
                yield from predictions

    def nearest(
        self, query: Instance | Mapping[str, Any], count: int = 3
    ) -> list[tuple[Instance, float]]:
        """The support examples most like a query, each with its cosine."""
        [given] = as_instances([query])
        if not self.support:
            return []
        self._refuse_other_kind([given])
        group = self._grouping.placed(given).query.group
        rows = [
            n for n, each in enumerate(self.support) if group is None or each.group in (group, None)
        ]
        if not rows:
            return []
        head = self._cascade(pooled=False).head
        assert head
        examples = head.vectors(self._encoded_support[rows], False)
        vector = head.vectors(self._runner.encode([given], keep=False), False)
        centre = examples.mean(0)
        cosines = torch.cosine_similarity(examples - centre, vector - centre)
        order = cosines.argsort(descending=True)[:count].tolist()
        return [(self.support[rows[n]], float(cosines[n])) for n in order]

    @property
    def recipe(self) -> Recipe:
        assert self._recipe, "without examples, the first queries decide the language"
        return self._recipe

    def _start(self, instances: Sequence[Instance]) -> None:
        options = self.options
        events = self.schema.is_events if self.schema else instances[0].trigger is not None
        data = DataTraits(chinese=is_chinese(instances), events=events)
        judge = options.judge_for(data) if self._reads_statements else None
        known = sentence_keys(self.support if options.model else [])
        self._recipe = Recipe(
            data, options.preset, options.model, options.encoder, judge, options.device, known
        )
        self._runner = Runner(self._recipe, options.workers, options.scheduler)

    def _refuse_other_kind(self, instances: Sequence[Instance]) -> None:
        events = self.recipe.data.events
        for instance in instances:
            if (instance.trigger is not None) != events:
                kind = "events, with a trigger" if events else "relations, with a head"
                raise TinyrelError(f"this classifier is for {kind}, and {instance.id} has none")

    def _window_size(self) -> int:
        return _QUERIES_LOOKED_AT if self.options.server else self.recipe.features.rows_at_once

    @cached_property
    def _encoded_support(self) -> Tensor:
        return self._runner.encode(self.support, keep=True)

    def _examples(self, pooled: bool) -> tuple[Menu, list[Instance], list[int]]:
        """The options and the examples, with each example's row in the support set."""
        examples, rows = self._grouping.examples(pooled=pooled)
        if len(examples) > MAX_SUPPORT:
            raise TinyrelError(
                f"the support set is over the limit of {MAX_SUPPORT:,} examples; "
                "one without a group counts once for every group"
            )
        language = None
        if self._reads_statements:
            language = "zh" if self.recipe.data.chinese else "en"
        menu = Menu(examples, self.schema, language, closed=self.options.closed, pooled=pooled)
        return menu, examples, rows

    def _cascade(self, pooled: bool) -> Cascade:
        if pooled not in self._cascades:
            menu, examples, rows = self._examples(pooled)
            encoded = self._encoded_support[rows] if rows else torch.empty(0, 0)
            judge = self._runner.log_odds if self.recipe.judge else None
            self._cascades[pooled] = Cascade(
                self.recipe.features, menu, Rows.of(examples, encoded, menu), judge
            )
        return self._cascades[pooled]

    def _predictions(self, window: list[Instance], threshold: float) -> list[Prediction]:
        self._refuse_other_kind(window)
        placed = list(map(self._grouping.placed, window))
        predictions = [Prediction(query, None, {}, unlabelled=NO_EXAMPLES) for query, _ in placed]
        waiting: dict[bool, list[int]] = {}
        for row, (query, _) in enumerate(placed):
            if query.is_flagged("broken") and not self.options.closed:
                predictions[row] = Prediction(query, REJECT, {REJECT: 1.0})
            elif query.group or not self._grouping.is_outside(query):
                waiting.setdefault(self._grouping.is_pooled(query), []).append(row)
        for pooled, rows in waiting.items():
            menu = self._examples(pooled)[0] if self.options.server else self._cascade(pooled).menu
            rows = [row for row in rows if menu.number_of(placed[row].query.group) is not None]
            if rows:
                some = [placed[row] for row in rows]
                found = answers(menu, some, self._scores(menu, pooled, some), threshold)
                for row, prediction in zip(rows, found, strict=True):
                    predictions[row] = prediction
        return predictions

    def _scores(self, menu: Menu, pooled: bool, placed: list[Placed]) -> Scored:
        queries = [query.turned() if backwards else query for query, backwards in placed]
        rows = Rows.of(queries, torch.empty(len(queries), 0), menu)
        if self.options.server:
            replies = ask(self._asker, menu, self._examples(pooled)[1], queries, rows.groups)
            notice(str(self._asker.tally))
            return Scored(rows.groups, scores_of(menu, replies, rows.groups, 0).nan_to_num(0), None)
        budget = self.options.budget_for(len(queries), menu.width)
        # Without examples, the encoder is needed only if the judge cannot read every statement.
        if self.support or int(menu.is_fact[rows.groups].sum()) > budget:
            rows = rows.with_encoded(self._runner.encode(queries, keep=self.options.cache))
        probabilities, tested = self._cascade(pooled).run(rows, budget)
        lean = lean_towards_facts(menu, probabilities, rows.groups)
        nothing = float(menu.nothing(probabilities, rows.groups).mean())
        table = expected_precision(menu, tested, lean, nothing) if tested else None
        scores = scores_of(menu, probabilities, rows.groups, lean)
        return Scored(rows.groups, with_doubt(menu, scores, rows.groups), table)

    @cached_property
    def _asker(self) -> Asker:
        assert self.options.server
        return Asker(self.options.server, self.options.served_model)


def _streamed(queries: Data) -> Iterator[Any]:
    """A file is read row by row, and not as a source, whose labels would tell the rows' groups."""
    if isinstance(queries, str | Path) and Path(queries).is_file():
        notes: Counter[str] = Counter()
        yield from read_instances(Path(queries), notes=notes)
        for note, count in notes.items():
            warn(f"{queries}: {count:,} {note}")
    else:
        yield from queries if isinstance(queries, Iterator) else as_instances(queries)
