import torch

from bgmbench.audio.int8 import Int8Linear


def test_a_rows_integer_product_is_close_and_the_same_alone_and_on_any_processor(monkeypatch):
    """It calls both of torch's private functions, whichever way this processor would go."""
    torch.manual_seed(0)
    linear, rows = torch.nn.Linear(512, 64).requires_grad_(False), torch.randn(9, 512) * torch.arange(9)[:, None]
    together = Int8Linear(linear)(rows)
    assert (together - linear(rows)).norm() < 0.02 * linear(rows).norm()
    assert torch.equal(together[3:4], Int8Linear(linear)(rows[3:4]))
    for has_vnni in (False, True):
        monkeypatch.setattr(torch.cpu, "_is_vnni_supported", lambda has_vnni=has_vnni: has_vnni)
        assert torch.equal(together, Int8Linear(linear)(rows))
