"""The machine that kernels are compiled for. Every target writes the same archives."""

import ctypes
import functools
import os
import sys
from typing import NamedTuple

X86_64, AARCH64 = "x86_64", "aarch64"
_ARCHITECTURES = {"x86_64": X86_64, "amd64": X86_64, "aarch64": AARCH64, "arm64": AARCH64}

# glibc's <sys/platform/x86.h>. Each leaf is the four registers of CPUID, then their usable bits.
_Leaf = ctypes.c_uint32 * 8
_LEAVES = 9
_AVX2_LEAF, _AVX2_REGISTER, _AVX2_BIT = 1, 5, 5


class Target(NamedTuple):
    architecture: str
    name: str  # a value of KKT_CPU
    processor: str  # for `host`, what tells this processor from others
    has_avx2: bool
    checked: bool  # verify every load and store

    def portable(self) -> list["Target"]:
        """The targets that can stand in for the host, fastest first."""
        if self.name != "host":
            return []
        generic = self._replace(name="generic", processor="", has_avx2=False)
        return [self._replace(name="avx2", processor=""), generic] if self.has_avx2 else [generic]


def architecture() -> str:
    """Raises RuntimeError on a platform where kernels cannot run."""
    if sys.platform in ("win32", "cygwin"):
        raise RuntimeError("Windows is not supported: run kkt under WSL, or on Linux or macOS")
    machine = os.uname().machine
    if machine not in _ARCHITECTURES or sys.maxsize < 1 << 32:
        raise RuntimeError(f"this Python on {machine} is not supported: use a 64-bit one on x86-64 or ARM64")
    return _ARCHITECTURES[machine]


def current() -> Target:
    """The host, unless KKT_CPU is `avx2` or `generic`. KKT_CHECKED=1 asks for checked kernels."""
    name = os.environ.get("KKT_CPU") or "host"
    generic = Target(architecture(), "generic", "", False, os.environ.get("KKT_CHECKED") == "1")
    # The baseline of ARM64 has all the vector instructions that kernels use, so it has only one build.
    if name == "generic" or (name == "host" and generic.architecture == AARCH64):
        return generic
    if generic.architecture == X86_64:
        processor, has_avx2 = _identify_x86()
        host = generic._replace(name="host", processor=processor, has_avx2=has_avx2)
        for target in (host, *host.portable()):
            if target.name == name:
                return target
    raise ValueError(f"KKT_CPU={name!r} is not a target that this machine runs: use host or generic")


@functools.cache
def _identify_x86() -> tuple[str, bool]:
    """From CPUID, since /proc/cpuinfo can be hidden, and under an emulator describes the wrong processor."""
    try:
        leaf = ctypes.CFUNCTYPE(ctypes.POINTER(_Leaf), ctypes.c_uint)(
            ("__x86_get_cpuid_feature_leaf", ctypes.CDLL(None))
        )
    except AttributeError:  # not glibc 2.33 or later
        import llvmlite.binding as llvm

        features = llvm.get_host_cpu_features()
        return f"{llvm.get_host_cpu_name()} {features.flatten()}", features.get("avx2", False)
    leaves = [leaf(index).contents for index in range(_LEAVES)]
    family_and_model, usable = leaves[0][0], [registers[4:] for registers in leaves]
    return f"{family_and_model} {usable}", bool(leaves[_AVX2_LEAF][_AVX2_REGISTER] >> _AVX2_BIT & 1)
