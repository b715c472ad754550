"""Each case on this library and on another toolkit, and what differs."""

import sys
from collections.abc import Iterator

from pyaclnn._cases.judging import Judge, Verdict
from pyaclnn._cases.model import Blank, Case, CaseError
from pyaclnn._cases.running import Goldens, Memories, Planned, compute_goldens, plan_case, starting_memories
from pyaclnn._cases.toolkit import Reply, Toolkit, ToolkitError
from pyaclnn._library import AclnnError
from pyaclnn._settings import get_soc, set_soc


def adopt_product(toolkit: Toolkit) -> None:
    try:
        set_soc(toolkit.product)
    except AclnnError:
        print(f"This library does not know {toolkit.product}; --soc chooses a product like it.", file=sys.stderr)


def _has_blanks(case: Case) -> bool:
    blanks: list[bool] = []
    case.map_tensors(lambda _, __, tensor: blanks.append(isinstance(tensor, Blank)))
    return any(blanks)


def _plan(case: Case) -> Planned:
    """The toolkit needs outputs even for a call that this product refuses. The default target may infer them."""
    planned, product = plan_case(case), get_soc()
    if not _has_blanks(planned.case):
        return planned
    set_soc(None)
    try:
        case = plan_case(case).case
    finally:
        set_soc(product)
    return plan_case(case)


def _compare_statuses(verdict: Verdict, refusal: AclnnError | None, reply: Reply) -> None:
    status, message = (refusal.status, refusal.message) if refusal else (0, "")
    if status == reply.status:
        verdict.note = f"both refuse it with {status}"
        return
    sides = ("this library", status, message), ("the toolkit", reply.status, reply.message)
    lines = [f"  {who} gives {code}{f': {text}' if code and text else ''}" for who, code, text in sides]
    verdict.failures.append("\n".join(["the statuses differ:", *lines]))


def _compare_values(
    verdict: Verdict, case: Case, start: Memories, goldens: Goldens, reply: Reply, judge: Judge
) -> None:
    for label, _, tensor in case.slots():
        theirs = reply.memories[label]
        if label in goldens.exact:
            views = map(tensor.elements_in, (theirs, goldens.rounded[label], goldens.exact[label]))
            verdict.outcomes[label] = judge.judge(case, tensor, *views)
    for slot in case.slots():
        theirs = reply.memories[slot.label]
        if slot.is_output:
            slot.tensor.elements_in(theirs)[...] = slot.tensor.elements_in(start[slot.label])
        if (theirs.view("u1") != start[slot.label].view("u1")).any():
            what = "between its elements" if slot.is_output else "to it, though it is an input"
            verdict.failures.append(f"{slot.label}: the toolkit wrote {what}")


def _verify(planned: Planned, toolkit: Toolkit, judge: Judge) -> Verdict:
    (case, refusal), start, goldens = planned, None, None
    verdict = Verdict(case.name)
    if refusal and _has_blanks(case):
        verdict.errors.append(str(CaseError(case.where, "args", f"{refusal}; give the outputs to compare statuses")))
        return verdict
    if not refusal:
        start = starting_memories(case)
        try:
            goldens = compute_goldens(case, start)
        except AclnnError as error:
            refusal = error
    try:
        reply = toolkit.call(case, start)
    except ToolkitError as error:
        verdict.failures.append(str(error))
        return verdict
    if start is None or goldens is None or reply.status:
        _compare_statuses(verdict, refusal, reply)
    else:
        _compare_values(verdict, case, start, goldens, reply, judge)
    return verdict


def verify_cases(cases: list[Case], toolkit: Toolkit, judge: Judge) -> Iterator[Verdict]:
    """Every case is planned before the first one runs, so that a bad line shows at once."""
    plans = [_plan(case) for case in cases]
    return (_verify(planned, toolkit, judge) for planned in plans)
