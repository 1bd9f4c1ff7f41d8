"""How long it takes to stage, promote, roll back and verify a release."""

import itertools
from pathlib import Path

from harness import LATHE, median_ms, run, scratch_home, table

REPEATS = 9


def main() -> None:
    binary = Path(LATHE).read_bytes()
    with scratch_home() as env:

        def lathe(*arguments: str) -> str:
            return run([LATHE, *arguments], env=env, cwd=env["HOME"])

        builds = [Path(env["HOME"], f"build-{number}") for number in range(REPEATS)]
        for build in builds:
            build.write_bytes(binary + build.name.encode())
            build.chmod(0o755)
        ids: list[str] = []
        staging = median_ms(
            lambda: ids.append(lathe("deploy", "install", "--no-promote", "--artifact", str(builds.pop())).split()[-1]),
            REPEATS,
        )
        lathe("setup")
        staged = itertools.cycle(ids)
        rows = [
            ("stage an artifact", staging),
            ("promote a staged release", median_ms(lambda: lathe("deploy", "promote", next(staged)), REPEATS)),
            ("roll back", median_ms(lambda: lathe("deploy", "rollback"), REPEATS)),
            ("verify identity", median_ms(lambda: lathe("deploy", "verify-identity"), REPEATS)),
        ]
    table([f"With a binary of {len(binary) / 1e6:.0f} MB", "Median ms"], rows)


if __name__ == "__main__":
    main()
