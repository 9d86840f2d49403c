"""A synthetic project, and the files that its build with the launcher leaves. Nothing is compiled.

project = Project(folder, commands=30_000)
project.build()  # then import project.build_dir
project.edit(0.01)
project.build()
"""

import json
import os
import random
import shutil
import socket
import struct
import time
from collections.abc import Callable
from pathlib import Path

HEADERS_PER_MODULE = 25
JOB_SLOTS = 64


class Project:
    """Each source reads `headers` headers: all but one of each of some modules' headers, and its
    own. So no two compiles have the same inputs."""

    def __init__(self, folder: Path, commands: int, headers: int = 500, seed: int = 1) -> None:
        self.source_dir, self.build_dir = folder / "source", folder / "build"
        self.random = random.Random(seed)
        self.edits = 0
        self.extra_files: list[str] = []  # numbered after `files`, and never edited
        chosen = headers // (HEADERS_PER_MODULE - 1) + 1
        modules = max(commands // 75, chosen)
        self.files = [
            f"module{module}/include/module{module}/header_{number}.hpp"
            for module in range(modules)
            for number in range(HEADERS_PER_MODULE)
        ]
        self.header_count = len(self.files)
        self.files += [f"module{n % modules}/src/unit_{n}.cpp" for n in range(commands)]
        self.inputs = [self.choose_inputs(n, modules, chosen, headers) for n in range(commands)]
        self.seconds = [self.random.lognormvariate(0.5, 0.8) for _ in range(commands)]
        for index in range(len(self.files)):
            self.write_file(index)

    def choose_inputs(self, number: int, modules: int, chosen: int, headers: int) -> list[int]:
        """Indices into `files`, the source first."""
        inputs = [self.header_count + number]
        for module in self.random.sample(range(modules), chosen):
            own = list(range(module * HEADERS_PER_MODULE, (module + 1) * HEADERS_PER_MODULE))
            del own[self.random.randrange(HEADERS_PER_MODULE)]
            inputs += own
        return inputs[: headers + 1]

    def write_file(self, index: int) -> None:
        if index < self.header_count:
            included = list(range(index - index % HEADERS_PER_MODULE, index))[-4:]
        else:
            included = self.inputs[index - self.header_count][1 :: HEADERS_PER_MODULE * 2]
        lines = [f'#include "{self.files[each].split("/include/")[1]}"' for each in included]
        lines += [f"int function_{index}_{n}(int value); // what it does" for n in range(80)]
        path = self.source_dir / self.files[index]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n")

    def append(self, index: int, text: str) -> None:
        with open(self.source_dir / self.files[index], "a") as file:
            file.write(text)

    def edit(self, share: float) -> list[int]:
        """Changes that share of the files, and returns which."""
        self.edits += 1
        changed = self.random.sample(range(len(self.files)), round(len(self.files) * share))
        for index in changed:
            self.append(index, f"int edit_{self.edits};\n")
        return changed

    def output(self, number: int) -> str:
        source = self.files[self.header_count + number]
        return f"CMakeFiles/{source.split('/')[0]}.dir/{source}.o"

    def record(self, number: int, start_us: int, seconds: float) -> dict[str, object]:
        source = f"{self.source_dir}/{self.files[self.header_count + number]}"
        output, size = self.output(number), self.seconds[number]
        folders = [f"-I{self.source_dir}/module{n}/include" for n in range(10)]
        depfile = ["-MD", "-MT", output, "-MF", f"{output}.d"]
        return {
            "buildtrend_launch": 1,
            "start_us": start_us,
            "wall_us": round(seconds * 1e6 * self.random.uniform(1.01, 1.1)),
            "cpu_us": round(seconds * 1e6),
            "peak_rss": round((30 + 40 * size) * 256) * 4096,
            "result": 0,
            "page_faults": round(3000 + 9000 * size),
            "kind": "compile",
            "source": source,
            "language": "C++",
            "target": self.files[self.header_count + number].split("/")[0],
            "working_dir": str(self.build_dir),
            "run": f"1-{self.edits}",
            "cache": "unused",
            "compiler": "/usr/bin/g++-12",
            "compiler_version": "g++-12 (synthetic) 12.2.0",
            "compiler_hash": "0123456789abcdef",
            "host": socket.gethostname(),
            "cpu_model": "Synthetic",
            "cores": JOB_SLOTS,
            "memory": 1 << 37,
            "job_slots": JOB_SLOTS,
            "depfile": f"{output}.d",
            "outputs": [{"name": output, "size": round(size * 50_000)}],
            "arguments": ["/usr/bin/c++", *folders, "-O2", *depfile, "-o", output, "-c", source],
        }

    def build(self, tool: str = "ninja", factor: Callable[[int], float] = lambda _: 1) -> None:
        """Replaces the build folder with that of a full build that starts now, by "ninja" or by
        "make". `factor` multiplies the time of the compile with that number."""
        shutil.rmtree(self.build_dir, ignore_errors=True)
        log = self.build_dir / "buildtrend-log"
        (log / "evidence").mkdir(parents=True)
        folders = {"source_dir": str(self.source_dir), "binary_dir": str(self.build_dir)}
        (self.build_dir / "buildtrend-targets.json").write_text(
            json.dumps({"buildtrend_launch": 1, **folders, "targets": []})
        )
        paths = [f"{self.source_dir}/{name}" for name in self.files + self.extra_files]
        free_us = [time.time_ns() // 1000 + 1000] * JOB_SLOTS
        starts_us = []
        for number, inputs in enumerate(self.inputs):
            slot = free_us.index(min(free_us))
            seconds = self.seconds[number] * factor(number) * self.random.gauss(1, 0.02)
            record = self.record(number, free_us[slot], seconds)
            if tool == "make":
                rule = " \\\n ".join([f"{self.output(number)}:", *(paths[i] for i in inputs)])
                size = (log / f"evidence/{number}.d").write_text(f"# {free_us[slot]}\n{rule}\n")
                record |= {"depfile_copy": f"{number}.d", "depfile_copy_size": size}
            (log / f"{number}.json").write_text(json.dumps(record))
            starts_us.append(free_us[slot])
            free_us[slot] += round(seconds * 1.1e6)
        if tool == "ninja":
            self.write_ninja_deps(paths, starts_us)

    def write_ninja_deps(self, paths: list[str], starts_us: list[int]) -> None:
        outputs = [self.output(number) for number in range(len(self.inputs))]
        with open(self.build_dir / ".ninja_deps", "wb") as file:
            file.write(b"# ninjadeps\n" + struct.pack("=I", 4))
            for index, path in enumerate(map(os.fsencode, paths + outputs)):
                padded = path + bytes(-len(path) % 4)
                file.write(struct.pack("=I", len(padded) + 4) + padded + struct.pack("=i", ~index))
            for number, inputs in enumerate(self.inputs):
                head = (1 << 31 | 12 + 4 * len(inputs), len(paths) + number)
                written_ns = (starts_us[number] + 5000) * 1000
                file.write(struct.pack(f"=IIQ{len(inputs)}I", *head, written_ns, *inputs))
