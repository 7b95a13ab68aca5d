"""A slow, literal reading of IBSI's reference manual (arXiv:1612.07003), under its tags.

Levels are an array of slices × rows × columns, from 1, with 0 outside the region.
"""

import itertools
from collections import Counter

import numpy as np
from scipy import ndimage, stats

STEPS = [step for step in itertools.product((-1, 0, 1), repeat=3) if step > (0, 0, 0)]
IN_PLANE = [step for step in STEPS if step[0] == 0]
SIZE_TAGS = {
    "rlm": "sre lre lgre hgre srlge srhge lrlge lrhge glnu glnu_norm rlnu rlnu_norm r_perc gl_var"
    " rl_var rl_entr",
    "szm": "sze lze lgze hgze szlge szhge lzlge lzhge glnu glnu_norm zsnu zsnu_norm z_perc gl_var"
    " zs_var zs_entr",
    "dzm": "sde lde lgze hgze sdlge sdhge ldlge ldhge glnu glnu_norm zdnu zdnu_norm z_perc gl_var"
    " zd_var zd_entr",
    "ngl": "lde hde lgce hgce ldlge ldhge hdlge hdhge glnu glnu_norm dcnu dcnu_norm dc_perc gl_var"
    " dc_var dc_entr dc_energy",
}


def discretise(values, inside, count=None, width=None, start=None):
    values = np.where(inside, values, values[inside].min()).astype(float)
    low, high = values.min(), values.max()
    if count:
        levels = np.minimum(count, np.floor(count * (values - low) / (high - low or 1)) + 1)
    elif start == "multiple":
        levels = np.floor(values / width) - np.floor(low / width) + 1
    else:
        levels = np.floor((values - (low if start is None else start)) / width) + 1
    return np.where(inside, levels, 0).astype(int)


def _voxels(levels):
    return {place: int(levels[place]) for place in zip(*np.nonzero(levels), strict=True)}


def _moved(place, step, times=1):
    return tuple(p + times * s for p, s in zip(place, step, strict=True))


def _bits(shares):
    shares = np.array(list(shares), float)
    return -np.sum(shares * np.log2(shares))


def _margin(keys, weights):
    return np.bincount(np.unique(keys, return_inverse=True)[1], weights)


def pairs(levels, step):
    voxels, found = _voxels(levels), Counter()
    for place, i in voxels.items():
        if j := voxels.get(_moved(place, step)):
            found.update([(i, j), (j, i)])
    return found


def pair_statistics(cells, top):
    (i, j), p = np.array(list(cells), float).T, np.array(list(cells.values())) / cells.total()
    d, s, mean = abs(i - j), i + j, p @ i
    variance, joint, single = p @ (i - mean) ** 2, _bits(p), _bits(_margin(i, p))
    is_flat = len(set(i)) == 1
    return {
        "joint_max": p.max(),
        "joint_avg": mean,
        "joint_var": variance,
        "joint_entr": joint,
        "diff_avg": p @ d,
        "diff_var": p @ (d - p @ d) ** 2,
        "diff_entr": _bits(_margin(d, p)),
        "sum_avg": p @ s,
        "sum_var": p @ (s - p @ s) ** 2,
        "sum_entr": _bits(_margin(s, p)),
        "energy": p @ p,
        "contrast": p @ d**2,
        "dissimilarity": p @ d,
        "inv_diff": p @ (1 / (1 + d)),
        "inv_diff_norm": p @ (1 / (1 + d / top)),
        "inv_diff_mom": p @ (1 / (1 + d**2)),
        "inv_diff_mom_norm": p @ (1 / (1 + d**2 / top**2)),
        "inv_var": p[d > 0] @ (1 / d[d > 0] ** 2),
        "corr": 1 if is_flat else p @ ((i - mean) * (j - mean)) / variance,
        "auto_corr": p @ (i * j),
        "clust_tend": p @ (s - 2 * mean) ** 2,
        "clust_shade": p @ (s - 2 * mean) ** 3,
        "clust_prom": p @ (s - 2 * mean) ** 4,
        "info_corr1": 0 if is_flat else (joint - 2 * single) / single,
        "info_corr2": np.sqrt(max(0, 1 - np.exp(-2 * (2 * single - joint)))),
    }


def maximal_correlation(cells):
    present = sorted({i for i, _ in cells})
    p = np.array([[cells[i, j] for j in present] for i in present]) / cells.total()
    q = (p / p.sum(1)[:, np.newaxis]) @ (p / p.sum(0)).T
    return np.sqrt(abs(np.sort(np.linalg.eigvals(q).real)[-2])) if len(present) > 1 else 1


def runs(levels, step):
    voxels, found = _voxels(levels), Counter()
    for place, i in voxels.items():
        if voxels.get(_moved(place, step, -1)) != i:
            length = next(k for k in itertools.count(1) if voxels.get(_moved(place, step, k)) != i)
            found[i, length] += 1
    return found


def zones(levels, outline, in_space):
    """By size, and by distance. Within a slice, `levels` is that one slice."""
    if in_space:
        distances = ndimage.distance_transform_cdt(np.pad(outline, 1), "taxicab")[1:-1, 1:-1, 1:-1]
    else:
        distances = ndimage.distance_transform_cdt(np.pad(outline[0], 1), "taxicab")[
            None, 1:-1, 1:-1
        ]
    by_size, by_distance = Counter(), Counter()
    for level in np.unique(levels[levels > 0]).tolist():
        labels, count = ndimage.label(levels == level, np.ones((3, 3, 3)))
        nearest = ndimage.minimum(distances, labels, range(1, count + 1))
        by_size.update((level, int(size)) for size in np.bincount(labels.ravel())[1:])
        by_distance.update((level, int(distance)) for distance in nearest)
    return by_size, by_distance


def neighbourhoods(levels):
    """Each voxel's level, with those of its neighbours."""
    voxels = _voxels(levels)
    for place, level in voxels.items():
        around = (voxels.get(_moved(place, step, sign)) for step in STEPS for sign in (1, -1))
        yield level, [other for other in around if other]


def size_statistics(prefix, cells, most):
    (i, j), n = np.array(list(cells), float).T, np.array(list(cells.values()), float)
    total, p = n.sum(), n / n.sum()
    by_level, by_size = (np.sum(_margin(each, n) ** 2) for each in (i, j))
    powers = [(0, -2), (0, 2), (-2, 0), (2, 0), (-2, -2), (2, -2), (-2, 2), (2, 2)]
    values = [
        *(p @ (i**a * j**b) for a, b in powers),
        *(by_level / total, by_level / total**2, by_size / total, by_size / total**2),
        *(total / most, p @ (i - p @ i) ** 2, p @ (j - p @ j) ** 2, _bits(p), p @ p),
    ]
    return dict(zip(SIZE_TAGS[prefix].split(), values, strict=False))


def tone_statistics(found):
    n, s = Counter(), Counter()
    for level, around in found:
        if around:
            n[level] += 1
            s[level] += abs(level - np.mean(around))
    if not n:
        return None
    i, s, total = np.array(list(n), float), np.array([s[level] for level in n]), n.total()
    counts = np.array(list(n.values()), float)
    p, gap = counts / total, abs(np.subtract.outer(i, i))
    uneven, both = abs(np.subtract.outer(i * counts, i * counts)).sum() / total, np.add.outer(p, p)
    return {
        "coarseness": 1 / (p @ s) if p @ s else 1e6,
        "contrast": p @ gap**2 @ p / max(1, len(i) * (len(i) - 1)) * s.sum() / total,
        "busyness": p @ s / uneven if uneven else 0,
        "complexity": np.sum(gap * np.add.outer(p * s, p * s) / both) / total,
        "strength": np.sum(both * gap**2) / s.sum() if s.sum() else 0,
    }


def textures(levels, outline, aggregation):
    """A family with nothing to count is left out."""
    extent, _, combination = aggregation.rpartition("_")
    in_space, top = extent == "3D", levels.max()
    parts = [np.s_[:]] if in_space else [np.s_[z : z + 1] for z in range(len(levels))]
    parts = [part for part in parts if levels[part].any()]
    sections = [[part] for part in parts] if extent == "2D" else [parts]
    steps = STEPS if in_space else IN_PLANE
    groups = [steps] if combination == "comb" else [[step] for step in steps]
    found = {prefix: [] for prefix in ("cm", "rlm", "szm", "dzm", "ngt", "ngl")}
    for section in sections:
        count = sum(np.count_nonzero(levels[part]) for part in section)
        for group in groups:
            each = [(levels[part], step) for part in section for step in group]
            if cells := sum(itertools.starmap(pairs, each), Counter()):
                found["cm"].append(pair_statistics(cells, top))
            cells = sum(itertools.starmap(runs, each), Counter())
            found["rlm"].append(size_statistics("rlm", cells, len(group) * count))
        both = [zones(levels[part], outline[part], in_space) for part in section]
        for prefix, cells in zip(("szm", "dzm"), zip(*both, strict=True), strict=True):
            found[prefix].append(size_statistics(prefix, sum(cells, Counter()), count))
        around = [each for part in section for each in neighbourhoods(levels[part])]
        found["ngt"] += filter(None, [tone_statistics(around)])
        cells = Counter((level, 1 + others.count(level)) for level, others in around)
        found["ngl"].append(size_statistics("ngl", cells, count))
    return {
        f"{prefix}_{tag}_{aggregation if prefix in ('cm', 'rlm') else extent}": np.mean(
            [row[tag] for row in rows]
        )
        for prefix, rows in found.items()
        for tag in (rows[0] if rows else ())
    }


def _ratio(a, b):
    return a / b if b else np.nan if a else 0


def _of_both(x):
    p10, p25, median, p75, p90 = np.percentile(x, [10, 25, 50, 75, 90])
    robust, varies = x[(x >= p10) & (x <= p90)], np.ptp(x) > 0
    return {
        "mean": x.mean(),
        "var": x.var(),
        "skew": stats.skew(x) if varies else 0,
        "kurt": stats.kurtosis(x) if varies else 0,
        "median": median,
        "min": x.min(),
        "p10": p10,
        "p90": p90,
        "max": x.max(),
        "iqr": p75 - p25,
        "range": np.ptp(x),
        "mad": abs(x - x.mean()).mean(),
        "rmad": abs(robust - robust.mean()).mean() if len(robust) else np.nan,
        "medad": abs(x - median).mean(),
        "cov": _ratio(x.std(), x.mean()),
        "qcod": _ratio(p75 - p25, p75 + p25),
    }


def first_order(values, levels):
    x, d = values[levels > 0].astype(float), levels[levels > 0]
    counts = np.bincount(d)[1:]
    slopes = np.gradient(counts) if len(counts) > 1 else np.zeros(1)
    modes = np.flatnonzero(counts == counts.max()) + 1
    of_values = _of_both(x) | {"energy": x @ x, "rms": np.sqrt(x @ x / len(x))}
    of_levels = _of_both(d.astype(float)) | {
        "mode": modes[np.argmin(abs(modes * len(d) - d.sum()))],
        "entropy": _bits(counts[counts > 0] / len(d)),
        "uniformity": np.sum((counts / len(d)) ** 2),
        "max_grad": slopes.max(),
        "max_grad_g": slopes.argmax() + 1,
        "min_grad": slopes.min(),
        "min_grad_g": slopes.argmin() + 1,
    }
    return {f"stat_{tag}": value for tag, value in of_values.items()} | {
        f"ih_{tag}": value for tag, value in of_levels.items()
    }
