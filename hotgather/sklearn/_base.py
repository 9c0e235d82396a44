"""What our estimators share: how they are stored, and the settings of scikit-learn that they follow."""

import os
import warnings
from pathlib import Path
from typing import Any

import sklearn
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin

_VERSION = 1  # of the pickled state
# Warnings skip the frames of hotgather and scikit-learn, so that they point at the user's call.
_LIBRARY_PATHS = (str(Path(__file__).parents[1]) + os.sep, str(Path(sklearn.__file__).parent))


class ParameterError(ValueError, TypeError):
    """Like scikit-learn's InvalidParameterError, this is both a ValueError and a TypeError."""


class Transformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    sparse_output: bool
    _derived: tuple[str, ...] = ()  # the private attributes that are made from the public ones, and so are not stored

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


def sparse_class_name() -> str:
    return "csr_array" if get_config().get("sparse_interface") == "sparray" else "csr_matrix"


def warn(message: str) -> None:
    warnings.warn(message, skip_file_prefixes=_LIBRARY_PATHS)
