"""Regenerate Tables 2 and 3 of the outlier paper (doi:10.21203/rs.3.rs-1656894/v1), as Markdown.

    python tools/reproduce_dermatology.py dermatology.data

The paper drops outliers from all the rows before it splits them, and so also drops the hard test
cases, by a rule that needs their labels. It is here only to be compared with honest folds.
"""

import argparse

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from texfeat.learn import ModeOutlierSampler, evaluate

CLASSIFIERS = {
    "logistic": LogisticRegression(max_iter=5000),
    "knn": KNeighborsClassifier(),
    "svm": SVC(),
    "nb": GaussianNB(),
    "dt": DecisionTreeClassifier(random_state=0),
    "rf": RandomForestClassifier(random_state=0),
}
# Accuracies by table and threshold. Table 2 holds out a third once, and Table 3 uses five folds.
PUBLISHED = {
    (2, 1.0): (0.992, 0.934, 0.975, 0.818, 0.950, 0.959),
    (2, 0.9): (0.990, 0.981, 0.981, 0.933, 0.990, 1.0),
    (2, 0.8): (1.0, 0.988, 1.0, 1.0, 1.0, 1.0),
    (2, 0.7): (1.0, 0.965, 1.0, 1.0, 0.947, 0.982),
    (3, 1.0): (0.954, 0.922, 0.962, 0.881, 0.959, 0.967),
    (3, 0.8): (0.987, 0.975, 0.975, 1.0, 0.968, 0.981),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table")
    data = np.genfromtxt(parser.parse_args().table, delimiter=",")
    # The paper's rule leaves age out, and it does not say what became of the eight missing ages.
    features, labels = data[:, :33], data[:, -1].astype(int)

    print("| Table | Threshold | Rows kept | Classifier | Published | Its protocol | Honest |")
    print("|---" * 7 + "|")
    for (number, threshold), published in PUBLISHED.items():
        x, y = ModeOutlierSampler(threshold=threshold).fit_resample(features, labels)
        steps = {"outliers": threshold, "balance": False}
        honest = evaluate(features, labels, classifiers=list(CLASSIFIERS), folds=5, **steps)
        for result, theirs in zip(honest.results, published, strict=True):
            classifier = CLASSIFIERS[result.classifier]
            if number == 2:
                x_fit, x_test, y_fit, y_test = train_test_split(
                    x, y, test_size=0.33, random_state=0
                )
                leaky = classifier.fit(x_fit, y_fit).score(x_test, y_test)
            else:
                leaky = cross_val_score(classifier, x, y, cv=5).mean()
            figures = " | ".join(f"{each:.3f}" for each in (theirs, leaky, result["accuracy"]))
            print(f"| {number} | {threshold} | {len(y)} | {result.classifier} | {figures} |")


if __name__ == "__main__":
    main()
