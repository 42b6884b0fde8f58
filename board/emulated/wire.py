"""A line-by-line connection to one of qemu's character devices."""

import queue
import socket
import threading
from contextlib import suppress
from pathlib import Path

from .failure import Failure

# Only a guest that hangs is silent for this long. Every other limit is on the guest's clock.
HANG_S = 900


class Wire:
    def __init__(self, log: Path) -> None:
        self.near, self.far = socket.socketpair()
        self.lines: queue.Queue[str | None] = queue.Queue()
        self.partial = b""
        # An emulated UART that nobody reads stops the whole guest.
        self.listener = threading.Thread(target=self.listen, args=[log], daemon=True)
        self.listener.start()

    def listen(self, log: Path) -> None:
        with self.near, log.open("wb", buffering=0) as copy, suppress(ConnectionResetError):
            while received := self.near.recv(4096):
                copy.write(received)
                *lines, self.partial = (self.partial + received).split(b"\n")
                for line in lines:
                    self.lines.put(line.decode(errors="replace") + "\n")
        self.lines.put(None)

    def send(self, line: str) -> None:
        try:
            self.near.sendall(f"{line}\n".encode())
        except OSError as error:
            raise Failure("qemu has stopped") from error

    def read_line(self) -> str:
        """The next line, with its ending."""
        try:
            line = self.lines.get(timeout=HANG_S)
        except queue.Empty:
            raise Failure(f"the guest has been silent for {HANG_S} s") from None
        if line is None:
            raise Failure("qemu has stopped")
        return line

    def unread_lines(self) -> list[str]:
        return [self.read_line() for _ in range(self.lines.qsize())]

    def last_lines(self) -> list[str]:
        """All that is unread, once qemu has stopped."""
        return list(iter(self.lines.get, None))

    def discard(self) -> None:
        """Call this only while the far end is silent."""
        self.unread_lines()
        self.partial = b""
