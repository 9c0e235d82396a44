"""A pytest plug-in that runs the tests of pandas and scikit-learn on hotgather's stand-ins for their calls.

Our messages are worded differently from theirs, so it ignores the `match` argument of `raises` and `warns`.
"""

import pandas as pd
import pytest
from sklearn import preprocessing

import hotgather as hg
from hotgather.sklearn import MultiLabelBinarizer, OneHotEncoder

calls = 0


def _counted(function):
    def counted(*arguments, **options):
        global calls
        calls += 1
        return function(*arguments, **options)

    return counted


def _ignoring_match(check):
    return lambda *arguments, match=None, **options: check(*arguments, **options)


pd.get_dummies = _counted(hg.get_dummies)
pd.from_dummies = _counted(hg.from_dummies)
preprocessing.OneHotEncoder = OneHotEncoder
preprocessing.MultiLabelBinarizer = preprocessing._label.MultiLabelBinarizer = MultiLabelBinarizer
MultiLabelBinarizer.get_params = _counted(MultiLabelBinarizer.get_params)
MultiLabelBinarizer._fit = _counted(MultiLabelBinarizer._fit)
OneHotEncoder.__sklearn_tags__ = _counted(OneHotEncoder.__sklearn_tags__)
OneHotEncoder._check_parameters = _counted(OneHotEncoder._check_parameters)
pytest.raises = _ignoring_match(pytest.raises)
pytest.warns = _ignoring_match(pytest.warns)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.name.startswith("test_one_hot_encoder_specified_categories[object-None-and-nan-"):
            item.add_marker(pytest.mark.xfail(reason="here NaN goes to the one missing category, None", strict=True))
        if item.name == "test_label_encoders_do_not_have_set_output[encoder2]":
            item.add_marker(pytest.mark.xfail(reason="our MultiLabelBinarizer has set_output", strict=True))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Skip the tests that never call hotgather, so that they do not count as passed."""
    before = calls
    try:
        return (yield)
    finally:
        if calls == before:
            pytest.skip("it does not call hotgather")
