"""The peers: the score-matching objectives in JAX and PyTorch, differentiated automatically.

Each is optimised as far as its library allows: ψ and its derivative are in closed form, the
curvature mask is applied once a batch, and batches are split into cache-sized parts if faster.
Parameters are the filters and log α. Both libraries are held to one thread.
"""

import os
from collections.abc import Callable

import numpy as np

from scenestats.numerics.backend import infer_array_module

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
os.environ["NPROC"] = "1"

import jax
import jax.numpy as jnp
import torch
from torch.nn import functional

torch.set_num_threads(1)
torch.backends.cudnn.allow_tf32 = False  # every implementation computes in float32
Gradient = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def create_field_peers(size: int, side: int) -> dict[str, Gradient]:
    """Gradients of the MRF's J in the filters ``(n, size²)`` and log α, on a batch of tiles."""
    centre = np.pad(np.ones((side - 2 * size + 2,) * 2, np.float32), size - 1)
    pixels = np.lib.stride_tricks.sliding_window_view(
        np.arange(side**2).reshape(side, side), (size, size)
    )
    pixels = pixels.reshape(-1, size * size)
    mask, count = centre.ravel()[pixels], centre.sum()

    def compute_jax_unfolded_loss(w, log_alpha, tiles):
        weighted = jnp.exp(log_alpha)[:, None] * w
        t = jnp.tanh(tiles.reshape(len(tiles), -1)[:, pixels] @ w.T)
        score = jnp.zeros((len(tiles), side * side)).at[:, pixels].add(t @ weighted)
        curvature = (1 - t * t).sum(0) * (mask @ (weighted * w).T)
        return (0.5 * (score**2 * centre.ravel()).sum() - curvature.sum()) / count / len(tiles)

    def compute_jax_convolved_loss(w, log_alpha, tiles):
        weighted = jnp.exp(log_alpha)[:, None] * w
        layout = {"dimension_numbers": ("NHWC", "HWIO", "NHWC")}
        kernel = w.T.reshape(size, size, 1, -1)
        t = jnp.tanh(
            jax.lax.conv_general_dilated(tiles[..., None], kernel, (1, 1), "VALID", **layout)
        )
        adjoint_kernel = weighted.T[::-1].reshape(size, size, -1, 1)
        score = jax.lax.conv_general_dilated(t, adjoint_kernel, (1, 1), "VALID", **layout)
        curvature = (1 - t * t).sum(0).reshape(len(mask), -1) * (mask @ (weighted * w).T)
        return (0.5 * (score**2).sum() - curvature.sum()) / count / len(tiles)

    index, torch_mask = torch.tensor(pixels.ravel()), torch.tensor(mask)
    torch_centre = torch.tensor(centre.ravel())

    def compute_torch_unfolded_loss(w, log_alpha, tiles):
        n, weighted = len(tiles), log_alpha.exp()[:, None] * w
        t = torch.tanh(tiles.unfold(1, size, 1).unfold(2, size, 1).reshape(n, -1, size**2) @ w.T)
        score = torch.zeros(n, side * side).index_add(1, index, (t @ weighted).reshape(n, -1))
        curvature = (n - (t * t).sum(0)) * (torch_mask @ (weighted * w).T)
        return (0.5 * (score**2 * torch_centre).sum() - curvature.sum()) / count / n

    def compute_torch_convolved_loss(w, log_alpha, tiles):
        n, weighted = len(tiles), log_alpha.exp()[:, None] * w
        t = torch.tanh(functional.conv2d(tiles[:, None], w.reshape(-1, 1, size, size)))
        score = functional.conv2d(t, weighted.flip(1).reshape(1, -1, size, size))
        curvature = (n - (t * t).sum(0)).flatten(1) * ((weighted * w) @ torch_mask.T)
        return (0.5 * (score**2).sum() - curvature.sum()) / count / n

    peers = {
        "JAX, convolved": _differentiate_with_jax(compute_jax_convolved_loss, 1),
        "PyTorch, convolved": _differentiate_with_torch(compute_torch_convolved_loss, 1),
    }
    for parts in (1, 5, 20):
        peers[f"JAX, unfolded, {parts} parts"] = _differentiate_with_jax(
            compute_jax_unfolded_loss, parts
        )
        peers[f"PyTorch, unfolded, {parts} parts"] = _differentiate_with_torch(
            compute_torch_unfolded_loss, parts
        )
    return peers


def create_patch_peers() -> dict[str, Gradient]:
    """The same for ICA, on a batch of patches ``(n, size²)``."""

    def create_loss(library):
        def compute_loss(w, log_alpha, patches):
            weighted = library.exp(log_alpha)[:, None] * w
            t = library.tanh(patches @ w.T)
            curvature = (len(patches) - (t * t).sum(0)) @ (weighted * w).sum(1)
            return (0.5 * ((t @ weighted) ** 2).sum() - curvature) / len(patches) / w.shape[1]

        return compute_loss

    peers = {
        f"JAX, {parts} parts": _differentiate_with_jax(create_loss(jnp), parts)
        for parts in (1, 2, 20)
    }
    return peers | {
        f"PyTorch, {parts} parts": _differentiate_with_torch(create_loss(torch), parts)
        for parts in (1, 2, 20)
    }


def _differentiate_with_jax(loss: Callable, parts: int) -> Gradient:
    @jax.jit
    def compute_gradient(w, log_alpha, batch):
        chunks = batch.reshape(parts, -1, *batch.shape[1:])
        gradients = jax.lax.map(lambda part: jax.grad(loss, (0, 1))(w, log_alpha, part), chunks)
        return [g.mean(0) for g in gradients]

    return lambda *arrays: tuple(map(np.array, compute_gradient(*arrays)))


def _differentiate_with_torch(loss: Callable, parts: int) -> Gradient:
    def compute_gradient(w, log_alpha, batch):
        leaves = [torch.from_dlpack(array).requires_grad_() for array in (w, log_alpha)]
        for part in torch.from_dlpack(batch).chunk(parts):
            (loss(*leaves, part) / parts).backward()
        return tuple(infer_array_module(w).from_dlpack(leaf.grad) for leaf in leaves)

    return compute_gradient
