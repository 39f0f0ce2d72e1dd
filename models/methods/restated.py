"""Examples said again in their class's own words.

"Eating {tail} prevents {head}." with an example's mentions is a further, very plain example. The
trained encoder reads it, so what training taught also serves to understand a statement.
"""

import torch
from torch import Tensor

from tinyrel.instance import Instance
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.methods.base import Method, StatedTest
from tinyrel.schema import restated


def with_restated(model: Method, encoded: Inputs, test: StatedTest) -> tuple[Inputs, Tensor]:
    """`encoded` with further rows, and [instances, statements]: the row of each restated example.

    An NA class has nothing to say, so its examples get a row of zeros.
    """
    vectors = encoded["vectors"]
    places = torch.full(test.examples.shape, len(vectors))
    rows: dict[Instance, int] = {}
    for row, number in test.examples.nonzero().tolist():
        if (statement := test.statements[number]) is not None:
            sentence = restated(statement, test.instances[row])
            places[row, number] += 1 + rows.setdefault(sentence, len(rows))
    further = [model.encode_all(model.prepare(list(rows)))["vectors"]] if rows else []
    joined = torch.cat([vectors, torch.zeros_like(vectors[:1]), *further])
    return {"vectors": joined}, places.to(vectors.device)
