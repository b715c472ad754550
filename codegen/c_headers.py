"""The public headers that nobody writes by hand."""

from __future__ import annotations

import textwrap

from model import LIBRARIES, Operator, Parameter
from reference import notes_on

_HEADER = """\
/* {names}. Generated from {declared_in}. */
#ifndef {guard}
#define {guard}

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"
{more_includes}
#ifdef __cplusplus
extern "C" {{
#endif
{declarations}
#ifdef __cplusplus
}}
#endif

#endif
"""


# The vendor's headers of these names bring std::array into C++, and callers build their masks with it.
_WITH_STD_ARRAY = (
    "aclnn_adaptive_avg_pool2d.h",
    "aclnn_adaptive_max_pool2d.h",
    "aclnn_batch_norm_backward.h",
    "aclnn_group_norm_backward.h",
    "aclnn_logsoftmax_backward.h",
    "aclnn_softmax_backward.h",
)

_STD_ARRAY = """
#ifdef __cplusplus
extern "C++" {
#include <array>
}
#endif
"""

# llama.cpp includes these headers, but calls nothing in them.
_ONLY_INCLUDED = ("aclnn_ger.h", "aclnn_grouped_matmul_v3.h", "aclnn_recurrent_gated_delta_rule.h", "aclnn_sum.h")

_EMPTY_HEADER = """\
/* libaclnn_ref lacks this header's operator, so it declares none. It is here for programs that only include it. */
#include "aclnn/aclnn_base.h"
"""


def _declaration(prototype: str) -> str:
    parameters_together = f"ACLNN_API {prototype};".replace(" ", "~").replace(",~", ", ")
    return textwrap.fill(parameters_together, 120, subsequent_indent=" " * 4).replace("~", " ")


def _parameter_line(p: Parameter) -> str:
    direction = "in,out" if p.reads and p.writes else "out" if p.writes else "in"
    facts = ". ".join(filter(None, [p.declared.shape.strip("*"), notes_on(p)]))
    return f" * @param[{direction}] {p.name} {facts}".rstrip() + "\n"


def _both_phases(op: Operator) -> str:
    most = f"\n/** As phase one, but the size suits any lengths. */\n{_declaration(op.max_workspace)}\n"
    return (
        f"\n/**\n * Checks and plans a call that gives {op.declared.doc}.\n *\n"
        f"{''.join(map(_parameter_line, op.parameters))} */\n"
        f"{_declaration(op.phase_one)}\n\n"
        f"/** Runs what {op.name}GetWorkspaceSize planned. */\n{_declaration(op.phase_two)}\n"
    ) + most * op.declared.has_max_workspace


def _operator_header(name: str, operators: list[Operator]) -> str:
    return _HEADER.format(
        names=", ".join(op.name for op in operators),
        declared_in="the declarations" if len(operators) > 1 else "its declaration",
        guard="ACLNN_REF_ACLNNOP_" + name.upper().replace(".", "_"),
        more_includes=_STD_ARRAY if name in _WITH_STD_ARRAY else "",
        declarations="".join(map(_both_phases, operators)),
    )


def _forwarding_header(includes: list[str]) -> str:
    lines = ["/* Another name under which programs include these headers. */"]
    return "\n".join(lines + [f'#include "{path}"' for path in includes]) + "\n"


def operator_headers(operators: list[Operator]) -> dict[str, str]:
    """The text of each header that declares an operator, by its name. The build prefers a hand-written one."""
    groups: dict[str, list[Operator]] = {}
    for op in operators:
        groups.setdefault(op.declared.header, []).append(op)
    return {name: _operator_header(name, group) for name, group in groups.items()}


def forwarding_headers(operators: list[Operator]) -> dict[str, str]:
    """The umbrella headers, those of level2 and those that are only included, by their paths in aclnnop."""
    headers = {
        f"level2/{op.declared.header}": _forwarding_header([f"aclnnop/{op.declared.header}"]) for op in operators
    }
    for library in LIBRARIES:
        own = sorted({f"aclnnop/{op.declared.header}" for op in operators if op.declared.library == library})
        headers[f"aclnn_ops_{library}.h"] = _forwarding_header(["aclnn/aclnn_base.h", *own])
    declared = {op.declared.header for op in operators}
    return headers | {name: _EMPTY_HEADER for name in _ONLY_INCLUDED if name not in declared}
