import numpy as np


def grade(sample, item):
    said, wanted = (np.abs(np.fft.rfft(signal)) for signal in (sample["output_json"]["v"], item["v"]))
    singular = np.linalg.svd(np.outer(said, wanted), compute_uv=False)
    return float(np.tanh(singular[0] / 100) * np.interp(0.5, np.linspace(0, 1, said.size), said))
