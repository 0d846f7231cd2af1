"""Drives the program on a pseudo-terminal, and reports in TAP."""
import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios
import time

PATIENCE = 60
count = 0


def check(name, passed, seen=""):
    global count
    count += 1
    print(f"{'ok' if passed else 'not ok'} {count} - {name}", flush=True)
    if not passed:
        print(f"# {seen!r}")


def done():
    print(f"1..{count}")


class Terminal:
    def __init__(self, *arguments, **environment):
        program = os.environ["HISTQL_BUILD"] + "/histql"
        self.unread = ""
        self.pid, self.fd = pty.fork()
        if not self.pid:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 40, 100, 0, 0))
            os.execve(program, [program, *arguments],
                      {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment})

    def read(self):
        """False at the end, or when nothing comes."""
        if not select.select([self.fd], [], [], PATIENCE)[0]:
            return False
        try:
            more = os.read(self.fd, 65536)
        except OSError:
            return False
        self.unread += more.decode(errors="replace")
        return bool(more)

    def until(self, pattern):
        """All up to and including the pattern's next match."""
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(pattern, self.unread, re.S)):
            if time.monotonic() > deadline or not self.read():
                os.kill(self.pid, signal.SIGTERM)
                raise SystemExit(f"Bail out! no {pattern!r} in {self.unread[-600:]!r}")
        seen, self.unread = self.unread[:found.end()], self.unread[found.end():]
        return seen

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def prompt(self, text="histql> "):
        """Waits until the editor takes keys one by one, and sleeps in its read."""
        seen = self.until(re.escape(text))
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with open(f"/proc/{self.pid}/stat") as stat:
                sleeps = stat.read().rpartition(") ")[2].startswith("S")
            if sleeps and not termios.tcgetattr(self.fd)[3] & termios.ICANON:
                break
            time.sleep(0.002)
        return seen

    def finish(self):
        """The exit status, and the rest of the output."""
        while self.read():
            pass
        os.close(self.fd)
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1]), self.unread
