"""An interactive bash on a terminal of its own, for tests that type at it."""
import fcntl
import os
import pty
import re
import struct
import sys
import termios


class Terminal:
    def __init__(self):
        self.unread = ""
        pid, self.fd = pty.fork()
        if pid == 0:
            os.environ.update(PS1="login> ", TERM="dumb", HISTFILE="/dev/null")
            os.execvp("bash", ["bash", "--norc", "--noediting", "-i"])
        self.resize(24, 80)
        self.expect("login> ")

    def resize(self, rows, columns):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def settings(self):
        return termios.tcgetattr(self.fd)

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def expect(self, pattern):
        """Waits for output that matches, and returns the match. The claim's timeout bounds it."""
        while not (match := re.search(pattern, self.unread)):
            text = os.read(self.fd, 4096).decode(errors="replace")
            print(text, end="", file=sys.stderr, flush=True)
            self.unread += text
        self.unread = self.unread[match.end():]
        return match

    def run(self, line, pattern):
        self.type(line + "\n")
        return self.expect(pattern)

    def open_remote_shell(self, around="{}"):
        shell = r"pxrun -N1 -n1 -w n2 --pty env PS1=node\>\  bash --norc --noediting"
        self.run(around.format(shell), "node> ")
