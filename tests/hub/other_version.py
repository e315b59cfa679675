"""usage: other_version.py list|stop SOCKET VERSION

Stands for a client of another protocol, with only the messages that never change.
"""
import socket
import struct
import sys

HELLO, LIST, STOP, NOTE, FINISHED = 0, 5, 6, 33, 34
role, name, version = sys.argv[1], "\0" + sys.argv[2], int(sys.argv[3])


def send(peer, kind, payload=b""):
    peer.sendall(struct.pack(">5I", kind, 0, 0, 0, len(payload)) + payload)


def frames(peer):
    stream = peer.makefile("rb")
    while header := stream.read(20):
        kind, _, _, _, length = struct.unpack(">5I", header)
        yield kind, stream.read(length)


own = socket.socket(socket.AF_UNIX)
own.connect(name)
send(own, HELLO, struct.pack(">2I", version, 2) + b"v\0")
send(own, STOP if role == "stop" else LIST)
for kind, payload in frames(own):
    if kind == NOTE:
        print(payload[8:-1].decode())
    if kind == FINISHED:
        break
