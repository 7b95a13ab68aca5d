"""From fitted estimators to plain steps.

An estimator is known here by its class's name and its attributes alone, so the same code serves one
that was just fitted and the record of one in a model of format 1 or 2. Those files last for ever:
keep a name's entry, and the attributes that it reads, when its class is moved or deleted.
"""

import itertools
import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...array_type import Array
from . import (
    Chain,
    Choose,
    Clip,
    Combine,
    Contests,
    Kernel,
    Linear,
    LogOdds,
    Mix,
    Power,
    Quadratic,
    Scale,
    Shares,
    Softmax,
    Step,
    Trees,
)

# A value far outside the training range must not grow past what a classifier can hold.
POWER_LIMIT = 1e6
# In stacking, this keeps one wrong certainty from outweighing all the other rows.
SUREST = 1e-3


class Tree(NamedTuple):
    """Its own nodes count from 0, and a leaf's children are negative."""

    left: Array
    right: Array
    missing_goes_left: Array
    columns: Array
    thresholds: Array
    values: Array


def freeze(fitted: Any) -> Step:
    """Steps that give what its `transform` or `predict_proba` does."""
    if isinstance(fitted, Step):
        return fitted
    name = type(fitted).__name__
    if name not in FREEZERS:
        raise ValueError(f"it has a step that texfeat never made, {name}")
    return FREEZERS[name](fitted)


def joined_log_odds(sides: Sequence[tuple[Step, Array]]) -> Step:
    """Each side gives probabilities from the columns that its mask marks."""
    odds: list[Step] = []
    for side, mask in sides:
        class_count = side.check(int(mask.sum()))
        # Of two classes, one's odds are the other's upside down.
        telling = Choose(np.arange(int(class_count == 2), class_count))
        odds.append(Chain([choice_of(mask), side, Clip(SUREST, 1 - SUREST), LogOdds(), telling]))
    return Combine("join", odds)


def xgboost_steps(model: dict[str, Any]) -> Step:
    """From a model in XGBoost's JSON schema. Applied here, a wrong index in it cannot crash."""
    learner = model["learner"]
    booster = learner["gradient_booster"]["model"]
    trees = []
    for tree in booster["trees"]:
        # A leaf's value is in the place of a condition. XGBoost goes left below one, not at it.
        conditions = np.asarray(tree["split_conditions"], np.float32)
        thresholds = np.nextafter(conditions, np.float32(-np.inf))
        trees.append(
            Tree(
                left=tree["left_children"],
                right=tree["right_children"],
                missing_goes_left=tree["default_left"],
                columns=tree["split_indices"],
                thresholds=thresholds,
                values=conditions[:, np.newaxis],
            )
        )
    results = _indices(booster["tree_info"])
    start = _reals(json.loads(learner["learner_model_param"]["base_score"])).ravel()
    if learner["objective"]["name"] == "binary:logistic":
        scores = _two_scores(Linear(np.ones((1, 1)), np.log(start / (1 - start))))
    else:
        count = len(np.unique(results))
        scores = Linear(np.eye(count), np.broadcast_to(start, count).copy())
    return Chain([_tree_set(trees, results), scores, Softmax()])


def choice_of(mask: Array) -> Step:
    return Choose(np.flatnonzero(mask))


def _power(fitted: Any) -> Step:
    evened = Power(_reals(fitted.powers_))
    return Chain([evened, _scale(fitted), Clip(-POWER_LIMIT, POWER_LIMIT)])


def _scale(fitted: Any) -> Scale:
    return Scale(_reals(fitted.mean_), _reals(fitted.scale_))


def _haar(fitted: Any) -> Step:
    """Two levels, each of which sums neighbours over √2. An odd one out counts twice."""
    steps: list[Step] = [Choose(_indices(fitted.columns_))]
    width = len(fitted.columns_)
    for _ in range(2):
        pairs = np.arange(width + width % 2).clip(max=width - 1).reshape(-1, 2)
        steps.append(_sums(pairs, np.sqrt(0.5)))
        width = len(pairs)
    return Chain(steps)


def _sums(columns: Array, weight: float) -> Step:
    return Mix(_indices(columns), np.full((*columns.shape, 1), weight))


def _logistic(fitted: Any) -> Step:
    scores = Linear(_reals(fitted.coef_), _reals(fitted.intercept_))
    return Chain([_two_scores(scores) if len(scores.biases) == 1 else scores, Softmax()])


def _two_scores(log_odds: Linear) -> Linear:
    return Linear(np.pad(log_odds.weights, ((1, 0), (0, 0))), np.pad(log_odds.biases, (1, 0)))


def _naive_bayes(fitted: Any) -> Step:
    variances = _reals(fitted.var_)
    biases = np.log(fitted.class_prior_) - np.log(2 * np.pi * variances).sum(1) / 2
    return Chain([Quadratic(_reals(fitted.theta_), variances, biases), Softmax()])


def _constant(shares: Array, width: int) -> Step:
    return Linear(np.zeros((len(shares), width)), _reals(shares))


def _forest(members: Sequence[Any]) -> Step:
    trees = [
        Tree(
            tree.children_left,
            tree.children_right,
            tree.missing_go_to_left,
            tree.feature,
            tree.threshold,
            tree.value[:, 0],
        )
        for tree in (member.tree_ for member in members)
    ]
    return Chain([_tree_set(trees, np.zeros(len(trees), np.int64)), Shares()])


def _tree_set(trees: Sequence[Tree], first_results: Array) -> Step:
    sizes = [len(tree.left) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    nodes = Tree(*map(np.concatenate, zip(*trees, strict=True)))
    is_leaf = (nodes.left < 0)[:, np.newaxis]
    missing = np.where(nodes.missing_goes_left, nodes.left, nodes.right)
    children = np.column_stack([nodes.left, nodes.right, missing])
    children = children + np.repeat(roots, sizes)[:, np.newaxis]
    return Trees(
        roots=_indices(roots),
        first_results=first_results,
        columns=_indices(np.where(is_leaf[:, 0], 0, nodes.columns)),
        thresholds=_reals(np.where(is_leaf[:, 0], 0, nodes.thresholds)),
        children=_indices(np.where(is_leaf, np.arange(len(children))[:, np.newaxis], children)),
        values=_reals(np.where(is_leaf, nodes.values, 0)),
    )


class _Machine(NamedTuple):
    """A support vector machine's margins, in LIBSVM's layout."""

    weights: Array
    """For each support vector, one in each contest of its class with another."""
    starts: Array
    """Where each class's support vectors begin."""
    halves: Array
    """For each contest, its two terms among those of classes × the other classes."""
    biases: Array


def _machine(svc: Any) -> _Machine:
    count = len(svc.n_support_)
    sign = -1 if count == 2 else 1  # scikit-learn turns a lone margin to favour the second class.
    if svc.dual_coef_.shape != (count - 1, len(svc.support_vectors_)):
        raise ValueError("its support vectors do not match their weights")
    halves = [
        (a * (count - 1) + b - 1, b * (count - 1) + a)
        for a, b in itertools.combinations(range(count), 2)
    ]
    starts = np.cumsum([0, *svc.n_support_[:-1]])
    weights, biases = _reals(sign * svc.dual_coef_.T), _reals(sign * svc.intercept_)
    return _Machine(weights, _indices(starts), _indices(halves), biases)


def _rbf_svm(fitted: Any) -> Step:
    machine, rows = _machine(fitted.svc_), _reals(fitted.svc_.support_vectors_)
    terms = Kernel(rows, float(fitted.gamma_), machine.weights, machine.starts)
    biased = Scale(-machine.biases, np.ones(len(machine.biases)))
    calibrated = Softmax(float(fitted.temperature_))
    return Chain([terms, _sums(machine.halves, 1.0), biased, Contests(), calibrated])


def _bagging(fitted: Any) -> Step:
    """Of linear machines, whose support vectors fold into weights, and so are not kept."""
    members: list[Step] = []
    for member, columns in zip(fitted.estimators_, fitted.estimators_features_, strict=True):
        *before, last = [step for _, step in getattr(member, "steps", [("", member)])]
        if len(last.classes_) == 1:
            shares = _constant(np.ones(1), len(columns))
        else:
            shares = Chain(
                [*map(freeze, before), _linear_margins(last.svc_), Contests(), Softmax()]
            )
        # A member's sample may have lacked some of the classes.
        places = _reals(np.arange(len(fitted.classes_))[:, np.newaxis] == last.classes_)
        placed = Linear(places, np.zeros(len(places)))
        members.append(Chain([Choose(_indices(columns)), shares, placed]))
    return Chain([Combine("sum", members), Shares()])


def _linear_margins(svc: Any) -> Linear:
    machine = _machine(svc)
    weights = np.split(machine.weights, machine.starts[1:])
    rows = np.split(svc.support_vectors_, machine.starts[1:])
    terms = np.vstack([w.T @ r for w, r in zip(weights, rows, strict=True)])
    return Linear(_reals(terms[machine.halves].sum(1)), machine.biases)


def _reals(values: ArrayLike) -> Array:
    return np.array(values, np.float64, order="C")


def _indices(values: ArrayLike) -> Array:
    return np.array(values, np.int64, order="C")


FREEZERS: dict[str, Callable[[Any], Step]] = {
    "Pipeline": lambda fitted: Chain([freeze(step) for _, step in fitted.steps]),
    "StandardScaler": _scale,
    "GridPowerTransformer": _power,
    "LassoSelector": lambda fitted: choice_of(fitted.support_),
    "EntropySelector": lambda fitted: choice_of(fitted.support_),
    "HaarFusion": _haar,
    "SubsetRotation": lambda fitted: Mix(_indices(fitted.subsets_), _reals(fitted.axes_)),
    "LogisticRegression": _logistic,
    "GaussianNB": _naive_bayes,
    "DummyClassifier": lambda fitted: _constant(fitted.class_prior_, fitted.n_features_in_),
    "DecisionTreeClassifier": lambda fitted: _forest([fitted]),
    "RandomForestClassifier": lambda fitted: _forest(fitted.estimators_),
    "KernelRidgeClassifier": lambda fitted: fitted.steps_,
    "TunedSVC": _rbf_svm,
    "BaggingClassifier": _bagging,
    "XGBClassifier": lambda fitted: xgboost_steps(
        json.loads(fitted.get_booster().save_raw("json"))
    ),
}
