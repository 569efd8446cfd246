"""The graph templates against each other at equal time, and the RIS template's settings."""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RIS, VEACH = "ris-projected-solid-angle", "veach-guibas-mis"
SPP, TIMING_SPP = 64, 1024
TARGETS = [(0, 32, 8), (1, 32, 8), (1, 16, 8), (1, 16, 4), (1, 8, 8), (1, 8, 4), (1, 8, 2), (1, 4, 8)]
STUDY_SCENES = ["emitter-field", "emitter-field-metal", "cornell-glossy", "metallic"]
STUDIES = [
    "PROJECTED_SOLID_ANGLE_MIS_VISIBILITY=0.5,0,0.25,0.75,1",
    "RIS_NORMALIZATION_CANDIDATE_COUNT=8,4,2,1",
    "RIS_DIFFUSE_ALBEDO=normal-incidence,whole,view-dependent",
    "RIS_LTC_STEP=1,3,7,21",
    "RIS_SHADOW_RAYS=2,1",
]


@dataclass
class Reading:
    """One graph's errors at one sample count, and the time of its passes for one sample."""

    error: dict[str, float]
    microseconds: float

    def __str__(self) -> str:
        return " / ".join(f"{self.error[kind]:.3g}" for kind in ("mape", "rmse", "tone_mapped_mse"))


@dataclass
class Bench:
    lampion: str
    device: str
    folder: Path

    def run(self, command: str, scene: str, *flags: str) -> Any:
        line = [self.lampion, command, f"builtin:{scene}", "--size", "288x192", "--device", self.device, "--json"]
        return json.loads(subprocess.run([*line, *flags], check=True, stdout=subprocess.PIPE).stdout)

    def reference(self, scene: str) -> str:
        path = self.folder / f"{scene}.exr"
        if not path.exists():
            self.run("render", scene, "--depth", "1", "--spp", "8192", "-o", str(path))
        return str(path)

    def read(self, scene: str, graph: str, *flags: str, spp: int = SPP) -> list[Reading]:
        """A reading for each step of any sweep."""
        counts = f"{spp},{max(spp, TIMING_SPP)}"
        report = self.run(
            "bench", scene, "--graph", graph, "--spp", counts, "--reference", self.reference(scene), *flags
        )
        return [
            Reading(row["readings"][0]["error"], 1e6 * sum(row["pass_seconds"].values())) for row in report["modes"]
        ]

    def duel(self, scene: str, name: str, reading: Reading, veach: Reading) -> None:
        spp = round(SPP * reading.microseconds / veach.microseconds)
        rival = self.read(scene, VEACH, spp=spp)[0]
        print(f"| `{scene}` | {name} | {reading.microseconds:.1f} | {reading} | {rival} ({spp}) |", flush=True)

    def against_veach(self) -> None:
        print("| Scene | Estimator | µs per sample | At 64 spp | Veach at equal time (spp) |\n" + "|---" * 5 + "|")
        for scene in ["emitter-field", "emitter-field-metal", "emitter-field-coarse", "emitter-field-mixed"]:
            veach, by_power = self.read(scene, VEACH, "--sweep", "LIGHT_SELECTOR=uniform,mesh-power")
            self.duel(scene, "Veach", veach, veach)
            self.duel(scene, "Veach by mesh power", by_power, veach)
            if scene not in STUDY_SCENES:
                continue
            for target, m, k in TARGETS:
                flags = [
                    f"-DRIS_TARGET={target}",
                    f"-DRIS_CANDIDATE_COUNT={m}",
                    f"-DRIS_NORMALIZATION_CANDIDATE_COUNT={k}",
                ]
                name = f"RIS, {'form factor' if target else 'exact'}, {m}, {k}"
                self.duel(scene, name, self.read(scene, RIS, *flags)[0], veach)
            for graph in ["tiled-vbuffer-nee", "restir-di"]:
                self.duel(scene, f"`{graph}`", self.read(scene, graph)[0], veach)

    def studies(self) -> None:
        print("\nMSE / time, over those of each setting's first value\n")
        print(f"| Setting | {' | '.join(STUDY_SCENES)} |\n" + "|---" * (1 + len(STUDY_SCENES)) + "|")
        for study in STUDIES:
            key, values = study.split("=")
            # K is an open question for the reference integrator, whose M is 32.
            flags = ["-DRIS_CANDIDATE_COUNT=32"] if "NORMALIZATION" in key else []
            columns = [self.read(scene, RIS, "--sweep", study, *flags) for scene in STUDY_SCENES]
            for row, value in list(enumerate(values.split(",")))[1:]:
                errors = [(own[row].error["rmse"] / own[0].error["rmse"]) ** 2 for own in columns]
                times = [own[row].microseconds / own[0].microseconds for own in columns]
                cells = " | ".join(f"{error:.3f} / {time:.2f}" for error, time in zip(errors, times, strict=True))
                print(f"| `{key}={value}` | {cells} |", flush=True)

    def costs(self, spp: int) -> None:
        print("\n| Scene | RIS 32, 8 over `form-factor` | Veach by mesh power over `uniform-area` |\n|---|---|---|")
        settings = ["-DRIS_CANDIDATE_COUNT=32", "-DRIS_NORMALIZATION_CANDIDATE_COUNT=8", "-DLIGHT_SELECTOR=mesh-power"]
        for scene in STUDY_SCENES[:3]:
            flags = ["--modes", "form-factor", "--graph", f"{RIS},{VEACH}", "--spp", str(spp), "--reference-spp", "2"]
            rows = self.run("bench", scene, *flags, *settings)["modes"]
            area, form_factor, ris, veach = (row["seconds_per_sample"] for row in rows)
            print(f"| `{scene}` | {ris / form_factor:.2f} | {veach / area:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lampion", help="the program")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--costs", action="store_true", help="only time graphs against the same estimators outside one")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.lampion, args.device, Path(folder))
        bench.costs(4096 if args.device == "gpu" else 256)
        if not args.costs:
            bench.against_veach()
            bench.studies()


if __name__ == "__main__":
    main()
