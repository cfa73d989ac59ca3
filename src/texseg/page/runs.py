"""The button that runs the whole folder: ``texseg run`` in a process of its own."""

import json
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Mapping, Sequence
from threading import Lock, Thread
from typing import Any

from texseg.errors import InputError

SHOWN_LINES = 8  # of the output of a run that ends with no summary


def setting_arguments(settings: Mapping[str, Any]) -> list[str]:
    def typed(value: Any) -> str:
        if isinstance(value, list | tuple):
            return ",".join(map(typed, value))
        return value if isinstance(value, str) else json.dumps(value)

    return [f"--set={name}={typed(value)}" for name, value in settings.items() if value is not None]


class Run:
    """``status`` has a ``phase``: idle, running, finished, stopped, or failed if there was no summary."""

    def __init__(self) -> None:
        self.status: dict[str, Any] = {"phase": "idle"}
        self._process: subprocess.Popen[str] | None = None
        self._lock = Lock()
        self._stopping = False

    def start(self, arguments: Sequence[str], *, pooled: bool) -> None:
        command = [
            sys.executable,
            "-P",
            "-m",
            "texseg",
            "run",
            *arguments,
            *["--pool"] * pooled,
            "--progress-json",
        ]
        with self._lock:
            if self.status["phase"] == "running":
                raise InputError("The folder is already being run.")
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
            self._stopping = False
            self.status = {"phase": "running", "pooled": pooled, "done": 0, "total": 0, "failures": []}
            Thread(target=self._follow, args=(self._process,), daemon=True).start()

    def _follow(self, process: subprocess.Popen[str]) -> None:
        said: deque[str] = deque(maxlen=SHOWN_LINES)
        with process:
            for line in process.stdout or ():
                try:
                    self.status = self.status | json.loads(line)
                except (TypeError, ValueError):
                    said.append(line)
        if self.status.get("finished"):
            self.status = self.status | {"phase": "finished"}
        elif self._stopping:
            self.status = self.status | {"phase": "stopped"}
        else:
            reason = "".join(said).strip() or f"The run ended with status {process.returncode}."
            self.status = self.status | {"phase": "failed", "failures": [reason]}

    def stop(self) -> None:
        if self._process and self._process.poll() is None:
            self._stopping = True
            self._process.send_signal(signal.SIGINT)
