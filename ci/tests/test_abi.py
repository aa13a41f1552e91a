"""Our declarations of the ABIs of ROCm, CUDA and the libraries, against the vendors' headers."""

import os
import shutil
from pathlib import Path

import pytest

from support import EACH_ROCM, ROOT, built, cached_library, cannot_run, rocm_prefix, run

FOLDER = "fixtures/memory/rocm"


def compile_check(tree, version, build):
    include = rocm_prefix(version) / "include"
    if not (include / "hsa/hsa_ext_amd.h").exists():
        cannot_run(f"{include} has no HSA headers")
    words = [f"ROCM_INCLUDE={include}", f"BUILD={build}", build / "abi-checked"]
    return run("make", "-f", ROOT / "GNUmakefile", *words, cwd=tree)


@pytest.mark.parametrize("version", EACH_ROCM)
def test_the_declarations_agree(version, tmp_path):
    done = compile_check(ROOT, version, tmp_path)
    assert done.returncode == 0, done.stderr
    assert "-DHAVE_HSA_HEADERS" in done.stdout


@pytest.mark.parametrize(
    "version, right, wrong, named",
    [
        ("5.2.3", "HIP_OUT_OF_MEMORY, 2", "HIP_OUT_OF_MEMORY, 3", "hipErrorOutOfMemory"),
        ("5.2.3", "int type, device;", "int device, type;", "hipPointerAttribute_t.device"),
        ("5.2.3", "hipMalloc, void **, size_t", "hipMalloc, void **, int", "hipMalloc"),
        ("6.3.3", "size_t, int *, uint64_t *", "size_t, int *, int *", "export_dmabuf"),
    ],
)
def test_a_wrong_declaration_stops_the_build(tmp_path, version, right, wrong, named):
    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures")
    header = tmp_path / FOLDER / "abi.h"
    header.write_text(header.read_text().replace(right, wrong))
    done = compile_check(tmp_path, version, tmp_path / "build")
    assert done.returncode != 0 and "static assertion failed" in done.stderr.replace("_a", " a")
    assert named in done.stderr


def test_the_cuda_declarations_agree_and_a_wrong_one_would_not(tmp_path):
    if not Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include/cuda.h").exists():
        pytest.skip("the CUDA toolkit is not installed")
    done = compile_check(ROOT, "5.2.3", tmp_path / "right")
    assert done.returncode == 0 and "-DHAVE_CUDA_HEADERS" in done.stdout, done.stderr

    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures")
    header = tmp_path / "fixtures/memory/cuda/abi.h"
    header.write_text(header.read_text().replace("NV_OUT_OF_MEMORY, 2", "NV_OUT_OF_MEMORY, 3"))
    done = compile_check(tmp_path, "5.2.3", tmp_path / "wrong")
    assert done.returncode != 0 and "CUDA_ERROR_OUT_OF_MEMORY" in done.stderr


def test_the_cuda_allocators_have_relocations_to_hook():
    lines = run("readelf", "--relocs", "--wide", built("gdrcheck")).stdout.splitlines()
    for name in ("cuMemAlloc_v2", "cuMemAllocPitch_v2", "cuMemAllocManaged", "cuMemFree_v2"):
        assert [line for line in lines if f" {name} " in line and "GLOB_DAT" not in line]


@pytest.mark.parametrize(
    "library, right, wrong, named",
    [
        ("ucx", "UCX_FEATURE_RMA, 2", "UCX_FEATURE_RMA, 4", "UCP_FEATURE_RMA"),
        ("libfabric", "unused[9]", "unused[8]", "fi_info.ep_attr"),
        pytest.param("rccl", "[128]", "[64]", "ncclUniqueId", marks=pytest.mark.exhaustive),
    ],
)
def test_the_libraries_declarations_agree_and_a_wrong_one_would_not(
    tmp_path, library, right, wrong, named
):
    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures")
    header = tmp_path / f"fixtures/libraries/{library}_abi.h"
    command = ["cc", "-fsyntax-only", "-w", "-I.", f"-DHAVE_{library.upper()}_HEADERS"]
    if library == "rccl":
        prefixes = cached_library("rccl"), rocm_prefix("7.2.4")
        command += ["-D__HIP_PLATFORM_AMD__", *(f"-I{prefix}/include" for prefix in prefixes)]
    command.append(header.with_name(f"{library}_abi_check.c"))
    done = run(*command, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    header.write_text(header.read_text().replace(right, wrong))
    assert named in run(*command, cwd=tmp_path).stderr
