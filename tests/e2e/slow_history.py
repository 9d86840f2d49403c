"""Synthetic histories of a small CTest project, with seeded noise and planted changes."""

import random

import ctest_xml as x

TARGETS, FILES, DAY = 6, 4, 86_400
AT = 9  # where changes are planted


def sha(commit):
    return f"{commit + 1:07x}".ljust(40, "c")


def since(scale, *keys, at=AT):
    return lambda commit, key: scale if commit >= at and key.startswith(keys) else 1


def brief(rows):
    return [(row["step"], row["key"], row["cause"]) for row in rows]


def store_history(bt, commits=16, factor=lambda commit, key: 1, line=lambda commit, key: "cc -O2"):
    """`factor` scales a file (t0/f1.o), a link (t0) or a test (check1); None leaves it out."""
    bt, noise = bt.as_fixture(), random.Random(7)

    def seconds(commit, key, usual):
        scale = factor(commit, key)
        return None if scale is None else usual * scale * noise.lognormvariate(0, 0.03)

    for commit in range(commits):
        targets, total = [], 0
        for t in range(TARGETS):
            commands = []
            for key in [*(f"t{t}/f{f}.o" for f in range(FILES)), f"t{t}"]:
                compiles = key.endswith(".o")
                if (spent := seconds(commit, key, 10 + t if compiles else 2)) is not None:
                    total += spent
                    source = f"/ci/src/{key[:-2]}.cpp" if compiles else None
                    details = {"source": source, "command": line(commit, key)}
                    kind = "Compile" if compiles else "Link"
                    commands.append(x.command(key, round(spent * 1000), kind=kind, **details))
            targets += [x.target(f"t{t}", *commands)] if commands else []
        tests = [
            x.test(f"check{n}", spent, body=x.measurement("steps", 40 * factor(commit, "steps")))
            for n in range(10)
            if (spent := seconds(commit, f"check{n}", 3))
        ]
        identity = {"stamp": f"s-{commit}-CI", "start": x.START + commit * DAY}
        build = x.build_xml(*targets, seconds=round(total), **identity)
        x.store(bt, build, x.test_xml(*tests, seconds=0, **identity), commit=sha(commit))
