"""Generated scripts end with the same status and output with and without the recorder."""

import random

import pytest
from recording import SHELLS, SOURCE, Job

pytestmark = pytest.mark.once

# What the manual says of the three calls, with no recording.
UNRECORDED = """
section_start() { :; }
section_end() { :; }
run_section() {
    shift 4
    "$@"
    set -- "$?"
    [ "$1" = 0 ] || exit "$1"
}
"""
OPTIONS = ["", "set -e", "set -e", "set -eu", "set -ea", "set -eCf"]
MORE_OPTIONS = {"bash": ["set -Eeo pipefail", "set -E"], "dash": [], "zsh": ["set -eo pipefail"]}
TRAPS = [
    "trap 'echo bye $?' EXIT",
    "trap 'echo bye $?; exit 9' EXIT",
    "trap 'sh -c \"exit 8\"; echo cleaned' EXIT",
    "trap 'rc=$?; trap - EXIT; exit $rc' EXIT INT TERM",
    "trap - EXIT",
]
ERR_TRAP = "trap 'echo error $?' ERR"
COMMANDS = ["echo one", "echo two >&2", "true", "echo $?", "sh -c 'exit 3'", "false"]
ENDINGS = ["exit 0", "exit 5", "exit", "set +e", "set -e"]
FORMS = [
    "{0}",
    "{0}",
    "{0}\n{1}",
    "(\n{0}\n)\necho sub $?",
    "{{\n{0}\n}} | cat",
    "{{\n{0}\n}} || echo caught $?",
    "if\n{0}\nthen echo yes; fi",
    'out=$(\n{0}\n)\necho "$out"',
    "section_start s\n{0}\nsection_end",
]


class Script:
    def __init__(self, shell, seed):
        self.random = random.Random(f"{shell} {seed}")
        self.traps = TRAPS + [ERR_TRAP] * (shell == "bash")
        self.functions = []
        self.before = self.random.choice(OPTIONS + MORE_OPTIONS[shell]) + "\n"
        self.before += self.random.choice(["", "", *self.traps]) + "\n"
        body = "\n".join(self.statement(3) for _ in range(3))
        self.after = "\n".join([*self.functions, body, ""])

    def statement(self, depth):
        choose, chance = self.random.choice, self.random.random()
        if depth == 0 or chance < 0.1:
            return choose(choose([COMMANDS] * 6 + [ENDINGS, self.traps]))
        if chance < 0.6:
            return choose(FORMS).format(self.statement(depth - 1), self.statement(depth - 1))
        body = f"{self.statement(depth - 1)}\n{choose(COMMANDS)}"
        self.functions.append(f"f{len(self.functions)}() {{\n{body}\n}}")
        return f"run_section r R '' '' f{len(self.functions) - 1}"


@pytest.mark.parametrize("shell", SHELLS)
def test_a_script_ends_as_it_would_unrecorded(tmp_path, shell):
    job = Job(tmp_path, shell)
    for seed in range(40):
        script = Script(shell, seed)
        plain = job.run(script.before + UNRECORDED + script.after, None), job.status
        text = script.before + SOURCE + script.after
        assert (job.run(text, None), job.status) == plain, text
        # When `set -e` ends an EXIT trap, only the failure is known, not its status.
        stored = job.record.get("exit_code")
        assert stored != 0 if job.status == 8 else stored == job.status, text
