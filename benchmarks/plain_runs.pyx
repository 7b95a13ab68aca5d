# cython: boundscheck=False, wraparound=False, language_level=3
"""Run lengths by the obvious compiled loop, since no published library has just this kernel."""

import numpy as np


def run_lengths(const unsigned char[:, ::1] level, int levels):
    cdef Py_ssize_t rows = level.shape[0], cols = level.shape[1], r, c, y, x, dr, dc, length
    result = np.zeros((levels, max(rows, cols)), np.int64)
    cdef long long[:, ::1] counts = result
    for dr, dc in ((0, 1), (1, -1), (1, 0), (1, 1)):
        for r in range(rows):
            for c in range(cols):
                y, x = r - dr, c - dc
                if y >= 0 and 0 <= x < cols and level[y, x] == level[r, c]:
                    continue
                length, y, x = 0, r + dr, c + dc
                while y < rows and 0 <= x < cols and level[y, x] == level[r, c]:
                    length, y, x = length + 1, y + dr, x + dc
                counts[level[r, c], length] += 1
    return result
