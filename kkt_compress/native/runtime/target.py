"""The machine that kernels are compiled for. Every target writes the same archives."""

import os
import platform
from typing import NamedTuple

import llvmlite.binding as llvm


class Target(NamedTuple):
    cpu: str
    features: str
    checked: bool  # verify every load and store

    @property
    def has_avx2(self) -> bool:
        return "+avx2" in self.features.split(",")

    def machine(self) -> llvm.TargetMachine:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        return llvm.Target.from_default_triple().create_target_machine(
            cpu=self.cpu, features=self.features, opt=3, reloc="pic", codemodel="small", jit=True
        )


def current() -> Target:
    """The host, unless KKT_CPU is `avx2` or `generic`. KKT_CHECKED=1 asks for checked kernels."""
    checked = os.environ.get("KKT_CHECKED") == "1"
    name = os.environ.get("KKT_CPU") or "host"
    if name == "generic":
        return Target(
            "x86-64" if platform.machine().lower() in ("x86_64", "amd64") else "generic", "", checked
        )
    host = Target(llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), checked)
    if name == "host":
        return host
    if name == "avx2" and host.has_avx2:
        return Target("x86-64-v3", "+avx2", checked)
    raise ValueError(f"KKT_CPU={name!r} is not a target that this machine runs: use host or generic")
