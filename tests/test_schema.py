import pytest

from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance, Span
from tinyrel.schema import Schema, default_schema, filled, load_schema
from tinyrel.settings import validated

RAID = Instance(text="They raided the port.", trigger=Span(5, 11, "raided"))
PAIR = Instance(text="ab", head=Span(0, 1, "a"), tail=Span(1, 2, "b"))


def events(*labels, **more):
    return validated(Schema, {"events": list(labels), **more})


def test_events_become_one_group_that_ends_with_na(tmp_path):
    path = tmp_path / "schema.toml"
    path.write_text('[[events]]\nname = "Attack"\n[[events]]\nname = "Bodily_harm"\n')
    schema = load_schema(path)
    [group] = schema.groups
    assert (schema.is_events, group.roles) == (True, ("trigger",))
    assert [label.name for label in group.labels] == ["Attack", "Bodily_harm", "NA"]
    assert not any(label.directed for label in group.labels)
    assert schema.complete(RAID).group == "events"
    statement = schema.label("events", "Bodily_harm").statement_in("en")
    assert filled(statement, RAID) == '"raided" refers to an event of bodily harm.'
    assert Schema.model_validate_json(schema.model_dump_json()) == schema


def test_an_own_na_label_replaces_the_added_one():
    schema = events({"name": "Attack"}, {"name": "nothing", "na": True})
    assert [label.name for label in schema.groups[0].labels] == ["Attack", "nothing"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"events": []}, "at least 1"),
        ({"events": [{"name": "a", "titel": "b"}]}, "events.0.titel"),
        ({"events": [{"name": "a"}, {"name": "a"}]}, "defined twice"),
        ({"events": [{"name": "a", "symmetric": True}]}, "cannot be symmetric"),
        ({"events": [{"name": "a", "statement": "{head} {tail}"}]}, "must hold {trigger}"),
        ({"events": [{"name": "a"}], "types": {"x": "x"}}, "not both"),
        ({"groups": [{"name": "g", "labels": [{"name": "a"}]}]}, "needs the entity types"),
    ],
)
def test_a_faulty_schema_is_refused_with_its_cause(fields, cause):
    with pytest.raises(TinyrelError, match=cause):
        validated(Schema, fields)


def test_a_schema_takes_only_its_own_kind_of_instance():
    for schema, instance in ((events({"name": "Attack"}), PAIR), (default_schema(), RAID)):
        assert schema.group_of(instance) is None
        with pytest.raises(ValueError, match="but the schema describes"):
            schema.complete(instance)


def test_a_stored_schema_remembers_whether_it_set_the_quorum():
    unset = events({"name": "a"})
    given = events({"name": "a"}, quorum={"agree": 3, "annotators": 5})
    assert not Schema.model_validate(unset.model_dump()).sets_quorum
    assert Schema.model_validate(given.model_dump()).sets_quorum
