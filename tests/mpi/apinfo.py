"""Prints a PALS file of version 1 or 5 as text, so that files of both versions can be compared."""
import struct
import sys

with open(sys.argv[1], "rb") as file:
    data = file.read()
version, size = struct.unpack_from("iQ", data)
assert size == len(data)
end = {1: 136, 5: 160}[version]
assert not any(data[136:end])

for index, (table, entry) in enumerate(
    [("profile", ""), ("command", "3i"), ("rank", "3i"), ("node", "i64s"), ("nic", "")]
):
    entry_size, offset, count = struct.unpack_from("QQi", data, 16 + 24 * index)
    assert offset == end and (count == 0 or entry_size == struct.calcsize(entry))
    end += count * entry_size
    for start in range(offset, end, entry_size):
        fields = struct.unpack_from(entry, data, start)
        print(table, *(f.split(b"\0")[0].decode() if isinstance(f, bytes) else f for f in fields))
assert end == size
