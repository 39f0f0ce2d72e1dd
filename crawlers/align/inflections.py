"""The forms of an English verb, so that a list with "attack" also finds "attacked"."""

import re
from collections.abc import Iterator

# Each verb with its past forms. Those that are far more often another word are left out, such as
# "bit", "bound", "ground" and "wound".
_IRREGULAR_VERBS = """
arise arose arisen, awake awoke awoken, bear bore borne, beat beaten, become became,
begin began begun, bend bent, bite bitten, bleed bled, blow blew blown, break broke broken,
breed bred, bring brought, build built, burn burnt burned, buy bought, catch caught,
choose chose chosen, come came, deal dealt, dig dug, do did done, draw drew drawn,
drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt,
fight fought, find found, flee fled, fly flew flown, forbid forbade forbidden,
forget forgot forgotten, forgive forgave forgiven, freeze froze frozen, get got gotten,
give gave given, go went gone, grow grew grown, hang hung hanged, have has had, hear heard,
hide hid hidden, hold held, keep kept, know knew known, lay laid, lead led, leave left, lend lent,
light lit lighted, lose lost, make made, mean meant, meet met, overcome overcame, overrun overran,
oversee oversaw overseen, overtake overtook overtaken, overthrow overthrew overthrown, pay paid,
rebuild rebuilt, repay repaid, retake retook retaken, ride rode ridden, ring rang rung,
rise rose risen, run ran, say said, see saw seen, seek sought, sell sold, send sent,
shake shook shaken, shoot shot, show showed shown, shrink shrank shrunk, sing sang sung,
sink sank sunk, sit sat, slay slew slain, sleep slept, slide slid, speak spoke spoken, spend spent,
spin spun, spring sprang sprung, stand stood, steal stole stolen, stick stuck, sting stung,
strike struck stricken, swear swore sworn, sweep swept, swim swam swum, take took taken,
teach taught, tear tore torn, tell told, think thought, throw threw thrown,
undergo underwent undergone, understand understood, undertake undertook undertaken, uphold upheld,
wake woke woken, wear wore worn, win won, withdraw withdrew withdrawn, withhold withheld,
write wrote written
"""
_PAST_FORMS = {verb: past for verb, *past in map(str.split, _IRREGULAR_VERBS.split(","))}
_ENDS_IN_A_SHORT_SYLLABLE = re.compile(r"(?:qu|[^aeiou])[aeiou][^aeiouwxy]$")
_IS_A_SHORT_SYLLABLE = re.compile(r"[^aeiou]*(?:qu)?[aeiou][^aeiouwxy]")
_ENDS_IN_CONSONANT_Y = re.compile(r"[^aeiou]y$")


def verb_forms(phrase: str) -> Iterator[str]:
    """The phrase with its first word as each form of a verb: "breaks out", "broke out".

    For a word that is no verb, these are no words, and so are never found.
    """
    verb, space, rest = phrase.partition(" ")
    if len(verb) > 1 and verb.isascii() and verb.isalpha():
        past = _PAST_FORMS.get(verb) or _past_forms(verb)
        for form in (_third_person(verb), *past, *_participles(verb)):
            yield form + space + rest


def _third_person(verb: str) -> str:
    if _ENDS_IN_CONSONANT_Y.search(verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "x", "z", "ch", "sh", "o")) else "s")


def _past_forms(verb: str) -> list[str]:
    if verb.endswith("e"):
        return [verb + "d"]
    if _ENDS_IN_CONSONANT_Y.search(verb):
        return [verb[:-1] + "ied"]
    return [stem + "ed" for stem in _stems(verb)]


def _participles(verb: str) -> list[str]:
    if verb.endswith("ie"):
        return [verb[:-2] + "ying"]
    if verb.endswith("e") and not verb.endswith(("ee", "oe", "ye")):
        return [verb[:-1] + "ing"]
    return [stem + "ing" for stem in _stems(verb)]


def _stems(verb: str) -> list[str]:
    """What -ed and -ing are added to."""
    if verb.endswith("ic"):
        return [verb + "k"]
    if _IS_A_SHORT_SYLLABLE.fullmatch(verb):
        return [verb + verb[-1]]
    # Stress decides between "visited" and "admitted", and spelling does not show it.
    return [verb, verb + verb[-1]] if _ENDS_IN_A_SHORT_SYLLABLE.search(verb) else [verb]
