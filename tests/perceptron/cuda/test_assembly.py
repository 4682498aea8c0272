"""What the kernels compile to."""

import re

import pytest

from gp_modulation.perceptron.cuda.planning import SHARED_REGISTERS
from gp_modulation.scoring.sums import BLOCK
from tests.perceptron.cuda.ptx import instructions


def opcodes(ptx):
    return {".".join(line[1]) for line in instructions(ptx) if not isinstance(line, str)}


def matching(pattern, ptx):
    return {opcode for opcode in opcodes(ptx) if re.search(pattern, opcode)}


def test_no_float32_operation_is_fused_or_approximate(assembly):
    for ptx in assembly.values():
        assert not matching(r"^(fma|mad).*f32|approx|full", ptx)
    arithmetic = matching(r"^(add|sub|mul|div|sqrt|rcp).*f32", assembly["live"])
    assert arithmetic == {f"{name}.rn.ftz.f32" for name in ("add", "sub", "mul", "div", "sqrt")}


def test_students_live_in_float32_and_only_their_costs_are_added_in_float64(assembly):
    assert matching(r"^(?!ld|st|mov|cvt).*f64", assembly["live"]) == {"add.f64"}
    assert matching(r"^(fma|mul).*f64", assembly["add_costs"]) == {"mul.rn.f64"}


def test_students_live_without_local_memory_calls_barriers_or_atomics(assembly):
    assert not matching(r"local|^call|^bar|^atom|^red", assembly["live"])
    assert f"[{4 * BLOCK * SHARED_REGISTERS}]" in assembly["live"]
    assert matching("shared", assembly["live"]) == {"ld.shared.v2.f32", "st.shared.v2.f32"}


@pytest.mark.parametrize("kernel", ["draw", "live", "add_curves", "add_costs"])
def test_ptx_assembles_for_an_h100_without_spills(assembly, kernel):
    from cuda.bindings import nvjitlink

    linker, code = nvjitlink.create(2, ["-arch=sm_90", "-verbose"]), assembly[kernel].encode()
    nvjitlink.add_data(linker, nvjitlink.InputType.PTX, code, len(code), kernel)
    nvjitlink.complete(linker)
    cubin = bytearray(nvjitlink.get_linked_cubin_size(linker))
    nvjitlink.get_linked_cubin(linker, cubin)
    log = bytearray(nvjitlink.get_info_log_size(linker))
    nvjitlink.get_info_log(linker, log)
    nvjitlink.destroy(linker)
    assert cubin.startswith(b"\x7fELF")
    assert b" 0 bytes spill stores" in log
