"""Runs the command in its first argument with the others, changed to make a tiny picture."""

import os
import sys

# The values that these flags get, wherever an example has them.
SMALL = {
    "--device": "cpu",
    "--frames": "1-2",
    "--grid": "2x2x2",
    "--measure": "1",
    "--reference-spp": "8",
    "--size": "12x8",
    "--spp": "4",
    "--time": "0.02",
}
# The flags that a command gets if it lacks them, unless it has the one that they exclude.
NEEDED = {
    "bake": ["--device", "--spp"],
    "bench": ["--device", "--size", "--spp", "--reference-spp"],
    "render": ["--device", "--size", "--spp"],
    "view": ["--device", "--size", "--measure"],
}
EXCLUDES = {"--spp": "--time", "--reference-spp": "--reference"}


def shrunk(arguments: list[str]) -> list[str]:
    """The command's arguments, for a tiny picture on the CPU and without a window."""
    if arguments[0] not in NEEDED:
        return arguments
    # Each of up to 100 shards needs a sample.
    small = SMALL | {"--spp": "100"} if "--shard" in arguments else SMALL
    result = [small.get(before, word) for before, word in zip(["", *arguments], arguments, strict=False)]
    for flag in NEEDED[arguments[0]]:
        if flag not in arguments and EXCLUDES.get(flag) not in arguments:
            result += [flag, small[flag]]
    return result


if __name__ == "__main__":
    os.execv(sys.argv[1], ["lampion", *shrunk(sys.argv[2:])])
