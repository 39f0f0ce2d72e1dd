"""Which queries state no fact, where no example shows what that looks like.

This is learning from positive and unlabelled data (Elkan and Noto, 2008). A ridge classifier tells
the examples from the queries. Half of the queries that state a fact should then score above the
examples' median, so a shortfall there gives the share that states none.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from tinyrel.instance import Instance
from tinyrel.models.classifier.head import Head
from tinyrel.models.classifier.menu import Menu
from tinyrel.models.classifier.regression import kernel_ridge
from tinyrel.models.classifier.rows import Rows
from tinyrel.runtime.progress import warn

# In standard errors: a shortfall that chance could explain is no reason to say NA.
_CAUTION = 1.25
_PAIRS_A_SENTENCE = 1.3
_STEEPNESS = 3.0


def are_candidates(queries: Sequence[Instance]) -> bool:
    """Whether these look like every pair of a corpus: scored by the aligner, or sharing sentences.

    Only then is being unlike the examples a sign of NA. Otherwise it may be a mere change of style.
    """
    sentences = {query.text for query in queries}
    is_shared = len(queries) >= _PAIRS_A_SENTENCE * len(sentences)
    return is_shared or all("score" in query.extra for query in queries)


def chance_of_nothing(
    head: Head, menu: Menu, examples: Rows, targets: Tensor, queries: Rows, guesses: Tensor
) -> Tensor:
    """[queries], given the option that each would get if it did state a fact."""
    rows, options = examples + queries, torch.cat([targets, guesses])
    is_example = torch.arange(len(rows)) < len(examples)
    is_turned = menu.is_turned[rows.groups, options]
    vectors = head.vectors(rows.encoded, False)
    vectors[is_turned] = head.vectors(rows.encoded[is_turned], True)

    # A query is set against the examples of its own class, so that no class is suspect merely for
    # being commoner in the corpus than in the support set.
    classes = menu.classes(rows.groups, options)
    shown, asked = (
        torch.bincount(classes, side.float())[classes] for side in (is_example, ~is_example)
    )
    # So a class's queries together weigh no more than its examples.
    weights = torch.where(is_example, 1, (shown / asked).clamp(1e-3, 1))
    # The target is 1 for an example and 0 for a query, less its class's weighted mean.
    centred = is_example.float() - shown / (shown + asked.minimum(shown)).clamp(min=1)
    kernel = vectors @ vectors.T * torch.where(classes[:, None] == classes, 1, 0.5)
    _, scores = kernel_ridge(kernel, centred[:, None], 1 / weights, rows.sentences())
    of_examples, of_queries = scores[:, 0].split([len(examples), len(queries)])

    shortfall = 1 - 2 * float((of_queries >= of_examples.quantile(0.5)).float().mean())
    chance = _CAUTION * (1 / len(examples) + 1 / len(queries)) ** 0.5
    if shortfall <= chance:
        return torch.zeros(len(queries))
    share = shortfall - chance**2 / shortfall
    warn(
        f"No example is NA, and about {share:.0%} of the queries are unlike the examples, so they "
        "are taken as NA. Label some NA examples to do better, or give --closed if there are none."
    )
    # The chance falls as the score rises. Of such curves, take the one whose mean is the share.
    standard = (of_queries - of_queries.mean()) / (of_queries.std() + 1e-6)
    chances = torch.sigmoid(_STEEPNESS * (torch.linspace(-4, 4, 161)[:, None] - standard))
    return chances[(chances.mean(1) - share).abs().argmin()]
