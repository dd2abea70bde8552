"""On a GPU, programs use the runtime that came with the driver. The GPU here has no device files."""

import shutil
import subprocess

from tests.support.needs import need
from tests.support.reruns import INSTALLED, fence, release, system_clang

PROGRAM = """#include <hip/hip_runtime.h>
#include <stdio.h>
__global__ void k() {}
int main() { int version = 0; (void)hipRuntimeGetVersion(&version); printf("runtime %d\\n", version); }"""
RUNTIME = """int hipRuntimeGetVersion(int *version) { *version = 604; return 0; }
void __hipRegisterFatBinary() {} void __hipUnregisterFatBinary() {} void __hipRegisterFunction() {}
void __hipPopCallConfiguration() {} void hipLaunchKernel() {}"""


def test_a_release_too_old_for_the_machines_rocm_still_gets_its_runtime(reproduce, configure, tmp_path):
    rocm, newer = tmp_path / "rocm-6.4", INSTALLED / "sdks/hip-libs-6.4"
    need(newer.exists(), "needs `llvm-triage toolchains install 19`")
    shutil.copytree(newer, rocm, ignore=lambda folder, _: ["lib"] if folder == str(newer) else [])
    (rocm / "lib/cmake").mkdir(parents=True)
    library = ["-shared", "-Wl,-soname,libamdhip64.so.6", "-o", rocm / "lib/libamdhip64.so.6"]
    subprocess.run([system_clang(), "-xc", "-", *library], input=RUNTIME.encode(), check=True)
    (rocm / "lib/libamdhip64.so").symlink_to("libamdhip64.so.6")
    gpus = [{"target": "gfx90a", "devices": []}]
    settings = configure(rocm=rocm, gpus=gpus, toolchains={"16": release(16)})
    body = fence(PROGRAM, "hip") + fence("$ hipcc --offload-arch=gfx90a k.hip -o k\n$ ./k")
    result = reproduce("[HIP] Wrong result on gfx90a", body, settings, good="16", bad="19")
    assert ["runtime 604" in run.log for run in result.runs[:2]] == [True, True]
    assert "with the runtime of the machine's rocm-6.4" in " ".join(result.disclosures)
