"""Routers and phrasers that run outside Python: a web service, or a program in any language."""

import contextlib
import dataclasses
import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
import weakref
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, TypeVar

from ..core.answers import Decision, Phrase
from ..core.errors import RouterError
from ..core.plain import plain
from ..core.secrets import redact_option, redact_output
from ..running.read_answer import as_decision, as_phrase
from . import MAX_REPLY_BYTES, OVER_THE_LIMIT, Closing, excerpt

_STDERR_BYTES = 2000
_STDERR_LINES = 12
_GRACE = 1.0

_A = TypeVar("_A", Decision, Phrase)


class _External(Closing):
    """Sends a case's input as a JSON object, and reads the reply like a Python router's return value."""

    def __call__(
        self,
        text: str,
        history: Sequence[Mapping[str, Any]] = (),
        context: Mapping[str, Any] | None = None,
        steps: Sequence[Mapping[str, Any]] = (),
        tools: Sequence[Any] = (),
    ) -> Decision:
        request = {"text": text, "history": history, "context": context or {}, "steps": steps}
        if tools:
            request["tools"] = tools
        return self._exchange(plain(request), as_decision)

    def phrase(self, input: Any) -> Phrase:
        return self._exchange(plain({"input": input}), as_phrase)

    @abstractmethod
    def _exchange(self, request: Mapping[str, Any], read: Callable[[object], _A]) -> _A: ...


class HttpRouter(_External):
    """Posts each case to `url` as JSON. `timeout` is in seconds."""

    def __init__(
        self,
        url: str,
        *,
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 30.0,
        retries: int = 3,
    ) -> None:
        __tracebackhide__ = True  # pytest would print the key among the arguments
        from .endpoint import Address, Endpoint  # httpx is slow to import, and a program does not need it

        self._endpoint = Endpoint(Address(url, api_key, headers), timeout, retries)
        self.settings = {"family": "http", **self._endpoint.settings}

    def _exchange(self, request: Mapping[str, Any], read: Callable[[object], _A]) -> _A:
        data, retry_ms = self._endpoint.post(request, lambda data: data)
        answer = read(data)
        return dataclasses.replace(answer, retry_ms=answer.retry_ms + retry_ms)

    def close(self) -> None:
        self._endpoint.close()


class CommandRouter(_External):
    """Keeps one process, writes it a JSON line for each case, and reads one back.

    `timeout` is in seconds. A fresh process has `startup` seconds more for its first answer.
    """

    def __init__(
        self,
        command: Sequence[str | os.PathLike[str]],
        *,
        cwd: str | os.PathLike[str] = ".",
        env: Mapping[str, str] | None = None,
        timeout: float = 30.0,
        startup: float = 0.0,
    ) -> None:
        if isinstance(command, str | os.PathLike) or not command:
            raise TypeError("`command` is a list of the program and its arguments, such as ['./router', '--jsonl'].")
        if timeout <= 0 or startup < 0:
            raise ValueError("`timeout` is in seconds and must be above 0, and `startup` cannot be negative.")
        self._command = [os.fspath(part) for part in command]
        self._cwd = str(Path(cwd).absolute())
        self._env = dict(env or {})
        self._timeout = timeout
        self._startup = startup
        self._lock = threading.Lock()
        self._process: _Process | None = None
        self._shown = _portable(self._command)
        self.settings = {"family": "command", "command": self._shown, "env": sorted(self._env), "timeout": timeout}

    def _exchange(self, request: Mapping[str, Any], read: Callable[[object], _A]) -> _A:
        with self._lock:
            timeout = self._timeout
            if self._process is None:
                timeout += self._startup
            process = self._process or self._start()
            try:
                line = process.exchange(json.dumps(request).encode(), timeout)
                answer = read(_parse(line))
                process.expect_silence()
            except RouterError as error:
                raise RouterError(self._explain(error, stderr=self._kill(process))) from None
            except BaseException:  # Ctrl-C or a test's timeout: the answer is still on its way
                self._kill(process)
                raise
            return answer

    def close(self) -> None:
        with self._lock:
            if self._process:
                self._process = None
                self._finalizer()

    def _start(self) -> "_Process":
        program, *arguments = self._command
        env = os.environ | self._env
        try:
            process = self._process = _Process([_locate(program, self._cwd, env), *arguments], self._cwd, env)
        except OSError as error:
            raise RouterError(f"cannot start {self._command[0]} in {self._cwd}: {error.strerror}.") from None
        self._finalizer = weakref.finalize(self, process.stop)
        return process

    def _kill(self, process: "_Process") -> str:
        self._process = None
        self._finalizer.detach()
        return process.stop(grace=0)

    def _explain(self, error: Exception, stderr: str) -> str:
        message = f"{excerpt(' '.join(self._shown))} {error}"
        if stderr:
            message += f"\nThe end of its stderr:\n{stderr}"
        return redact_output(message, self._command, self._env)


def _locate(program: str, cwd: str, env: Mapping[str, str]) -> str:
    """Windows by itself looks in our folder and not in `cwd`, and does not find npx.cmd for `npx`."""
    if Path(program).name != program:
        program = str(Path(cwd, program))
    folders = [str(Path(cwd, folder)) for folder in os.get_exec_path(env)]
    found = shutil.which(program, path=os.pathsep.join(folders))
    return str(Path(found).absolute()) if found else program


def _parse(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        junk = excerpt(line.decode("utf-8", "replace"))
        remedy = 'An answer is JSON, as in "timer" with its quotes, or {"intent": "timer"}. Write logs to stderr.'
        raise RouterError(f"wrote {junk}, which is not a line of JSON in UTF-8. {remedy}") from None


def _portable(command: Sequence[str]) -> list[str]:
    """The command without this machine's folders, and without the value of an option such as --api-key."""
    shown = []
    for before, part in zip(["", *command], command, strict=False):
        option, value = "", part
        if part.startswith("-"):
            option, _, value = part.partition("=")
        elif before.startswith("-") and "=" not in before:
            option = before
        without_folder = Path(value).name if Path(value).is_absolute() else value
        shown.append(part.removesuffix(value) + redact_option(option, without_folder))
    return shown


class _Process:
    """A child process that is spoken to in lines, and that does not outlive this one."""

    def __init__(self, command: Sequence[str], cwd: str, env: Mapping[str, str]) -> None:
        with contextlib.ExitStack() as stack:
            pipe = subprocess.PIPE
            self._child = subprocess.Popen(
                command, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
            stack.callback(self._child.wait)
            stack.callback(_kill_tree, self._child)
            if sys.platform != "win32":
                stack.enter_context(_watchdog(self._child.pid))
            self._cleanup = stack.pop_all()
        # Pipes have no timeouts on every platform, so each has a thread, which also closes it.
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=_write, args=(self._child.stdin, self._requests), daemon=True).start()
        threading.Thread(target=_read, args=(self._child.stdout, self._lines), daemon=True).start()
        self._stderr = bytearray()
        self._stderr_reader = threading.Thread(target=_keep_tail, args=(self._child.stderr, self._stderr), daemon=True)
        self._stderr_reader.start()

    def exchange(self, request: bytes, timeout: float) -> bytes:
        self.expect_silence()
        self._requests.put(request + b"\n")
        try:
            line = self._lines.get(timeout=timeout)
        except queue.Empty:
            too_slow = f"gave no answer within {timeout:g} s. Does it flush each line?"
            raise RouterError(self._wait_for_exit(0) or too_slow) from None
        if not line:
            raise RouterError(self._wait_for_exit(_GRACE) or "closed its stdout.")
        if len(line) == MAX_REPLY_BYTES:
            raise RouterError(f"wrote a line of {OVER_THE_LIMIT}.")
        return line

    def expect_silence(self) -> None:
        """One line too many would give each later case the answer to the one before."""
        if self._lines.empty():
            return
        line = self._lines.get()
        if line:
            extra = excerpt(line.decode("utf-8", "replace"))
            raise RouterError(f"wrote a line too many: {extra}. Write one for each case, and logs to stderr.")
        self._lines.put(line)  # the end of its output, which the next request will meet

    def _wait_for_exit(self, timeout: float) -> str | None:
        """How the process ended, or None if it still runs after `timeout`."""
        try:
            status = self._child.wait(timeout)
        except subprocess.TimeoutExpired:
            return None
        if status < 0:
            return f"was killed by signal {-status}."
        return f"exited with status {status} and no answer."

    def stop(self, grace: float = _GRACE) -> str:
        """End its input, then kill it and its children. Returns the end of its stderr."""
        with self._cleanup:
            self._requests.put(b"")
            self._wait_for_exit(grace)
        self._stderr_reader.join(_GRACE)  # a process that has left the group may hold the pipe open
        tail = bytes(self._stderr).decode("utf-8", "replace")
        return "\n".join(tail.strip().splitlines()[-_STDERR_LINES:])


def _write(pipe: IO[bytes], requests: "queue.SimpleQueue[bytes]") -> None:
    with contextlib.suppress(OSError), pipe:  # if the child has died, its reader says so
        for request in iter(requests.get, b""):
            pipe.write(request)
            pipe.flush()


def _read(pipe: IO[bytes], lines: "queue.SimpleQueue[bytes]") -> None:
    with pipe:
        # Two unread lines are already an error, so a flood is not stored.
        while lines.qsize() < 2 and (line := pipe.readline(MAX_REPLY_BYTES)):
            if line.strip():
                lines.put(line)
    lines.put(b"")


def _keep_tail(pipe: IO[bytes], tail: bytearray) -> None:
    """Reads all, so that the child never stalls, and stores little, so that a flood fills nothing."""
    with pipe:
        while chunk := os.read(pipe.fileno(), 2**16):
            tail[:] = (tail + chunk)[-_STDERR_BYTES:]


def _watchdog(group: int) -> "subprocess.Popen[bytes]":
    """Kills the group when its stdin closes, which happens however this process ends, even by SIGKILL."""
    return subprocess.Popen(
        ["/bin/sh", "-c", f"read _; kill -s KILL -- -{group}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _kill_tree(child: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True, check=False)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):  # nobody is left in the group
            os.killpg(child.pid, signal.SIGKILL)
