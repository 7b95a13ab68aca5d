"""Evaluation.

`evaluate` on MSLD's 3,192 files and all the cores, with the 116 features and six classifiers,
against the same study as plain imbalanced-learn pipelines, one classifier after another.
"""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LassoCV, LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import texfeat
from tests.support import shared

SIX = "svm", "rf", "knn", "nb", "dt", "logistic"


def plain_study(folder, select):
    table = texfeat.extract(folder)
    classes, files = zip(*(row["source"].split("/") for row in table.rows), strict=True)
    x, y = table.values, np.unique(classes, return_inverse=True)[1]
    patients = np.array([name.split("_")[0] for name in files])
    accuracies = []
    for classifier in [
        CalibratedClassifierCV(SVC(C=3), ensemble=False),
        RandomForestClassifier(random_state=0),
        KNeighborsClassifier(),
        GaussianNB(),
        DecisionTreeClassifier(random_state=0),
        LogisticRegression(C=0.1, max_iter=5000),
    ]:
        right = 0
        for train, test in StratifiedGroupKFold(10, shuffle=True, random_state=0).split(
            x, y, patients
        ):
            lasso = "passthrough"
            if select:
                inner = list(StratifiedGroupKFold(5).split(x[train], y[train], patients[train]))
                lasso = SelectFromModel(LassoCV(alphas=np.geomspace(0.5, 0.0001, 25), cv=inner))
            steps = SimpleImputer(), StandardScaler(), lasso, SMOTE(random_state=0), classifier
            fitted = make_pipeline(*steps).fit(x[train], y[train])
            right += (fitted.predict_proba(x[test]).argmax(1) == y[test]).sum()
        accuracies.append(right / len(y))
    return accuracies


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("select", [True, False])
def test_evaluate(race, select):
    folder = shared("data", "msld", "augmented")

    def ours():
        run = texfeat.learn.evaluate(folder, features="paper", classifiers=SIX, select=select)
        return [result["accuracy"] for result in run.results]

    # The folds are drawn apart, so the accuracies agree only as far as two draws do.
    row = "With LASSO" if select else "Without LASSO"
    race(row, "Result", ours, lambda: plain_study(folder, select), atol=0.06, rounds=1)
