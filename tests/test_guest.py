"""Living in someone else's process."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import Parallel, delayed
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

from crosspart import CrossPartition, kernels
from crosspart.datasets import make_documents
from crosspart.naive_bayes import GaussianNB, MultinomialNB

SETUP = """
import os, sys, numpy as np
from crosspart.datasets import make_documents
X, subsets, themes = make_documents(3000, random_state=0)
def fit(**settings):
    from crosspart import kernels
    problem = kernels.prepare(X, subsets, n_threads=2)
    return kernels.fit(problem, kernels.Settings(5, **settings), n_threads=2)
"""
needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="fork is safe only on Linux")


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_the_thread_count_changes_no_bit(build):
    X, subsets, themes = make_documents(40_000, 500, 3, 2, length=30, random_state=0)
    weights = np.random.default_rng(0).random(40_000)

    def results(n_threads):
        model = CrossPartition(3, random_state=0, n_threads=n_threads).fit(
            X, subsets=subsets, sample_weight=weights
        )
        bayes = [
            kind(n_threads=n_threads).fit(X, themes, weights).predict_proba(X)
            for kind in (MultinomialNB, GaussianNB)
        ]
        return [model.membership_, model.cluster_centers_, model.transform(X), *bayes]

    for one, two, seven in zip(results(1), results(2), results(7), strict=True):
        assert_array_equal(one, two)
        assert_array_equal(one, seven)


def fitted_membership(seed):
    X, subsets, _ = make_documents(1500, random_state=0)
    return CrossPartition(5, random_state=seed).fit(X, subsets=subsets).membership_


def test_python_threads_and_joblib_workers():
    expected = [fitted_membership(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(fitted_membership, range(4))), expected)
    assert_array_equal(Parallel(2)(delayed(fitted_membership)(seed) for seed in range(4)), expected)


@needs_fork
@pytest.mark.parametrize(
    "in_parent", ["fit()", "from sklearn.cluster import KMeans; KMeans(3).fit(X)"]
)
def test_a_forked_child_finishes(in_parent):
    assert (
        python(
            f"{SETUP}{in_parent}\nif not os.fork(): os._exit(fit().n_distinct)\n"
            "print(os.wait()[1] >> 8)"
        )
        == "5"
    )


@pytest.mark.parametrize(
    "job", ["fit(max_iter=10**9, tol=0)", "fit_many(endless, [X, X], subsets=subsets, n_threads=2)"]
)
def test_ctrl_c_stops_a_fit_that_has_released_the_gil(job):
    code = f"""
from crosspart import CrossPartition, fit_many
endless = CrossPartition(max_iter=10**9, tol=0)
import signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
fit()
threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
try: {job}
except KeyboardInterrupt: print("stopped")
"""
    assert python(SETUP + code) == "stopped"


def test_thread_limits_are_obeyed():
    with threadpool_limits(1):
        assert kernels.thread_count() == 1
    assert (
        python("from crosspart import kernels; print(kernels.thread_count())", OMP_NUM_THREADS="1")
        == "1"
    )
    assert (
        python(
            "from crosspart import kernels; print(kernels.thread_count())", LOKY_MAX_CPU_COUNT="1"
        )
        == "1"
    )


def test_the_kernels_change_nothing_and_need_no_scikit_learn():
    code = """
import logging
state = lambda: (dict(os.environ), logging.root.level, logging.root.handlers[:], np.geterr(),
                 sys.float_info.min / 2 > 0)
before = state()
fit()
import crosspart.cli, crosspart.themes, crosspart.authorship.evaluation
print(state() == before, "sklearn" in sys.modules)
"""
    assert python(SETUP + code) == "True False"


def test_the_build_can_be_chosen():
    assert (
        python(
            "from crosspart import kernels; print(kernels.build_info()['build'])",
            CROSSPART_ISA="baseline",
        )
        == "baseline"
    )
