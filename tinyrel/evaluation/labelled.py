"""Everything that people have said about some candidates: their labels, and their rejects."""

from dataclasses import replace
from pathlib import Path

from tinyrel.errors import input_error
from tinyrel.instance import Instance
from tinyrel.schema import REJECT, Schema, default_schema, is_na, load_schema
from tinyrel.selection import chosen_by
from tinyrel.sources import Data, Source, as_instances, load_source, source_path


def load_labelled(data: Data, schema: Schema | str | Path | None = None) -> Source:
    """A source in which every row has a label, which may be `reject`, and if possible a group.

    A campaign's rejects are no part of its dataset, but they are here. The schema is the one given,
    or else the source's own, or else TinyRel-CM's if every label fits it.
    """
    source = load_source(data)
    source.require_labels()
    rows = [
        replace(row, label=REJECT) if str(row.label).lower() == REJECT else row
        for row in (*source.instances, *_campaign_rejects(data, source))
    ]
    chosen = as_schema(schema) or source.schema
    if chosen is None and all(row.label != REJECT for row in rows):
        return source
    fitted = chosen or default_schema()
    placed = []
    for row in rows:
        try:
            placed.append(_placed(row, fitted, is_strict=chosen is None))
        except ValueError as error:
            if chosen is None:
                return replace(source, instances=rows)
            path = source.files[0] if source.files else source.name
            raise input_error(path, source.places.get(row.id), error) from None
    return replace(source, instances=placed, schema=fitted)


def holds_predictions(data: Data) -> bool:
    """Whether the labels are a model's, to judge by the scores beside them."""
    rows = as_instances(data)
    # A campaign's candidates may have been predictions, and keep their scores.
    if any(chosen_by(row) and row.label and "gold" not in row.extra for row in rows):
        return False
    return all("scores" in row.extra or "confidence" in row.extra for row in rows if row.label)


def own_gold(prediction: Instance) -> Instance | None:
    """The query as it was labelled, before `predict` answered it and perhaps turned it round."""
    if (label := prediction.text_field("gold")) is None:
        return None
    return replace(
        prediction.turned() if prediction.is_flagged("turned") else prediction, label=label
    )


def as_schema(schema: Schema | str | Path | None) -> Schema | None:
    return schema if schema is None or isinstance(schema, Schema) else load_schema(schema)


def _campaign_rejects(data: Data, source: Source) -> list[Instance]:
    path = source_path(data)
    if path is None or not path.is_dir():
        return []
    from tinyrel.campaign.export import is_campaign, rejected_examples

    if not is_campaign(path):
        return []
    rejects = rejected_examples(path)
    is_one_group = Path(str(data)).expanduser() != path  # As in `campaign:D-F`.
    groups = {instance.group for instance in source.instances}
    return [row for row in rejects if row.group in groups or not is_one_group]


def _placed(row: Instance, schema: Schema, *, is_strict: bool) -> Instance:
    """Any schema allows `reject`. Unless `is_strict`, it also allows an NA that it lacks."""
    if row.label == REJECT or (is_na(row.label) and not is_strict):
        group = schema.group_of(row)
        if not (group and schema.label(group.name, row.label)):
            return replace(schema.complete(replace(row, label=None)), label=row.label)
    return schema.complete(row)
