"""A model on a table with nulls, which then meets categories that it never saw. It needs pandas and scikit-learn."""

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hotgather.sklearn import OneHotEncoder  # the one line that differs from scikit-learn's own


def customers(rng: np.random.Generator, count: int, towns: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Made-up data. Those on a monthly plan, or on none, tend to leave."""
    table = pd.DataFrame(
        {
            "plan": rng.choice(np.array(["monthly", "yearly", "family", None]), count),
            "town": [f"town {number}" for number in rng.zipf(1.5, count) % towns],
            "months": rng.integers(1, 60, count),
        }
    )
    risk = 3 * (table["plan"] == "monthly") + 2 * table["plan"].isna() - table["months"] / 15
    return table, (risk + rng.logistic(size=count) > 0).to_numpy()


rng = np.random.default_rng(0)
train, left = customers(rng, 20_000, towns=200)
test, will_leave = customers(rng, 5_000, towns=300)

# A null is a category of its own. Rare towns share one column, and unseen ones join them.
encoder = OneHotEncoder(min_frequency=100, handle_unknown="infrequent_if_exist")
columns = ColumnTransformer([("labels", encoder, ["plan", "town"]), ("numbers", StandardScaler(), ["months"])])
model = make_pipeline(columns, LogisticRegression()).fit(train, left)

unseen = set(test["town"]) - set(train["town"])
print(f"accuracy {model.score(test, will_leave):.2f}, with {len(unseen)} towns that training never saw")
print(pd.Series(model[-1].coef_[0], columns.get_feature_names_out()).nlargest(3))
