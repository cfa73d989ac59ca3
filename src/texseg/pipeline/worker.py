"""A worker process: reads jobs as lines of JSON, and answers each with one.

It outlives its jobs, so the science stack is imported once, and it starts while Snakemake does.
"""

import gc
import json
import os
import signal
import sys
import threading
import time
import traceback
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from texseg.errors import InputError, describe
from texseg.io.atomic import remove
from texseg.io.stores import DamagedStoreError, new_store
from texseg.parallel import serial_libraries, use_threads
from texseg.pipeline.jobs import Job


def _run(job: Job, out: Path) -> None:
    start = time.perf_counter()
    with serial_libraries, new_store(out / job.output) as store:
        import_module(job.task).run(job, out, store)
        store.attributes |= {"causes": job.digested_causes(), "seconds": time.perf_counter() - start}


def _answer(job: Job, out: Path) -> dict[str, Any]:
    """``error`` is for the user, and ``passing`` says that another try may succeed."""
    try:
        _run(job, out)
    except DamagedStoreError as error:
        if not error.path.is_relative_to(out / "cache"):
            return {"error": str(error)}
        remove(error.path)
        return {"error": f"{error} It has been discarded: run the same command again."}
    except InputError as error:
        return {"error": str(error)}
    except MemoryError:
        return {"error": "It ran out of memory. Use fewer --cores, or lower `memory`.", "passing": True}
    except OSError as error:
        return {"error": describe(error), "passing": True}
    except Exception as error:
        message = (
            f"texseg failed in {job.rule} ({type(error).__name__}: {error}). Please report {out / job.log}."
        )
        return {"error": message, "details": traceback.format_exc()}
    return {}


def main() -> None:
    """The arguments are modules to import while waiting for the first job."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # until the imports are done, which make no garbage
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever a library prints must not be taken for an answer
    requests: SimpleQueue[str] = SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            requests.put(line)
        os._exit(0)  # the run has ended or was killed; a store in the making is never renamed

    threading.Thread(target=listen, daemon=True).start()

    from numba.core import event, registry

    class Compiling(event.Listener):
        def on_start(self, _: event.Event) -> None:
            answers.write('{"compiling": true}\n')

        def on_end(self, _: event.Event) -> None: ...

    event.register("numba:compile", Compiling())
    for module in ("zarr", *sys.argv[1:]):
        import_module(module)
    registry.cpu_target.target_context.refresh()  # most of what loading the first kernel costs
    gc.freeze()
    gc.enable()
    while True:
        request = json.loads(requests.get())
        with use_threads(request["threads"]):
            answer = _answer(Job(**request["job"]), Path(request["out"]))
        answers.write(json.dumps(answer) + "\n")


if __name__ == "__main__":
    main()
