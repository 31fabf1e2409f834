def grade(sample, item):
    from scipy.interpolate import CubicSpline
    from scipy.stats import trim_mean

    curve = CubicSpline(range(16), item["v"])
    return 1 - trim_mean(abs(curve([n + 0.25 for n in range(16)]) - sample["output_json"]["v"]), 0.1)
