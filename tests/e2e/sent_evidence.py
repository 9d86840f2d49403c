"""Reads the evidence that `import --db URL` sends, as src/formats/stream/layout.c lays it out."""

import http.server
import io
import itertools
import json
import struct
import threading
from collections import namedtuple

PART, EVIDENCE = 1, 12
File = namedtuple("File", "hash size includes")
Compile = namedtuple("Compile", "inputs compiler cache")
Compiler = namedtuple("Compiler", "name version hash")
Machine = namedtuple("Machine", "cpu_model cores job_slots memory")


class Reader(io.BytesIO):
    def number(self):
        (value,) = struct.unpack("<q", self.read(8))
        return None if value == -(1 << 63) else value

    def count(self):
        return struct.unpack("<I", self.read(4))[0]

    def text(self):
        return self.read(self.count())[:-1].decode() or None

    def array(self, read_one):
        return [read_one() for _ in range(self.count())]

    def file(self):
        path, hashed, size = self.text(), self.number(), self.number()
        return path, File(hashed, size, self.array(lambda: (self.text(), self.number())))

    def set(self):
        self.number()
        gaps, shift = [0], 0
        for byte in self.read(self.count()):
            gaps[-1] += (byte & 127) << shift
            shift = shift + 7 if byte & 128 else 0
            gaps += [] if byte & 128 else [0]
        return list(itertools.accumulate(gaps[:-1]))


def records(stream):
    reader = Reader(stream)
    reader.readline()
    while kind := reader.read(1):
        yield kind[0], reader.read(reader.count())


class Evidence:
    """`compiles` is by key, `files` by path, and `said` is what the import printed."""

    def __init__(self, streams, said):
        self.streams, self.said = streams, said
        self.compiles, self.files, self.machine = {}, {}, None
        for kind, body in itertools.chain(*map(records, streams)):
            if kind == EVIDENCE:
                self.read(Reader(body))

    def read(self, reader):
        text, number = reader.text, reader.number
        commands = reader.array(lambda: (text(), number(), number(), number()))
        files, sets = reader.array(reader.file), reader.array(reader.set)
        compilers = reader.array(lambda: Compiler(text(), text(), number()))
        self.machine = Machine(text(), number(), number(), number())
        self.files = {path: file for path, file in files if path}
        assert len(self.files) == sum(1 for path, _ in files if path), "two files share a path"
        for key, inputs, compiler, cache in commands:
            self.compiles[key] = Compile(
                {files[index][0] for index in sets[inputs]},
                compilers[compiler] if compiler else None,
                [None, "unused", "miss", "hit"][cache],
            )

    def of(self, name):
        """The one compile that has `name` in its key."""
        (found,) = (each for key, each in self.compiles.items() if name in key)
        return found

    def own_inputs(self, name):
        return {path for path in self.of(name).inputs if not path.startswith("/")}

    def unknown(self):
        return {path for path, file in self.files.items() if not file.hash}


def sent_by_import(bt, *paths):
    streams = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            streams.append(self.rfile.read(int(self.headers["Content-Length"])))
            parts = sum(kind == PART for kind, _ in records(streams[-1]))
            reply = json.dumps([{"build": 1, "duplicate": False}] * parts).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(reply)))
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(reply)

    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as recorder:
        threading.Thread(target=recorder.serve_forever, args=[0.005], daemon=True).start()
        try:
            done = bt.run("import", *paths, db=f"http://127.0.0.1:{recorder.server_port}")
        finally:
            recorder.shutdown()
    return Evidence(streams, done.stderr)
