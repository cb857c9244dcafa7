"""The arguments and the record lines of a round trip. See roundtrip_test.go."""

import sys

address, topic, codec, acks = sys.argv[1:]


def read():
    """Returns the (key, value, headers) of each line of the input."""
    records = []
    for line in sys.stdin:
        key, value, *rest = (None if f == "null" else bytes.fromhex(f[1:]) for f in line.split())
        records.append((key, value, [(name.decode(), v) for name, v in zip(rest[::2], rest[1::2])]))
    return records


def show(key, value, headers):
    fields = [key, value]
    for name, v in headers or []:
        fields += [name.encode(), v]
    print(*("null" if f is None else "x" + f.hex() for f in fields))
