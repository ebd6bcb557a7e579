"""diff beside exact arithmetic, for every pair of number types and of layouts."""

import itertools
import random
from fractions import Fraction

import h5py
import numpy as np
from tools import findings

TYPES = ["i1", "u1", ">i2", "u2", "i4", ">u4", "i8", "u8", "f2", "f4", ">f8", "g"]


def exact(value):
    return Fraction(*value.as_integer_ratio()) if isinstance(value, np.floating) else Fraction(int(value))


def draw(dtype, wanted):
    """Numbers of `dtype` near `wanted`."""
    if np.dtype(dtype).kind == "f":
        most = int(np.finfo("f2").max) if dtype == "f2" else 2**70
        return np.array([np.longdouble(max(-most, min(most, number))) for number in wanted]).astype(dtype)
    limits = np.iinfo(dtype)
    return np.array([max(limits.min, min(limits.max, number)) for number in wanted], dtype)


def counts_and_summaries_are_exact():
    chance, pairs = random.Random(1), {}
    with h5py.File("a.h5", "w") as a, h5py.File("b.h5", "w") as b:
        for (first, second), reach in itertools.product(itertools.product(TYPES, TYPES), [7, 65]):
            wanted = [chance.choice([-1, 1]) * 2 ** chance.randrange(reach) + chance.randrange(3) for _ in range(24)]
            name = f"{first} {second} {reach}"
            a[name] = x = draw(first, wanted)
            b[name] = y = draw(second, [number + chance.choice([0, 0, 1, -3, 40]) for number in wanted])
            pairs["/" + name] = [(exact(p), abs(exact(p) - exact(q))) for p, q in zip(x, y)]
    for delta, relative, listed in [(0, 0, []), (0, 0, ["-r"]), (2.5, 0, []), (0, 0.0123, []), (3, 0.377, ["-r"])]:
        found = {it["paths"][0]: it for it in findings("-d", delta, "-p", relative, *listed)}
        for path, gaps in pairs.items():
            places = [i for i, (p, gap) in enumerate(gaps) if gap > delta and gap > Fraction(relative) * abs(p)]
            if not places:
                assert path not in found
                continue
            it = found[path]
            assert (it["count"], it["first"]["position"]) == (len(places), places[:1]), (path, delta, relative)
            assert it["largest_absolute"]["absolute"] == float(max(gaps[i][1] for i in places)), it
            ratio = max(float(gaps[i][1] / abs(gaps[i][0])) if gaps[i][0] else np.inf for i in places)
            assert np.isclose(float(it["largest_relative"]["relative"]), ratio, rtol=1e-14, atol=0), it
            assert not listed or [row["position"][0] for row in it["differences"]] == places


def any_two_layouts_compare():
    layouts = [{}, {"chunks": (50, 64)}, {"chunks": (50, 64), "compression": 1}, {"chunks": (300, 7), "compression": 1}]
    generator = np.random.default_rng(2)
    x = np.arange(300 * 411, dtype="f8").reshape(300, 411) + 1
    y = x.copy()
    y.flat[generator.choice(x.size, 40, replace=False)] += generator.random(40)
    y[170:181] += 2
    with h5py.File("a.h5", "w") as a, h5py.File("b.h5", "w") as b:
        for number, (first, second) in enumerate(itertools.combinations_with_replacement(layouts, 2)):
            a.create_dataset(str(number), data=x, **first)
            b.create_dataset(str(number), data=y, **second)
    places, gaps = np.argwhere(x != y).tolist(), abs(x - y)
    largest = [list(np.unravel_index(it.argmax(), x.shape)) for it in [gaps, gaps / x]]
    found = findings()
    assert len(found) == 10
    for it in found:
        assert (it["count"], it["first"]["position"]) == (len(places), places[0])
        assert [it[name]["position"] for name in ["largest_absolute", "largest_relative"]] == largest
    for options, expected in [(["-r", "/6"], places), (["-r", "-n", 30], places[:30])]:
        for it in findings(*options):
            assert [row["position"] for row in it["differences"]] == expected and it["count"] == len(expected)
    (it,) = findings("-r", "/8[169,1;4,100;2,3;2,1]")
    assert [row["position"] for row in it["differences"]] == [[i, j] for i in [170, 173, 174] for j in [1, 101, 201]]
