from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tinyrel.episodes import NONE_OF_THE_ABOVE, sample_episodes
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance, Span


def events(classes, size, sentences):
    """Each class has `size` instances, over `sentences` sentences that all classes share."""
    return [
        Instance(text=f"go {n % sentences}", trigger=Span(0, 2, "go"), label=f"L{label}")
        for label in range(classes)
        for n in range(size)
    ]


@given(st.integers(2, 4), st.integers(1, 5), st.integers(0, 99))
def test_strict_episodes_are_well_formed_and_share_no_sentence(ways, shots, seed):
    instances = events(4, 40, 20)
    episodes = sample_episodes(instances, ways=ways, shots=shots, queries=3, count=3, seed=seed)
    for classes, support, queries in zip(
        episodes.classes, episodes.support, episodes.queries.reshape(3, ways, -1), strict=True
    ):
        assert len(np.unique(np.hstack([support, queries]))) == ways * (shots + 3)
        known, asked = ({instances[n].text for n in rows.ravel()} for rows in (support, queries))
        assert not known & asked
        labels = [{instances[n].label for n in rows} for rows in np.hstack([support, queries])]
        assert labels == [{episodes.labels[number]} for number in classes]


def test_a_seed_fixes_the_episodes_and_class_order_is_shuffled():
    instances = events(3, 30, 30)
    long, short = (sample_episodes(instances, shots=2, count=n) for n in (60, 10))
    assert (long.support[:10] == short.support).all()
    assert (sample_episodes(instances, shots=2, count=10, seed=1).support != short.support).any()
    assert len(np.unique(long.classes, axis=0)) == 6


@given(st.sampled_from([(0.15, 2), (0.5, 10), (0.9, 90)]), st.integers(0, 3), st.integers(0, 99))
def test_none_of_the_above_queries_are_added_from_the_other_classes(asked, shots, seed):
    (share, count), instances = asked, events(4, 40, 20)
    settings = {"ways": 2, "shots": shots, "count": 3, "seed": seed}
    plain = sample_episodes(instances, **settings)
    episodes = sample_episodes(instances, **settings, nota=share)
    assert (episodes.support == plain.support).all()
    assert (episodes.queries[:, :10] == plain.queries).all()
    assert episodes.targets[:, 10:].tolist() == [[NONE_OF_THE_ABOVE] * count] * 3
    for classes, support, queries in zip(
        episodes.classes, episodes.support, episodes.queries[:, 10:], strict=True
    ):
        assert not {instances[n].label for n in queries} & {episodes.labels[n] for n in classes}
        assert not {instances[n].text for n in queries} & {instances[n].text for n in support.flat}


def test_only_the_paper_protocol_lets_a_sentence_repeat():
    instances = events(2, 12, 1)
    assert len(sample_episodes(instances, shots=5, count=2, protocol="paper")) == 2
    with pytest.raises(TinyrelError, match="too few distinct sentences"):
        sample_episodes(instances, shots=5, count=2)


@pytest.mark.parametrize(
    ("instances", "settings", "cause"),
    [
        (events(2, 9, 9), {}, "class L0 has 9 instances, but 5 shots and 5 queries need 10"),
        (events(3, 20, 20), {"ways": 5}, "5-way episodes need that many classes, but there are 3"),
        (events(3, 20, 20), {"ways": 3, "nota": 0.5}, "3-way episodes need 4 classes, so that one"),
        (events(3, 20, 20), {"nota": 1}, "nota must be a share from 0 to 0.9"),
        ([replace(events(1, 1, 1)[0], label=None)], {}, "has no label"),
    ],
)
def test_an_impossible_episode_is_refused(instances, settings, cause):
    with pytest.raises(TinyrelError, match=cause):
        sample_episodes(instances, shots=5, count=1, **settings)
