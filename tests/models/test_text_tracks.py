from dataclasses import replace

import numpy as np

from tests.models.helpers import model
from tinyrel import TextMethod
from tinyrel.episodes import NONE_OF_THE_ABOVE, sample_episodes
from tinyrel.models.benchmark.evaluator import predict_cells


class CueReader(TextMethod):
    """Finds the word that a class's statement has between the mentions."""

    settings = ("statements",)
    answers_nota = True

    def score(self, support, queries, statements, nota=False):
        cues = [statement.split()[1] for statement in statements]
        rows = [[float(cue in query.text.split()) for cue in cues] for query in queries]
        return [[*row, 0.5] for row in rows] if nota else rows


def test_a_text_method_gets_its_episodes_statements_and_may_answer_none_of_the_above(toy):
    instances = toy(groups=0)
    statements = {f"L{n}": f"{{head}} cue{n} {{tail}}." for n in range(8)}
    plain = sample_episodes(instances, ways=3, shots=1, count=4)
    swapped = replace(plain, queries=np.roll(plain.queries, 1, 0), nota=0.5)
    reader = model(method=CueReader, statements=True)
    first, second = predict_cells(reader, instances, [plain, swapped], statements)
    assert (first == plain.targets).all()
    for classes, queries, chosen in zip(swapped.classes, swapped.queries, second, strict=True):
        labels = [swapped.labels[number] for number in classes]
        truths = [instances[row].label for row in queries]
        expected = [labels.index(t) if t in labels else NONE_OF_THE_ABOVE for t in truths]
        assert chosen.tolist() == expected
    assert NONE_OF_THE_ABOVE in second
