"""What another user of a test node might try. Every address is a socket of the pxrun under test.

usage: stranger.py probe ADDRESS [FILE]   send garbage, or a recording, and print what comes back
       stranger.py crowd ADDRESS          hold many idle and half-spoken connections
       stranger.py squat ADDRESS          take a name first, and print what callers send
       stranger.py record ADDRESS FILE    note the first bytes that anyone sends to a TCP port

An address is @NAME or HOST:PORT.
"""
import os
import socket
import struct
import sys
import time


def open_socket(address):
    if address.startswith("@"):
        return socket.socket(socket.AF_UNIX), "\0" + address[1:]
    host, port = address.rsplit(":", 1)
    return socket.socket(), (host, int(port))


def call(address):
    connection, target = open_socket(address)
    connection.connect(target)
    return connection


def probe(address, recording=None):
    hello = struct.pack(">5I", 0, 0, 0, 0, 8) + struct.pack(">2I", 1, 0)
    attempts = [open(recording, "rb").read()] if recording else [hello * 8, os.urandom(70000)]
    for attempt in attempts:
        connection, answer = call(address), b""
        try:
            connection.sendall(attempt)
            while piece := connection.recv(65536):
                answer += piece
        except ConnectionError:
            pass
        print(f"closed after {len(answer)} bytes")


def crowd(address):
    connections = [call(address) for _ in range(300)]
    for connection in connections[::2]:
        try:
            connection.send(b"\0")
        except ConnectionError:
            pass
    print("crowded", flush=True)
    time.sleep(600)


def squat(address):
    listener, name = open_socket(address)
    listener.bind(name)
    listener.listen()
    print("squatting", flush=True)
    while True:
        if heard := listener.accept()[0].recv(65536):
            print("heard", len(heard), flush=True)


def record(address, path):
    port = int(address.rsplit(":", 1)[1])
    tap = socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_TCP)
    print("recording", flush=True)
    with open(path, "wb", buffering=0) as recording:
        while True:
            packet = tap.recv(65536)
            segment = packet[4 * (packet[0] & 15):]
            if struct.unpack(">H", segment[2:4])[0] == port:
                recording.write(segment[4 * (segment[12] >> 4):])


{"probe": probe, "crowd": crowd, "squat": squat, "record": record}[sys.argv[1]](*sys.argv[2:])
