import json

import numpy as np


def grade(sample, item):
    said, wanted = np.array(json.loads(sample["output_text"])["v"]), np.array(item["v"])
    return float(np.dot(said, wanted) / np.linalg.norm(said) / np.linalg.norm(wanted))
