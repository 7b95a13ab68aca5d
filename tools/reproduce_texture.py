"""Regenerate Tables 4 to 8 of Şentürk, Altıntop and Latifoğlu (2026), as Markdown.

    python tools/reproduce_texture.py MSLD_FOLDER

The folder holds original/ and augmented/, each with a folder per class.

The paper's protocol scales, selects and oversamples all the rows before it splits them at random,
so copies of one photo land on both sides. It is here only to be compared with honest folds.
"""

import argparse
from pathlib import Path

import numpy as np
from imblearn.over_sampling import SMOTE
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Lasso
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import texfeat
from texfeat.learn.evaluation.metrics import scores

CLASSIFIERS = {
    "rf": RandomForestClassifier(random_state=0),
    "nb": GaussianNB(),
    # The paper gives no k. Its AUCs nearly equal its accuracies, as they do for one neighbour.
    "knn": KNeighborsClassifier(1),
    "dt": DecisionTreeClassifier(random_state=0),
}
# Accuracy and AUC of rf, nb, knn and dt: without SMOTE, and then with it.
PUBLISHED = {
    (4, "original", "all"): (
        ".7243 .8039 .6711 .7205 .7186 .7441 .6621 .6885",
        ".7626 .8571 .7222 .7884 .8137 .8176 .6752 .6885",
    ),
    (5, "augmented", "all"): (
        ".8957 .9553 .7462 .8031 .8835 .8861 .8001 .8267",
        ".9002 .9610 .7494 .8043 .8880 .8924 .8056 .8262",
    ),
    (6, "original", "glcm"): (
        ".6579 .7147 .6409 .7079 .6885 .7256 .6190 .6527",
        ".7260 .8108 .6662 .7166 .6709 .7196 .6471 .7140",
    ),
    (6, "original", "glrlm"): (
        ".6490 .6746 .6227 .6712 .6507 .6959 .6095 .6472",
        ".6665 .7453 .6197 .6869 .6383 .7022 .6312 .6603",
    ),
    (6, "original", "lbp"): (
        ".6976 .7621 .6233 .7048 .6401 .7004 .6063 .6353",
        ".7420 .8303 .6232 .6971 .7335 .7439 .6625 .7010",
    ),
    (6, "original", "focus"): (
        ".7111 .8074 .6666 .7109 .6887 .7069 .6310 .6693",
        ".7417 .8080 .6389 .6990 .7697 .7708 .6588 .6924",
    ),
    (7, "augmented", "glcm"): (
        ".8139 .8862 .7168 .7586 .8180 .8152 .7569 .7892",
        ".8257 .9011 .7112 .7605 .8370 .8427 .7528 .7847",
    ),
    (7, "augmented", "glrlm"): (
        ".8008 .8727 .6613 .7232 .7809 .7765 .7384 .7644",
        ".8183 .8888 .6590 .7160 .8100 .8100 .7545 .7862",
    ),
    (7, "augmented", "lbp"): (
        ".8456 .9256 .6764 .7483 .8293 .8267 .7469 .7737",
        ".8625 .9397 .6876 .7633 .8631 .8631 .7687 .7918",
    ),
    (7, "augmented", "focus"): (
        ".8549 .9317 .6945 .7436 .8377 .8458 .7986 .8272",
        ".8631 .9357 .7001 .7566 .8674 .8748 .7905 .8239",
    ),
    # With LASSO. The text gives these for rf and knn with SMOTE only.
    (8, "augmented", "all"): ("", ".8974 .9611 - - .8914 .8982 - -"),
}
SHOWN = ("accuracy", "sensitivity", "specificity", "precision", "f1", "auc")


def papers_protocol(
    table: texfeat.FeatureTable, classifier: str, balance: bool, select: bool
) -> dict[str, float]:
    features = StandardScaler().fit_transform(table.values)
    labels = np.array([row["source"].startswith("Monkey") for row in table.rows], int)
    if select:
        lasso = Lasso(0.0001, precompute=True, max_iter=100_000).fit(features, labels)
        features = features[:, lasso.coef_ != 0]
    if balance:
        features, labels = SMOTE(random_state=0).fit_resample(features, labels)
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    shares = cross_val_predict(
        CLASSIFIERS[classifier], features, labels, cv=folds, method="predict_proba", n_jobs=-1
    )
    return scores(labels, shares, positive=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--all-metrics", action="store_true", help="not just accuracy and AUC")
    options = parser.parse_args()
    shown = SHOWN if options.all_metrics else ("accuracy", "auc")

    def cell(found: dict[str, float]) -> str:
        return " / ".join(f"{found[metric]:.3f}" for metric in shown)

    print("| Table | Images | Features | SMOTE | Classifier | Published | Its protocol | Honest |")
    print("|---" * 8 + "|")
    for (number, images, family), published in PUBLISHED.items():
        features = ("glcm", "glrlm", "lbp", "focus") if family == "all" else family
        table = texfeat.extract(options.folder / images, features, preprocess="paper")
        for balance, figures in zip((False, True), published, strict=True):
            pairs = zip(CLASSIFIERS, np.reshape(figures.split(), (-1, 2)), strict=False)
            theirs = {name: f"0{a} / 0{auc}" for name, (a, auc) in pairs if a != "-"}
            if not theirs:
                continue
            steps = {"balance": balance, "select": number == 8}
            for honest in texfeat.learn.evaluate(table, classifiers=list(theirs), **steps).results:
                name = honest.classifier
                row = [number, images, family, "yes" if balance else "no", name, theirs[name]]
                row += [cell(papers_protocol(table, name, **steps)), cell(honest.scores)]
                print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
