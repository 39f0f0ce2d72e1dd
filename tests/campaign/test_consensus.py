from dataclasses import replace
from itertools import product

import pytest

from tests.campaign.helpers import CAUSE, IS, NA_DD, POS, candidate
from tinyrel.campaign.candidates import placed_candidate
from tinyrel.campaign.consensus import Answer, answer_for, answered, decide, parse_quorum, to_spans
from tinyrel.errors import TinyrelError
from tinyrel.schema import default_schema

GROUPS = default_schema().groups_by_name


def at(*offsets):
    return to_spans(offsets)


SWAPPED = at(8, 10, 0, 2)


@pytest.mark.parametrize("rule", ["3/5", "2/3", "4/5", "1/1", "3/4"])
def test_every_sequence_of_votes_is_decided_as_trying_all_its_endings_shows(rule):
    quorum = parse_quorum(rule)
    choices = ["x", "y", "z", "reject"]

    def winner(votes):
        return next((vote for vote in votes if votes.count(vote) >= quorum.agree), None)

    for count in range(quorum.annotators + 1):
        for votes in product(choices, repeat=count):
            endings = product(choices, repeat=quorum.annotators - count)
            if winner(votes):
                expected = "rejected" if winner(votes) == "reject" else "accepted"
            else:
                expected = "open" if any(winner(votes + end) for end in endings) else "unresolved"
            outcome = decide([Answer(vote) for vote in votes], quorum)
            assert (outcome.state, outcome.needed > 0) == (expected, expected == "open")
            assert (outcome.answer and outcome.answer.label) == winner(votes)


def test_a_sixth_vote_does_not_count():
    assert decide([Answer(x) for x in "xxyyzx"], parse_quorum("3/5")).state == "unresolved"


@pytest.mark.parametrize(("label", "counts"), [(CAUSE, True), (IS, False), (NA_DD, False)])
def test_direction_counts_only_for_directed_labels(label, counts):
    plain, swapped = (answer_for(candidate(0), GROUPS["D-D"], label, o) for o in (None, SWAPPED))
    assert (plain != swapped) == counts


def test_mended_spans_count_whatever_the_direction_but_not_for_reject():
    def answer(label, spans):
        return answer_for(candidate(0), GROUPS["D-D"], label, spans)

    assert answer(IS, at(0, 4, 8, 10)) == answer(IS, at(8, 10, 0, 4)) != answer(IS, None)
    assert answer(CAUSE, at(0, 2, 8, 10)) == answer(CAUSE, None)
    assert answer("reject", at(0, 4, 8, 10)) == answer("reject", None)


def test_types_fix_the_direction_of_a_mixed_group():
    assert answer_for(candidate(0), GROUPS["D-F"], POS, SWAPPED) == Answer(POS)


@pytest.mark.parametrize(("spans", "stored"), [(None, ""), (SWAPPED, "8 10 0 2")])
def test_an_answer_is_stored_as_the_first_release_stored_it(spans, stored):
    answer = Answer(CAUSE, spans)
    assert answer.to_row() == (CAUSE, stored) and Answer.from_row(CAUSE, stored) == answer


def test_an_answer_rewrites_the_mentions():
    result = answered(candidate(0), answer_for(candidate(0), GROUPS["D-D"], CAUSE, at(8, 10, 0, 4)))
    assert (result.id, result.head.text, result.tail.text) == ("c0", "菠菜", "贫血的人")


@pytest.mark.parametrize(
    "spans",
    [at(0, 0, 8, 10), at(0, 2, 8, 99), at(-1, 2, 8, 10), at(0, 2, 0, 2), {"trigger": (0, 2)}],
)
def test_impossible_offsets_are_refused(spans):
    with pytest.raises(TinyrelError, match="do not mark"):
        answer_for(candidate(0), GROUPS["D-F"], POS, spans)


@pytest.mark.parametrize("text", ["2/5", "three", "6/5"])
def test_a_quorum_must_be_a_majority(text):
    with pytest.raises(TinyrelError, match="not a quorum"):
        parse_quorum(text)


@pytest.mark.parametrize(
    ("spans", "fields"),
    [
        (None, {"head_name": "first", "tail_name": "second"}),
        (SWAPPED, {"head_name": "second", "tail_name": "first"}),
        (at(0, 3, 8, 10), {"tail_name": "second"}),
        (at(7, 10, 0, 2), {"tail_name": "first"}),
    ],
)
def test_a_main_name_follows_its_mention_and_an_accepted_one_is_not_broken(spans, fields):
    given = {"head_name": "first", "tail_name": "second", "broken": True}
    aligned = replace(candidate(0, "D-D"), extra=given)
    assert answered(aligned, Answer(CAUSE, spans)).extra == fields
    assert answered(aligned, Answer("reject")).extra == given


def test_a_main_name_follows_its_mention_into_the_groups_order():
    typed = placed_candidate(candidate(0), default_schema())
    backwards = replace(typed.turned(), extra={"head_name": "a food"})
    assert placed_candidate(backwards, default_schema()).extra == {"tail_name": "a food"}
