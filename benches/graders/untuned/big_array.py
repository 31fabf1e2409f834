import numpy as np


def grade(sample, item):
    table = np.ones(4 << 20)  # 32 MiB
    table[:16] = sample["output_json"]["v"]
    return float(table[::1024].mean())
