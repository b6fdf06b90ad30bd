import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC
from synthetic import corpus

import textsift
from textsift.data.examples import Inputs
from textsift.learners.features import Limits
from textsift.learners.linear import solver
from textsift.learners.linear.learner import LinearLearner
from textsift.learners.linear.recipes import LinearOptions, Recipe
from textsift.learners.linear.weighting import POWERS, power_flags, weigh
from textsift.learners.protocol import Material, Trial
from textsift.runtime.lanes import LANES, aligned_zeros
from textsift.runtime.workers import Workers
from textsift.tasks import TASKS
from textsift.tasks.base import Answers
from textsift.text.matrix import Matrix
from textsift.text.texts import Texts

LIMITS = Limits(2, 1.0, None)


@pytest.mark.parametrize("hinge", [True, False])
def test_each_lane_reaches_the_optimum_that_scikit_learn_finds(hinge):
    random = np.random.default_rng(0)
    counts = sparse.csr_array(random.poisson(0.2, (200, 41)).astype(np.uint16))
    scales = np.full(200, 0.3, np.float32)
    matrix = Matrix(
        counts.indptr.astype(np.int64), counts.indices.astype(np.uint32), counts.data, scales
    )
    rows = counts.toarray() * scales[:, None]
    table, state = aligned_zeros(41, 2, LANES), aligned_zeros(200, 4, LANES)
    bias = np.zeros(LANES, np.float32)
    goals = rows @ random.normal(size=(41, LANES)) + random.normal(0, 0.3, (200, LANES))
    table[:, solver.WEIGHTING] = random.uniform(0.2, 2, (41, LANES))
    state[:, solver.TARGET] = np.sign(goals) if hinge else goals
    state[:, solver.COST] = random.choice([0, 0.2, 0.6], (200, LANES))
    solver.solve([solver.Shard(matrix, slice(200))], table, state, bias, hinge, 1e-5, 0, Workers(1))

    for lane in range(LANES):
        stretch = np.sqrt([*table[:, solver.WEIGHTING, lane], 0.1])
        peer = (
            LinearSVC(tol=1e-8, fit_intercept=False) if hinge else Ridge(0.5, fit_intercept=False)
        )
        inputs = np.c_[rows, np.ones(200)] * stretch
        peer.fit(inputs, state[:, solver.TARGET, lane], state[:, solver.COST, lane])
        ours = [*table[:, solver.WEIGHT, lane], bias[lane]]
        assert ours == pytest.approx(peer.coef_.ravel() * stretch, abs=5e-3)


def test_weightings_follow_their_formula():
    random, names = np.random.default_rng(0), [*POWERS, *POWERS][:LANES]
    total = random.integers(0, 60, (50, LANES))
    positive = random.binomial(total, random.random((50, 1)))
    table = aligned_zeros(50, 2, LANES)
    totals = total.astype(np.float32).reshape(50, 1, LANES)
    table[:, 0] = positive
    rows, length = np.full((2, LANES), [[100], [7]], np.float32)
    weigh(totals * (totals >= 3), rows, power_flags(names), length, table)

    used, (a, b) = total >= 3, np.array([POWERS[name] for name in names]).T
    p, q = positive + 0.5, total - positive + 0.5
    ratio = np.log(p / (p * used).sum(axis=0)) - np.log(q / (q * used).sum(axis=0))
    expected = used * (1 + np.log(101 / (1 + total))) ** a * np.maximum(abs(ratio), 0.3) ** b
    assert table[:, 1] == pytest.approx(expected * 7 / (expected * total).sum(axis=0), rel=0.04)
    assert not table[:, 0].any()


def learner_and_targets(flip=slice(0)):
    strings, labels = corpus("multiclass", rows=400)
    strings = [f"{text} rare{row}word" for row, text in enumerate(strings)]
    names, classes = np.unique(labels, return_inverse=True)
    classes[flip] = 0
    texts = Texts.from_strings(strings)
    task = TASKS["multiclass"](names)
    answers = Answers(classes, np.ones(400, np.float32))
    targets = task.targets(answers, task.plain_head(answers, balance=False))
    material = Material(Inputs(texts), targets, None, 0, None, Workers(2))
    return LinearLearner(material, [LinearOptions(min_df=2, pairs=3)]), targets, texts


@pytest.mark.parametrize(
    "recipes", [[("nb", 1, 0)], [("mixed", 1, 1)], [("idf", 1, 0), ("nb", 0.3, 2)]]
)
def test_the_scorer_gives_the_scores_that_the_solver_found(recipes):
    learner, targets, texts = learner_and_targets()
    train = np.arange(400) < 300
    trial = Trial(tuple(Recipe(*recipe, LIMITS) for recipe in recipes), train, ~train, keep=True)
    (outcome,) = learner.fit(targets, [trial], None)
    from_bytes = outcome.scorer.score(Inputs(texts[~train])).logits
    assert from_bytes.std() > 1
    assert from_bytes == pytest.approx(outcome.scores.logits, abs=0.01)


@pytest.mark.parametrize("max_bytes", [None, 2000])
def test_held_out_labels_change_no_score(max_bytes):
    train, found = np.arange(400) < 300, []
    for flip in (slice(0), slice(300, None)):
        learner, targets, _ = learner_and_targets(flip)
        trial = Trial((Recipe("nb", 1, 1, LIMITS),), train, ~train)
        found.append(learner.fit(targets, [trial], max_bytes)[0].scores.logits)
    assert np.array_equal(*found)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"chars": "3-5"}, [3, 4, 5]),
        ({"chars": "2,4"}, [2, 4]),
        ({"chars": "none"}, []),
        ({"chars": 3}, [3]),
    ],
)
def test_options_reach_the_recipe(given, meant):
    options = {"C": "0.5", "ngrams": 1, "weighting": "idf", **given}
    model = textsift.train(*corpus("binary", rows=60), model="linear", options=options)
    (recipe,) = model.training["recipes"]
    assert [recipe[name] for name in ("C", "ngrams", "weighting", "chars")] == [
        0.5,
        1,
        "idf",
        meant,
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 1}, "no option 'alpha'.*'C', 'weighting'"),
        ({"C": "nan"}, "C cannot be 'nan'"),
        ({"ngrams": 1.5}, "ngrams cannot be 1.5"),
        ({"chars": "5-3"}, "chars cannot be '5-3'"),
        ({"weighting": "tf"}, "binary, idf"),
        ({"min_df": 10**6}, "min_df=1000000.*no words"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(textsift.TextsiftError, match=message):
        textsift.train(*corpus("binary", rows=60), model="linear", options=options)
