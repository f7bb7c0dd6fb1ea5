"""What mtmkl assumes of the machine: its memory, its compiled code and its instructions."""

import os
import subprocess
import sys

import pytest

from mtmkl import memory
from mtmkl.launch import PACKAGE

NO_CAP = 2**63 - 4096


@pytest.mark.parametrize(
    ("membership", "caps"),
    [
        ("0::/", {"memory.max": 1000}),
        ("0::/jobs/7/step", {"jobs/7/step/memory.max": "max", "jobs/7/memory.max": 1000}),
        ("0::/jobs/7", {"jobs/7/memory.max": 1000, "jobs/8/memory.max": 5}),
        ("5:cpu:/a\n4:memory:/docker/unseen", {"memory/memory.limit_in_bytes": 1000}),
        (
            "4:memory:/a/b\n0::/",
            {"memory/a/memory.limit_in_bytes": 1000, "memory/a/b/memory.limit_in_bytes": NO_CAP},
        ),
    ],
)
def test_the_tightest_cap_around_this_process_counts(membership, caps, tmp_path, monkeypatch):
    for name, text in {"cgroup": membership, **caps}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    assert memory.memory_bytes() == 1000


def test_compiled_code_follows_an_edit_of_a_file_that_it_inlines(tmp_path):
    package = tmp_path / "mtmkl"
    package.mkdir()
    (package / "jit.py").write_bytes((PACKAGE / "jit.py").read_bytes())
    (package / "between.py").write_text("from mtmkl import inlined\nANSWER = inlined.ANSWER\n")
    (package / "__init__.py").touch()
    (package / "loop.py").write_text(
        "from mtmkl.between import ANSWER\nfrom mtmkl.jit import compiled\n"
        "@compiled\ndef answer():\n    return ANSWER\n"
    )
    ask = "from mtmkl.loop import answer; print(answer(), len(answer.stats.cache_hits))"
    printed = []
    for answer in (1, 1, 2):
        (package / "inlined.py").write_text(f"ANSWER = {answer}\n")
        printed += [subprocess.check_output([sys.executable, "-Bc", ask], cwd=tmp_path, text=True)]
    assert printed == ["1 0\n", "1 1\n", "2 0\n"]


WITH_A_FAULTY_INSTRUCTION = """
import numpy as np
from mtmkl.features import integer_products, nearest_words

sound = integer_products._by_instruction
integer_products._by_instruction = lambda builder, *rest: builder.neg(sound(builder, *rest))
words = np.random.default_rng(0).integers(0, 256, (50, 128), np.uint8)
print((nearest_words(words, words) == np.arange(50)).all())
"""


@pytest.mark.slow
def test_a_faulty_vector_instruction_gives_way_to_the_portable_code(tmp_path):
    import llvmlite.binding

    if not llvmlite.binding.get_host_cpu_features().get("avx2"):
        pytest.skip("this processor takes the portable path anyway")
    command = [sys.executable, "-c", WITH_A_FAULTY_INSTRUCTION]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.stdout == "True\n", result.stderr
    assert "the slower portable code is used" in result.stderr
