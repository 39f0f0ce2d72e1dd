"""Human few-shot evaluation: people answer the episodes that models are tested on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from tinyrel.campaign.database import Database
from tinyrel.campaign.people import LEAD, Person, invite
from tinyrel.episodes import (
    Episodes,
    Indexes,
    Protocol,
    members_by_label,
    sample_episodes,
    seeded_rng,
)
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.schema import Schema
from tinyrel.sources import Data, as_instances

UNGROUPED = "all"
_MOST_QUERIES = 5
_WAYS_AMONG_MANY_CLASSES = 5
# One digit key a class. More than this is also more than a person can hold in mind.
MAX_WAYS = 10


class Question(NamedTuple):
    number: int
    episode: int
    instance: Instance
    choice: int | None
    """The class that the participant chose, from 0."""


@dataclass(frozen=True)
class StudyGroup:
    """A group's episodes, which index its instances in the source's order."""

    name: str | None
    episodes: Episodes


class Study(Database):
    """An open study folder. Use it in a `with` block; `create_study` makes a new one."""

    KIND = "study"

    @property
    def schema(self) -> Schema | None:
        stored = self.meta("schema")
        return Schema.model_validate(stored) if stored else None

    @cached_property
    def groups(self) -> list[StudyGroup]:
        return [
            StudyGroup(name, Episodes.balanced(labels, *map(np.array, arrays)))
            for name, labels, *arrays in self.meta("groups")
        ]

    def instances(self) -> list[Instance]:
        """The whole source, so that a model can train on its other groups."""
        return [_instance(row[0]) for row in self.rows("SELECT record FROM instances ORDER BY id")]

    def support(self, episode: int) -> list[list[Instance]]:
        """The examples of each class."""
        classes = orjson.loads(self.value("SELECT support FROM episodes WHERE id = ?", episode))
        query = "SELECT record FROM instances WHERE id = ?"
        return [[_instance(self.value(query, number)) for number in shots] for shots in classes]

    def size(self) -> tuple[int, int]:
        """The numbers of episodes and of questions."""
        [sizes] = self.rows("SELECT (SELECT count(*) FROM episodes), count(*) FROM questions")
        return sizes

    def marked(self) -> list[str]:
        """What the questions mark: `pair`, `trigger`, or both."""
        rows = self.rows(
            "SELECT DISTINCT json_type(CAST(record AS TEXT), '$.trigger') IS NOT NULL "
            "FROM questions JOIN instances ON instances.id = instance ORDER BY 1"
        )
        return ["trigger" if is_event else "pair" for (is_event,) in rows]

    def questions(self, person: Person, *, answered: bool, count: int) -> list[Question]:
        """A person's next questions, or the last ones that they answered, latest first."""
        if answered:
            condition = "choice IS NOT NULL ORDER BY questions.id DESC LIMIT ?"
        else:
            condition = "choice IS NULL ORDER BY questions.id LIMIT ?"
        return self._questions(person, condition, count)

    def questions_in(self, episode: int, person: Person) -> list[Question]:
        return self._questions(person, "episode = ? ORDER BY questions.id", episode)

    def _questions(self, person: Person, condition: str, *parameters: object) -> list[Question]:
        rows = self.rows(
            "SELECT questions.id, episode, record, choice FROM questions "
            "JOIN instances ON instances.id = instance "
            f"LEFT JOIN answers ON question = questions.id AND person = ? WHERE {condition}",
            *(person.id, *parameters),
        )
        return [Question(n, episode, _instance(text), choice) for n, episode, text, choice in rows]

    def episode_of(self, question: int) -> int:
        episode: int | None = self.value("SELECT episode FROM questions WHERE id = ?", question)
        if episode is None:
            raise TinyrelError(f"this study has no question {question}")
        return episode

    def current_episode(self, person: Person) -> int:
        """The last episode that the person has opened. Episodes count from 1."""
        return self.value("SELECT episode FROM open_episodes WHERE person = ?", person.id) or 1

    def open_episode(self, person: Person, episode: int) -> None:
        """Move a person on to an episode. Their answers to earlier ones become final."""
        with self.writing():
            if episode <= self.current_episode(person):
                return
            if episode > self.size()[0]:
                raise TinyrelError(f"this study has no round {episode}")
            for question in self.questions(person, answered=False, count=1):
                if question.episode < episode:
                    raise TinyrelError(f"round {question.episode} is not finished")
            self.rows("INSERT OR REPLACE INTO open_episodes VALUES (?, ?)", person.id, episode)
            self.log("open episode", person.id, detail=str(episode))

    def _refuse_if_final(self, person: Person, question: int) -> None:
        episode = self.episode_of(question)
        if episode < self.current_episode(person):
            raise TinyrelError(f"round {episode} is over, and its answers are final")

    def answer_count(self, person: Person) -> int:
        count: int = self.value("SELECT count(*) FROM answers WHERE person = ?", person.id)
        return count

    def answer(
        self, person: Person, question: int, choice: int, seconds: float | None = None
    ) -> None:
        """Choose a class, from 0, in place of any earlier choice."""
        ways = self.value(
            "SELECT json_array_length(CAST(support AS TEXT)) FROM questions "
            "JOIN episodes ON episodes.id = episode WHERE questions.id = ?",
            question,
        )
        if person.lead or not 0 <= choice < (ways or 0):
            raise TinyrelError(f"{person.name} cannot answer question {question} with {choice}")
        with self.writing():
            self._refuse_if_final(person, question)
            self.rows(
                "INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)",
                *(person.id, question, choice, seconds),
            )
            self.log("answer", person.id, question, str(choice))

    def retract(self, person: Person, question: int) -> None:
        with self.writing():
            self._refuse_if_final(person, question)
            self.rows("DELETE FROM answers WHERE person = ? AND question = ?", person.id, question)
            self.log("undo", person.id, question)

    def record_model(self, model: str, predicted: Sequence[Indexes]) -> None:
        """Store a model's choices: for each of `groups`, class positions of shape [E, M]."""
        by_group = {
            group.name: _by_class(choices, group.episodes)
            for group, choices in zip(self.groups, predicted, strict=True)
        }
        rows = self.rows(
            "SELECT questions.id, grp, turn, truth, slot FROM questions "
            "JOIN episodes ON episodes.id = episode"
        )
        with self.writing():
            self.sql.executemany(
                "INSERT OR REPLACE INTO predictions VALUES (?, ?, ?)",
                [(model, number, int(by_group[group][tuple(at)])) for number, group, *at in rows],
            )
            self.log("score model", detail=model)


def _by_class(values: Indexes, episodes: Episodes) -> Indexes:
    """From a value for each query to [E, N, Q]. A study's episodes are always balanced."""
    return values.reshape(len(episodes), episodes.ways, -1)


def _instance(record: bytes) -> Instance:
    return Instance.from_dict(orjson.loads(record))


def create_study(
    folder: Path | str,
    instances: Data,
    participants: Iterable[str],
    *,
    schema: Schema | None = None,
    groups: Sequence[str] | None = None,
    ways: int | None = None,
    shots: int = 5,
    episodes: int = 2,
    protocol: Protocol = "strict",
    seed: int = 0,
) -> dict[str, str]:
    """Make a study folder with `episodes` episodes a group, the same for every participant.

    Episodes have all of a group's classes, or five if there are more than ten. Returns the token
    of each person's link, the lead's first.
    """
    if ways is not None and not 2 <= ways <= MAX_WAYS:
        raise TinyrelError(f"a study needs 2 to {MAX_WAYS} ways, not {ways}")
    for name, count in (("shots", shots), ("episodes", episodes)):
        if count < 1:
            raise TinyrelError(f"a study needs 1 or more {name}, not {count}")
    instances = as_instances(instances)
    members: dict[str | None, list[int]] = {}
    for number, instance in enumerate(instances):
        members.setdefault(instance.group, []).append(number)
    if not members:
        raise TinyrelError("a study needs labelled instances, and the data has none")
    if unknown := set(groups or ()) - members.keys():
        names = ", ".join(filter(None, members)) or "none"
        raise TinyrelError(f"the data has no group {min(unknown)!r}; it has {names}")
    in_schema = [name for name in (schema.groups_by_name if schema else ()) if name in members]
    chosen: list[str | None] = [*groups] if groups else [*in_schema, *members]
    by_group = {group: [instances[n] for n in members[group]] for group in chosen}
    _check_ways(by_group, ways)
    with Study.creating(folder) as study:
        tokens = invite(study, [LEAD], lead=True) | invite(study, participants)
        study.sql.executemany(
            "INSERT INTO instances VALUES (?, ?)",
            enumerate(orjson.dumps(instance.to_dict()) for instance in instances),
        )
        stored = []
        for group, own in by_group.items():
            drawn = _draw(group, own, ways, shots, episodes, protocol, seed)
            _add_episodes(study, group, drawn, own, np.array(members[group]), seed)
            arrays = (drawn.classes, drawn.support, _by_class(drawn.queries, drawn))
            stored.append((group, drawn.labels, *(array.tolist() for array in arrays)))
        study.set_meta("groups", stored)
        study.set_meta("schema", schema and schema.model_dump())
        study.set_meta("protocol", protocol)
    return tokens


def _check_ways(by_group: dict[str | None, list[Instance]], ways: int | None) -> None:
    """Name every group that has too few classes, so that one correction is enough."""
    needed = ways or 2
    classes = {group: len(members_by_label(own)) for group, own in by_group.items()}
    short = [f"{_called(group)} has {count}" for group, count in classes.items() if count < needed]
    if not short:
        return
    fixes = ["ask for fewer ways"] if min(classes.values()) >= 2 else []
    if enough := [group for group, count in classes.items() if group and count >= needed]:
        fixes.append(f"keep to the groups {','.join(enough)}")
    raise TinyrelError(
        f"{needed}-way episodes need {needed} classes, but {', '.join(short)}; "
        f"{', or '.join(fixes) or 'add classes'}"
    )


def _called(group: str | None) -> str:
    return "the data" if group is None else f"group {group}"


def _draw(
    group: str | None,
    instances: list[Instance],
    ways: int | None,
    shots: int,
    count: int,
    protocol: Protocol,
    seed: int,
) -> Episodes:
    sizes = [len(indexes) for indexes in members_by_label(instances).values()]
    if ways is None and len(sizes) > MAX_WAYS:
        ways = _WAYS_AMONG_MANY_CLASSES
    queries = max(1, min(_MOST_QUERIES, min(sizes) - shots))
    try:
        return sample_episodes(
            instances,
            shots=shots,
            count=count,
            ways=ways,
            queries=queries,
            protocol=protocol,
            seed=seed,
        )
    except TinyrelError as error:
        raise TinyrelError(f"in {_called(group)}, {error}") from None


def _add_episodes(
    study: Study,
    group: str | None,
    drawn: Episodes,
    instances: list[Instance],
    numbers: Indexes,
    seed: int,
) -> None:
    rng = seeded_rng(seed, "study", group)
    shown: set[str] = set()
    episodes = zip(drawn.support, _by_class(drawn.queries, drawn), strict=True)
    for turn, (support, queries) in enumerate(episodes):
        # Each class has equally many queries, so a person who saw all could answer the last ones
        # by elimination. And unlike a model, a person remembers the examples of earlier episodes.
        places = [divmod(n, queries.shape[1]) for n in rng.permutation(queries.size).tolist()]
        unseen = [place for place in places if instances[queries[place]].sentence not in shown]
        if not unseen:
            raise TinyrelError(
                f"{_called(group)} has sentences for only {turn} episodes whose "
                "questions were not shown before; ask for fewer episodes"
            )
        asked = unseen[: ceil(queries.size / 2)]
        episode = study.sql.execute(
            "INSERT INTO episodes VALUES (NULL, ?, ?, ?)",
            (group, turn, orjson.dumps(numbers[support].tolist())),
        ).lastrowid
        study.sql.executemany(
            "INSERT INTO questions VALUES (NULL, ?, ?, ?, ?)",
            [(episode, int(numbers[queries[place]]), *place) for place in asked],
        )
        shown |= {instances[n].sentence for n in (*support.flat, *(queries[p] for p in asked))}
