"""Run the three deep-learning papers at a size that two cores can finish, and print Markdown.

    python tools/reproduce_networks.py {fusion,voting,stacking} MSLD_FOLDER MSID_FOLDER SYMPTOMS.csv

The papers' own protocols let test images into training. They are here only to be compared with
honest folds.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split
from sklearn.preprocessing import scale
from xgboost import XGBClassifier

import texfeat
from texfeat.deep import Deep, FineTunedClassifier
from texfeat.learn import EntropySelector, HaarFusion, TunedSVC, evaluate
from texfeat.learn.fitting.classifiers import FUSIONS
from texfeat.learn.networks.voting import DEFAULT_VOTERS, hold_vote

BACKBONES = ("resnet18.a1_in1k", "resnet50.a1_in1k")
SIZE, EPOCHS, FOLDS = 112, 4, 3
MPOX = ("Monkey Pox", "Monkeypox", "Monkeypox_augmented")
PUBLISHED = {
    "fusion": {"MSLD": 0.987, "MSID": 0.971},
    "fusion-subspace": {"MSLD": 0.982, "MSID": 0.971},
    "fusion-rotation": {"MSLD": 0.982, "MSID": 0.967},
    "network": 0.865,
    "vote-max": 0.871,
    "images": 0.918,
    "columns": 0.908,
    "stacked": 1.0,
}


def listing(folder: Path, has_patients: bool) -> pd.DataFrame:
    paths = sorted(folder.glob("*/*"))
    frame = pd.DataFrame({"path": map(str, paths), "label": [p.parent.name for p in paths]})
    return frame.assign(patient=[p.stem.split("_")[0] if has_patients else p.stem for p in paths])


def two_classes(frame: pd.DataFrame) -> pd.DataFrame:
    """Attallah's MSID: mpox against chickenpox, measles and 100 of the normal photos."""
    surplus = frame[frame["label"] == "Normal"].sample(frac=1, random_state=0).index[100:]
    frame = frame.drop(surplus).reset_index(drop=True)
    return frame.assign(label=np.where(frame["label"].isin(MPOX), "mpox", "other"))


def tuned_on_70_percent(frame: pd.DataFrame) -> tuple[list[FineTunedClassifier], pd.DataFrame]:
    fit, test = train_test_split(frame, test_size=0.3, stratify=frame["label"], random_state=0)
    networks = [FineTunedClassifier(name, SIZE, epochs=EPOCHS) for name in BACKBONES]
    return [network.fit(fit["path"], fit["label"]) for network in networks], test


def features_by_block(
    networks: list[FineTunedClassifier], frame: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    parts = [network.transform(frame["path"]) for network in networks]
    return np.hstack(parts), np.repeat(BACKBONES, [part.shape[1] for part in parts])


def honest(frame: pd.DataFrame, classifiers: list[str]) -> list[float]:
    families = [Deep(name, SIZE) for name in BACKBONES]
    options = {"features": families, "fine_tune": True, "epochs": EPOCHS, "folds": FOLDS}
    return [
        each["accuracy"] for each in evaluate(frame, classifiers=classifiers, **options).results
    ]


def fusion(name: str, frame: pd.DataFrame) -> None:
    """The networks, the search and the selection all see the rows that are then tested."""
    features, blocks = features_by_block(tuned_on_70_percent(frame)[0], frame)
    fused = HaarFusion(blocks).fit_transform(scale(features), frame["label"])
    kept = EntropySelector().fit_transform(fused, frame["label"])
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    for (classifier, make), fair in zip(FUSIONS.items(), honest(frame, [*FUSIONS]), strict=True):
        leaky = cross_val_score(make(0), kept, frame["label"], cv=folds).mean()
        show(name, classifier, PUBLISHED[classifier][name], leaky, fair)


def voting(name: str, frame: pd.DataFrame, augmented: pd.DataFrame) -> None:
    """The paper splits images that were augmented beforehand."""
    networks, test = tuned_on_70_percent(augmented)
    features, blocks = features_by_block(networks, test)
    heads = {block: network.head_ for block, network in zip(BACKBONES, networks, strict=True)}
    classifiers = ["network", "vote-max", "vote"]
    for classifier, fair in zip(classifiers, honest(frame, classifiers), strict=True):
        vote = hold_vote(classifier, heads, blocks, DEFAULT_VOTERS).step
        called = networks[0].classes_[vote.predict_proba(features).argmax(1)]
        show(name, classifier, PUBLISHED.get(classifier), np.mean(called == test["label"]), fair)


def stacking(name: str, frame: pd.DataFrame, symptoms: pd.DataFrame) -> None:
    """The pairing is synthetic: each patient draws a row of symptoms with the same outcome."""
    outcome = symptoms.iloc[:, -1].map({"Positive": "mpox", "Negative": "other"})
    rng, patients = np.random.default_rng(0), frame.drop_duplicates("patient")
    drawn = [rng.choice(symptoms.index[outcome == label]) for label in patients["label"]]
    rows = frame["patient"].map(dict(zip(patients["patient"], drawn, strict=True)))
    columns = symptoms.iloc[rows, 1:-1].reset_index(drop=True)
    table = texfeat.extract(frame.join(columns), Deep("vgg16.tv_in1k"))
    results = evaluate(table, classifiers="stacking", folds=5, by_family=True).results

    # One random split, with XGBoost stacked on what the two models say of their own training rows.
    labels = (frame["label"] == "mpox").to_numpy(int)
    fit, test = train_test_split(frame.index, test_size=0.2, stratify=labels, random_state=0)
    sides = [
        (TunedSVC(), scale(table.values)),
        (XGBClassifier(), pd.get_dummies(columns).to_numpy(float)),
    ]
    shares = np.column_stack([m.fit(x[fit], labels[fit]).predict_proba(x)[:, 1] for m, x in sides])
    stacked = XGBClassifier().fit(shares[fit], labels[fit]).predict_proba(shares)[:, 1]
    for part, said, fair in zip(
        ("stacked", "images", "columns"), (stacked, *shares.T), results, strict=True
    ):
        leaky = np.mean((said[test] > 0.5) == labels[test])
        show(name, part, PUBLISHED[part], leaky, fair["accuracy"])


def show(data: str, system: str, published: float | None, leaky: float, fair: float) -> None:
    theirs = "" if published is None else f"{published:.3f}"
    print(f"| {data} | {system} | {theirs} | {leaky:.3f} | {fair:.3f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paper", choices=["fusion", "voting", "stacking"])
    for name in ("msld", "msid", "symptoms"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    msld, msid = listing(given.msld / "original", True), listing(given.msid, False)

    print("| Data | System | Published | Its protocol | Honest |\n" + "|---" * 5 + "|")
    if given.paper == "voting":
        copies = listing(given.msld / "augmented", True)
        photos = copies["path"].str.rpartition("_")[0]
        voting("MSLD", msld, copies.groupby(photos).sample(3, random_state=0))
        voting("MSID", msid, msid)
        return
    for name, frame in {"MSLD": two_classes(msld), "MSID": two_classes(msid)}.items():
        if given.paper == "fusion":
            fusion(name, frame)
        else:
            stacking(name, frame, pd.read_csv(given.symptoms, keep_default_na=False))


if __name__ == "__main__":
    main()
