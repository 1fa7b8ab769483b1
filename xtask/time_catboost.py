"""`time_catboost.py TABLE TASK` prints the seconds that CatBoost's defaults take on our folds."""

import sys
import time

import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor

FOLDS = 5
POOLED_BELOW = 2000


def main(path: str, task: str) -> None:
    start = time.perf_counter()
    table = pd.read_csv(path)
    x, y = table.iloc[:, :-1], table.iloc[:, -1]
    text = [name for name in x if not pd.api.types.is_numeric_dtype(x[name])]
    x = x.fillna(dict.fromkeys(text, "")).astype(dict.fromkeys(text, object))
    kind = CatBoostRegressor if task == "regression" else CatBoostClassifier
    for fold in range(FOLDS if len(table) < POOLED_BELOW else 1):
        is_tested = table.index % FOLDS == fold
        model = kind(verbose=False, allow_writing_files=False, cat_features=text)
        model.fit(x[~is_tested], y[~is_tested]).predict(x[is_tested])
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
