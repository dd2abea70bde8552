import pytest

from bot.llvm.gpu_products import architecture_of
from bot.llvm.processors import first_target, is_processor, processors
from bot.model.report import Report
from bot.triage.understand import understand


def targets(body):
    return understand(Report(title="A report", body=body)).facts.targets


def test_every_processor_of_the_table_is_read_from_a_flag():
    names = [name for name in processors() if is_processor(name)]
    assert len(names) > 800
    for start in range(0, len(names), 100):
        some = names[start : start + 100]
        assert set(targets("\n".join(f"`llc -mcpu={name} a.ll`" for name in some))) == set(some)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Seen on Zen 4, Sapphire Rapids and a Cortex A53.", ("znver4", "sapphirerapids", "cortex-a53")),
        ("On POWER10, Ice Lake and the SiFive P670.", ("pwr10", "icelake-server", "sifive-p670")),
        ("A swift fix would be a saving grace.", ()),
        ("Built with -march=x86-64-v3, -mcpu=native and -mcpu=generic.", ()),
        ("The triple is amdgpu9.0a-amd-amdhsa, or amdgpu12.50-amd-amdhsa.", ("gfx90a", "gfx1250")),
        ("With gfx9-4-generic, sm_88 and sm_100f.", ("gfx9-4-generic", "sm_88", "sm_100f")),
    ],
)
def test_processors_as_people_write_them(text, expected):
    assert targets(text) == expected


def test_the_gpu_of_a_command():
    assert first_target(["clang a.c", "clang --offload-arch=sm_100f a.cu"]) == "sm_100f"
    assert first_target(["llc -mtriple=amdgpu9.0a-amd-amdhsa"]) == "gfx90a"
    assert first_target(["llc -mcpu=gfx11-generic", "./wasm_32"]) is None


def test_products_with_a_neighbours_processor():
    names = ("RX 7700S", "RX 7700 XT", "R9 390", "Vega 20")
    assert list(map(architecture_of, names)) == ["gfx1102", "gfx1101", "gfx702", "gfx906"]
