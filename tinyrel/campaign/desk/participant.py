"""A participant's desk: one episode of a study at a time.

A later episode's examples can give away an earlier one's answers. So the browser gets nothing of
an episode until the participant opens it, which makes their earlier answers final.
"""

from tinyrel.campaign.desk.messages import Event, Json, sentence
from tinyrel.campaign.people import Person
from tinyrel.campaign.study import MAX_WAYS, Question, Study
from tinyrel.errors import TinyrelError

_CHOICES = {str(choice + 1): choice for choice in range(MAX_WAYS)}


class ParticipantDesk:
    def __init__(self, study: Study, person: Person) -> None:
        self.study, self.person = study, person

    def briefing(self) -> Json:
        return {"marked": self.study.marked()}

    def apply(self, event: Event, at: float) -> None:
        study, person = self.study, self.person
        match event.kind:
            case "open_episode":
                study.open_episode(person, event.episode)
            case "undo":
                study.retract(person, event.item)
            case "vote" if event.label in _CHOICES:
                # Answers that a browser holds in format 1 run on into the next episode unannounced.
                study.open_episode(person, study.episode_of(event.item))
                study.answer(person, event.item, _CHOICES[event.label], event.seconds)
            case _:
                raise TinyrelError("a study takes only the number of a class")

    def set_aside(self, event: Event) -> None:
        self.study.log("overtaken", self.person.id, event.item, event.label or event.kind)

    def work(self) -> Json:
        study, person = self.study, self.person
        episode = study.current_episode(person)
        questions = study.questions_in(episode, person)
        episodes, total = study.size()
        return {
            "hand": [_card(question) for question in questions if question.choice is None],
            "recent": [
                {"card": _card(question), "label": str(question.choice + 1), "replaced": []}
                for question in reversed(questions)
                if question.choice is not None
            ],
            "done": study.answer_count(person),
            "total": total,
            "episode": episode,
            "episodes": episodes,
            "support": [list(map(sentence, shots)) for shots in study.support(episode)],
        }


def _card(question: Question) -> Json:
    return sentence(question.instance) | {"item": question.number}
