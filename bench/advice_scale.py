"""What `advise` takes for a large synthetic build."""

from pathlib import Path

import common
from synth_evidence import HEADERS_PER_MODULE, Project

ALLOWED_SECONDS = 5
ALLOWED_BYTES = 500 * 10**6
SECONDS_PER_LINE = 2e-5
SHARED_HEADERS = 4 * HEADERS_PER_MODULE
HEAVY_LINES = 5000


class Connected(Project):
    """Each input is reached through #include lines, and a compile's time grows with its inputs.
    All compiles read the first modules, each of which has one heavy header to advise on."""

    def __init__(self, folder: Path, commands: int) -> None:
        self.lines: list[int] = []
        super().__init__(folder, commands)
        for number, inputs in enumerate(self.inputs):
            self.seconds[number] += SECONDS_PER_LINE * sum(self.lines[each] for each in inputs)

    def choose_inputs(self, number: int, modules: int, chosen: int, headers: int) -> list[int]:
        source, *others = super().choose_inputs(number, modules, chosen, headers)
        others = [each for each in others if each >= SHARED_HEADERS]
        return [source, *range(SHARED_HEADERS), *others][: headers + 1]

    def write_file(self, index: int) -> None:
        if index < self.header_count:
            first = index - index % HEADERS_PER_MODULE
            only_once = index < SHARED_HEADERS and index > first + 1
            included = list(range(first + only_once, index))[-4:]
        else:
            headers = self.inputs[index - self.header_count][1:]
            included = list({each // HEADERS_PER_MODULE: each for each in headers}.values())
        is_heavy = index < SHARED_HEADERS and index % HEADERS_PER_MODULE == 0
        self.lines.append(HEAVY_LINES if is_heavy else round(self.random.lognormvariate(4, 1)))
        lines = [f'#include "{self.files[each].split("/include/")[1]}"' for each in included]
        lines += [f"int function_{index}_{n}(int value);" for n in range(self.lines[index])]
        path = self.source_dir / self.files[index]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n")


def score_scale(binary: Path, folder: Path, commands: int) -> bool:
    db = folder / f"{commands}.db"
    if not db.exists():
        with common.fresh_store("sqlite") as (scratch, _):
            project = Connected(scratch, commands)
            project.build()
            folder.mkdir(parents=True, exist_ok=True)
            common.measure(binary, "import", "--db", db, project.build_dir)
    listing = common.measure(binary, "inputs", "--db", db)
    cost = common.measure(binary, "advise", "--db", db)
    print(
        f"advise, {commands} synthetic compiles of 500 headers: {cost.wall_seconds:.2f} s, "
        f"{cost.cpu_seconds:.2f} s of CPU time ({cost.cpu_seconds / listing.cpu_seconds:.1f} times "
        f"`inputs`), {cost.peak_bytes / 1e6:.0f} MB"
    )
    return cost.wall_seconds <= ALLOWED_SECONDS and cost.peak_bytes <= ALLOWED_BYTES
