"""Linear layers in 8-bit integers. Each row has its own scale, so that no row's result depends on another's.

Torch has no public product of 8-bit matrices. This module uses two private functions, `torch._int_mm` and
`torch.cpu._is_vnni_supported`, so pyproject.toml bounds torch's version, and tests/audio/test_int8.py calls both.
"""

from typing import Any

import torch

Tensor = Any


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """A `torch.nn.Linear` with its weights and its inputs rounded to 8 bits."""

    def __init__(self, linear: Any) -> None:
        super().__init__()
        weights, scales = _rounded(linear.weight)
        # Without these instructions, torch's integer product is a slow loop. The same sums are then made in floats.
        self._in_integers = weights.is_cpu and torch.cpu._is_vnni_supported()
        self._weights = weights.to(torch.int8).T if self._in_integers else weights.T
        self._scales, self._bias = scales.T, 0.0 if linear.bias is None else linear.bias.clone()

    def forward(self, state: Tensor) -> Tensor:
        rows, scales = _rounded(state.flatten(0, -2))
        sums = torch._int_mm(rows.to(torch.int8), self._weights).float() if self._in_integers else rows @ self._weights
        return sums.mul_(scales).mul_(self._scales).add_(self._bias).unflatten(0, state.shape[:-1])


def quantise(model: Any) -> None:
    """Replaces each linear layer of the model by an `Int8Linear`."""
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, torch.nn.Linear):
                setattr(parent, name, Int8Linear(child))
    for kept in model.parameters():
        kept.data = kept.data.clone()  # or the whole checkpoint stays mapped


def _rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Whole numbers up to 127, and what each row must be multiplied by."""
    scales = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_min(1e-12) / 127
    return (rows / scales).round_(), scales
