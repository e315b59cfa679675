"""usage: stalled_reader.py pipe|socket|terminal|master|foreign-pipe COMMAND...

Runs the command with its standard output on something that nobody reads. Writes its process id to
the file `pid`, and exits with its status.
"""
import os
import pty
import socket
import subprocess
import sys
from pathlib import Path

kind, *command = sys.argv[1:]
if kind == "socket":
    unread, written = (end.detach() for end in socket.socketpair())
elif kind == "terminal":
    unread, written = pty.openpty()
elif kind == "master":
    written, unread = pty.openpty()
else:
    unread, written = os.pipe()
if kind == "foreign-pipe":
    # Like another user's, it cannot be opened again, at least not without root's privileges.
    os.fchmod(written, 0)
    if os.geteuid() == 0:
        command = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all", *command]

child = subprocess.Popen(command, stdout=written)
Path("pid").write_text(str(child.pid))
sys.exit(child.wait())
