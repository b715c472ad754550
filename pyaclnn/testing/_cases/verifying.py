"""Each case on this library and on another toolkit, and what differs."""

import sys
from collections.abc import Iterator

from pyaclnn._library import AclnnError
from pyaclnn._settings import get_soc, set_soc
from pyaclnn.testing._cases.judging import Judge, Verdict
from pyaclnn.testing._cases.model import Blank, Case, CaseError
from pyaclnn.testing._cases.running import Memories, Planned, Run, plan_case, run_case
from pyaclnn.testing._cases.toolkit import Reply, Toolkit, ToolkitError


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


def _stray_writes(case: Case, before: Memories, after: Memories) -> Iterator[str]:
    for slot in case.slots():
        expected, found = before[slot.label], after[slot.label]
        if slot.is_output:
            expected = expected.copy()
            slot.tensor.elements_in(expected)[...] = slot.tensor.elements_in(found)
        if (found.view("u1") != expected.view("u1")).any():
            where = "between its elements" if slot.is_output else "to it, though it is an input"
            yield f"{slot.label}: the toolkit wrote {where}"


def _compare_values(verdict: Verdict, case: Case, ours: Run, theirs: Memories, judge: Judge) -> None:
    for label, _, tensor in case.slots():
        if label in ours.exact:
            views = map(tensor.elements_in, (theirs[label], ours.rounded[label], ours.exact[label]))
            verdict.outcomes[label] = judge.judge(case, tensor, *views)
    verdict.failures += _stray_writes(case, ours.start, theirs)


def _verify(planned: Planned, toolkit: Toolkit, judge: Judge) -> Verdict:
    case, ours = planned.case, run_case(planned)
    if _has_blanks(case):
        cause = CaseError(case.where, "args", f"{ours.refusal}; give the outputs to compare statuses")
        return Verdict(case.name, errors=[str(cause)])
    try:
        reply = toolkit.call(case, ours.start)
    except ToolkitError as error:
        return Verdict(case.name, failures=[str(error)])
    verdict = Verdict(case.name)
    if ours.refusal or reply.status:
        _compare_statuses(verdict, ours.refusal, reply)
    else:
        _compare_values(verdict, case, ours, reply.memories, judge)
    return verdict


def verify_cases(cases: list[Case], toolkit: Toolkit, judge: Judge) -> Iterator[Verdict]:
    """Every case is planned before the first one runs, so that a bad line shows at once."""
    plans = [_plan(case) for case in cases]
    return (_verify(planned, toolkit, judge) for planned in plans)
