"""Builds the wheel: the package, the stubs of the schemas, and the program for one platform.

CONJECTURE_PLATFORM, such as linux/arm64, names the platform if it is not this one, and
CONJECTURE_VERSION names a release, such as v1.2.0.
"""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

MODULE = "github.com/conjecture-lab/conjecture"

# The program is linked statically, so it needs no particular C library. Go 1.26 needs macOS 12.
TAGS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class Metadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        release = re.fullmatch(r"v(\d+\.\d+\.\d+)", os.environ.get("CONJECTURE_VERSION", ""))
        metadata["version"] = release[1] if release else "0.1.0.dev0"
        # Generated stubs refuse to run on anything older than what generated them.
        metadata["dependencies"] = [
            f"{name}>={least[1]}"
            for requirement in importlib.metadata.requires("grpcio-tools") or ()
            for name in ("grpcio", "protobuf")
            if (least := re.match(name + r"\b.*>=\s*([\d.]+)", requirement))
        ]


class Build(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("go") is None:
            raise RuntimeError("building conjecture-learn from source needs Go 1.26 on PATH; a wheel does not")
        self.scratch = Path(tempfile.mkdtemp())
        platform = os.environ.get("CONJECTURE_PLATFORM") or "/".join(self.run("go", "env", "GOOS", "GOARCH").split())
        if platform not in TAGS:
            raise RuntimeError(f"there is no wheel for {platform}; choose one of {', '.join(TAGS)}")
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{TAGS[platform]}"
        program = self.build_program(platform)
        build_data["shared_scripts"][str(program)] = program.name
        for package in self.generate_stubs().iterdir():
            build_data["force_include"][str(package)] = f"conjecture/{package.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.scratch)

    def run(self, *command: str, **settings: str) -> str:
        return subprocess.check_output(command, cwd=self.root, env=os.environ | settings, text=True)

    def build_program(self, platform: str) -> Path:
        system, architecture = platform.split("/")
        program = self.scratch / ("conjecture.exe" if system == "windows" else "conjecture")
        release = os.environ.get("CONJECTURE_VERSION", self.metadata.version)
        linker = f"-s -w -X {MODULE}/internal/version.release={release}"
        command = ["go", "build", "-trimpath", "-tags", "grpcnotrace", "-ldflags", linker, "-o", str(program)]
        self.run(*command, "./cmd/conjecture", GOOS=system, GOARCH=architecture, CGO_ENABLED="0", GOWORK="off")
        return program

    def generate_stubs(self) -> Path:
        stubs = self.scratch / "stubs"
        stubs.mkdir()
        schemas = [
            path.relative_to(self.root).as_posix() for path in Path(self.root).glob("proto/conjecture/*/v1/*.proto")
        ]
        outputs = [f"--{kind}_out={stubs}" for kind in ("python", "pyi", "grpc_python")]
        self.run(sys.executable, "-m", "grpc_tools.protoc", "-I", "proto", *outputs, *sorted(schemas))
        for folder in [*stubs.glob("conjecture/*"), *stubs.glob("conjecture/*/v1")]:
            (folder / "__init__.py").touch()
        return stubs / "conjecture"
