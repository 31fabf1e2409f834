from sklearn.metrics import fowlkes_mallows_score, v_measure_score


def grade(sample, item):
    said, wanted = ([int(value * 3) for value in values] for values in (sample["output_json"]["v"], item["v"]))
    return (v_measure_score(wanted, said) + fowlkes_mallows_score(wanted, said)) / 2
