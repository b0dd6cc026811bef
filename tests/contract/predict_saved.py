"""Run by the contract suite: write each saved model's probabilities beside it."""

import json
import sys
from pathlib import Path

import numpy as np

import wenlei

if __name__ == "__main__":
    for path in Path(sys.argv[1]).glob("*.wenlei"):
        texts = json.loads(path.with_suffix(".json").read_bytes())
        np.save(path.with_suffix(".npy"), wenlei.load(path).predict_proba(texts))
    print(f"scikit-learn was {'' if 'sklearn' in sys.modules else 'not '}imported")
