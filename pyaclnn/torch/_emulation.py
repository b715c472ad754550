"""The dispatch mode that routes calls, and its record of them."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

import pyaclnn
from pyaclnn.torch._bridge import shared
from pyaclnn.torch._handlers import COMPOSITES, HANDLERS, ONEDNN, WITH_OUT_FORMS


@dataclass(frozen=True)
class Fallback:
    """A call that the product refused, and that PyTorch ran instead."""

    name: str
    shapes: tuple[tuple[int, ...], ...]
    status: int
    reason: str


@dataclass
class Emulation:
    """`calls` counts the library's calls by aclnn name, and `fallbacks` lists the refused ones."""

    cube_math_type: int = 0
    fallback: bool = False
    calls: Counter[str] = field(default_factory=Counter)
    fallbacks: list[Fallback] = field(default_factory=list)


def route(
    emulation: Emulation, name: str, arguments: Sequence[Any], library: Callable[..., Any], pytorch: Callable[..., Any]
) -> Any:
    try:
        result = library(*(shared(value) if isinstance(value, torch.Tensor) else value for value in arguments))
    except pyaclnn.AclnnError as error:
        tensors = [value for value in arguments if isinstance(value, torch.Tensor)]
        if not emulation.fallback:
            described = ", ".join(f"{str(t.dtype).removeprefix('torch.')}{list(t.shape)}" for t in tensors)
            raise pyaclnn.AclnnError(error.status, f"{error.message} (called with {described})") from None
        emulation.fallbacks.append(Fallback(name, tuple(tuple(t.shape) for t in tensors), error.status, error.message))
        return pytorch(*arguments)
    emulation.calls[name] += 1
    return result


def _is_plain(value: object) -> bool:
    """Other devices, layouts and tensor subclasses are PyTorch's business."""
    if not isinstance(value, torch.Tensor):
        return True
    return type(value) in (torch.Tensor, torch.nn.Parameter) and value.is_cpu and value.layout == torch.strided


def _out_names(func: Any) -> list[str]:
    return [argument.name for argument in func._schema.arguments if argument.is_out]


class _Router(TorchDispatchMode):
    def __init__(self, emulation: Emulation) -> None:
        super().__init__()  # type: ignore[no-untyped-call,unused-ignore]
        self._emulation = emulation
        self.saw_onednn = False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        handler, keywords, packet = HANDLERS.get(func), kwargs or {}, func.overloadpacket
        if handler and handler.applies() and all(map(_is_plain, args)):
            cube = {"cube_math_type": self._emulation.cube_math_type} if handler.uses_cube else {}
            library = partial(handler.run, **keywords, **cube)
            return route(self._emulation, handler.name, args, library, partial(func, **keywords))
        if packet in WITH_OUT_FORMS and _out_names(func) and all(map(_is_plain, args)):
            return self._fill_outs(packet, args, [keywords[name] for name in _out_names(func)])
        if not handler and packet in COMPOSITES and func.has_kernel_for_dispatch_key(_COMPOSITE):
            with self:
                return func._op_dk(_COMPOSITE, *args, **keywords)
        self.saw_onednn |= packet in ONEDNN
        return func(*args, **keywords)

    def _fill_outs(self, packet: Any, args: Any, outs: list[torch.Tensor]) -> Any:
        with self:
            results = packet(*args)
        for out, result in zip(outs, results if len(outs) > 1 else [results], strict=True):
            if result is not None:
                out.resize_(result.shape).copy_(result)
        return tuple(outs) if len(outs) > 1 else outs[0]


def _what_was_missed(emulation: Emulation, router: _Router) -> str | None:
    if router.saw_onednn:
        return (
            "the model holds oneDNN (mkldnn) tensors, as after torch.jit.optimize_for_inference, and the layers that "
            "use them were not emulated; emulate the model as it was before that step"
        )
    if not emulation.calls and not emulation.fallbacks:
        return (
            "nothing was emulated: no convolution, GLU, bilinear upsampling or 3-D unpooling of plain CPU tensors ran "
            "on this thread inside the block"
        )
    return None


_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
current: ContextVar[Emulation | None] = ContextVar("pyaclnn_emulation", default=None)


@contextmanager
def emulate(soc: str | None = None, cube_math_type: int = 0, *, fallback: bool = False) -> Iterator[Emulation]:
    """Inside the block, this thread's convolutions, GLUs, bilinear upsampling and 3-D unpooling run in the library.

    `soc` selects a product for the whole process until the block ends; None keeps the current one. A call that the
    product refuses raises AclnnError, or with `fallback` runs in PyTorch and is listed in `fallbacks`. A block that
    emulated nothing, or that some layers are known to have bypassed, ends with a UserWarning.
    """
    emulation, previous = Emulation(cube_math_type, fallback), pyaclnn.get_soc()
    if soc is not None:
        pyaclnn.set_soc(soc)
    token, router = current.set(emulation), _Router(emulation)
    try:
        with router:
            yield emulation
    finally:
        current.reset(token)
        pyaclnn.set_soc(previous)
    if missed := _what_was_missed(emulation, router):
        warnings.warn(missed, stacklevel=3)
