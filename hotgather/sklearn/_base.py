"""What our estimators share: how they are stored, and the settings of scikit-learn that they follow."""

import os
import sys
import warnings
from functools import wraps
from pathlib import Path
from typing import Any

import sklearn
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin

from hotgather._adapters.tables import lazy_table

_VERSION = 1  # of the pickled state
# Warnings skip the frames of hotgather and scikit-learn, so that they point at the user's call.
_LIBRARY_PATHS = (str(Path(__file__).parents[1]) + os.sep, str(Path(sklearn.__file__).parent))


class ParameterError(ValueError, TypeError):
    """Like scikit-learn's InvalidParameterError, this is both a ValueError and a TypeError."""


class Transformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    sparse_output: bool
    _derived: tuple[str, ...] = ()  # the private attributes that are made from the public ones, and so are not stored

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in ("transform", "fit_transform"):
            if hasattr(vars(cls).get(name), "__wrapped__"):
                setattr(cls, name, _around_set_output(vars(cls)[name]))

    def _overrides(self, original: type[Transformer]) -> bool:
        """Whether this is of a subclass with its own `fit` or `transform`, which `fit_transform` must then call."""
        return (type(self).fit, type(self).transform) != (original.fit, original.transform)

    def _refuse_sparse_table(self) -> None:
        output = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        if self.sparse_output and output != "default":
            raise ValueError(f"a {output} table cannot hold a sparse result: pass sparse_output=False")

    def __getstate__(self) -> dict[str, object]:
        """The parameters and fitted attributes, by their public names."""
        attributes = {name: value for name, value in vars(self).items() if name not in self._derived}
        output = attributes.pop("_sklearn_output_config", {}).get("transform")  # `set_output` has no getter
        return {"version": _VERSION, "attributes": attributes, "output": output}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > _VERSION:
            raise ValueError(f"this encoder was stored in format {state['version']}, by a later hotgather: upgrade it")
        self.__dict__.update(state["attributes"])
        self.set_output(transform=state["output"])


def _around_set_output(method: Any) -> Any:
    """scikit-learn wraps a method to apply `set_output`. Its wrapper needs an `X`, and fails on a lazy result."""

    @wraps(method)
    def call(self: Transformer, X: object = None, *arguments: object, **keywords: object) -> object:
        if X is None:  # scikit-learn's own MultiLabelBinarizer calls its rows `y`
            X = keywords.pop("y", None)
        return (method if lazy_table(X) is None else method.__wrapped__)(self, X, *arguments, **keywords)

    return call


def sparse_class_name() -> str:
    return "csr_array" if get_config().get("sparse_interface") == "sparray" else "csr_matrix"


def warn(message: str) -> None:
    # Once PyTorch's compiler is loaded, `outside_compiler` puts one of PyTorch's frames between ours and the user's.
    torch_paths = [path + os.sep for path in getattr(sys.modules.get("torch"), "__path__", ())]
    warnings.warn(message, skip_file_prefixes=(*_LIBRARY_PATHS, *torch_paths))
