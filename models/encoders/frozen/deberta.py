"""A shortcut through DeBERTa's attention that changes no result."""

from typing import Any

from torch import Tensor, nn


def skip_unused_distances(model: nn.Module) -> None:
    """Each layer scores every token against 512 distances, of which a sentence has far fewer.

    Any other kind of model is left as it is.
    """
    for module in model.modules():
        if hasattr(module, "pos_ebd_size"):
            module.register_forward_pre_hook(_narrowed, with_kwargs=True)


def _narrowed(
    attention: Any, args: tuple[Tensor, ...], named: dict[str, Any]
) -> tuple[tuple[Tensor, ...], dict[str, Any]]:
    # The table's middle row is distance 0, and the layer finds it by `pos_ebd_size`.
    table, tokens = named["rel_embeddings"], args[0].shape[1]
    middle = len(table) // 2
    # Past half its reach, a row stands for a range of distances, so the whole table is kept.
    attention.pos_ebd_size = reach = tokens if tokens <= middle // 2 else middle
    return args, named | {"rel_embeddings": table[middle - reach : middle + reach]}
