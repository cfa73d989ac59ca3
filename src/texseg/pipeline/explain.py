"""A dry run: what would run and why, and what it would cost."""

from collections import defaultdict

from texseg.errors import some_of
from texseg.pipeline.bridge import side_by_side
from texseg.pipeline.cache import reasons
from texseg.pipeline.session import Session

STARTING_SECONDS = 2


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def explain(session: Session, cores: int) -> list[str]:
    from rich.filesize import decimal

    pending = session.pending
    if not session.jobs:
        return ["No job can run."]
    if not pending:
        left = "" if session.up_to_date else " Only the tables and the report would be written."
        return [f"Nothing to be done: all {len(session.jobs)} jobs are cached.{left}"]
    groups: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for job, reason in zip(pending, reasons(session.out, pending), strict=True):
        groups[job.method, job.rule, reason].append(job.image or "the pool")
    lines = []
    for (method, rule, reason), images in groups.items():
        names = list(dict.fromkeys(images))
        shown = some_of(names) + (f" ({len(images)} jobs)" if len(images) > len(names) else "")
        lines.append(f"{method} {rule}: {shown}: {reason}")
    busy = min(cores, max(2, *side_by_side(pending)))
    seconds = STARTING_SECONDS + sum(job.seconds for job in pending) / busy
    disk = decimal(int(sum(job.disk_bytes for job in pending)))
    return [
        *lines,
        *session.plan.notes,
        f"{len(pending)} of {len(session.jobs)} jobs would run. "
        f"Estimated time: {_duration(seconds)} on {cores} core(s). Estimated disk: {disk}.",
    ]
