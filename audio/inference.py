"""Where torch computes, and settings of it and of transformers that are changed for a while and put back."""

from collections.abc import Iterator
from contextlib import contextmanager


def best_device() -> str:
    """`cuda` if torch sees a GPU, or else `cpu`."""
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Keeps torch to one thread. Sums come out differently on more, and a build must not depend on that."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Silences transformers, whose advice comes with every batch and would bury the progress bars."""
    from transformers import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if had_bars:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
