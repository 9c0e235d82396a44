"""Fit a model on a CSV file a chunk at a time, export it to ONNX, and serve one row.

It needs pandas, scikit-learn, skl2onnx and onnxruntime.
"""

import io
from collections.abc import Iterator

import numpy as np
import onnxruntime
import pandas as pd
from skl2onnx import to_onnx
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

from hotgather.sklearn import OneHotEncoder

FEATURES = ["plan", "town", "years"]


def customers(rng: np.random.Generator, count: int, towns: int) -> pd.DataFrame:
    """Made-up data. New customers tend to leave, and so do those on a monthly plan or on none."""
    table = pd.DataFrame(
        {
            "plan": rng.choice(np.array(["monthly", "yearly", "family", None]), count),
            "town": [f"town {number}" for number in rng.zipf(1.5, count) % towns],
            "years": rng.integers(0, 6, count),
        }
    )
    risk = 3 * (table["plan"] == "monthly") + 2 * table["plan"].isna() - table["years"]
    return table.assign(left=risk + rng.logistic(size=count) > 0)


rng = np.random.default_rng(0)
csv_text = customers(rng, 20_000, towns=200).to_csv(index=False)
test = customers(rng, 5_000, towns=300)


def chunks() -> Iterator[pd.DataFrame]:
    # Only an empty field is missing. By default pandas would also take a town named "None" or "NA" for missing.
    with pd.read_csv(io.StringIO(csv_text), chunksize=2_000, keep_default_na=False, na_values=[""]) as reader:
        yield from reader


# The first pass learns the categories. A null is one of them. Rare towns share one column, and unseen ones join them.
encoder = OneHotEncoder(min_frequency=100, handle_unknown="infrequent_if_exist")
for chunk in chunks():
    encoder.partial_fit(chunk[FEATURES])

# The second pass trains the classifier.
classifier = SGDClassifier("log_loss", alpha=1e-3, random_state=0)
for chunk in chunks():
    classifier.partial_fit(encoder.transform(chunk[FEATURES]), chunk["left"].astype(int), classes=[0, 1])
model = make_pipeline(encoder, classifier)
print(f"accuracy {model.score(test[FEATURES], test['left']):.2f}")

# The export takes the types of its inputs from a sample row, which must have no missing text.
graph = to_onnx(model, test[FEATURES].dropna()[:1], options={"zipmap": False})
session = onnxruntime.InferenceSession(graph.SerializeToString())

customer = {"plan": "monthly", "town": "a town that training never saw", "years": 1}
_, [chances] = session.run(None, {name: np.array([[value]]) for name, value in customer.items()})
[expected] = model.predict_proba(pd.DataFrame([customer]))
np.testing.assert_allclose(chances, expected, atol=1e-5)
print(f"this customer leaves with a chance of {chances[1]:.2f}, in onnxruntime as in scikit-learn")
