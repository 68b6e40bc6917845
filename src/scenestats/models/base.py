"""The base class of all estimators."""

import warnings
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from scenestats.errors import ConvergenceWarning, InputError, unwrap_scalar
from scenestats.io.files import PathLike
from scenestats.models.options import RandomState, validate_option
from scenestats.models.serialization import save_model
from scenestats.optimization.training import TrainingResult

if TYPE_CHECKING:
    from sklearn.utils import Tags

Shapes = dict[str, tuple[int | str, ...]]
FitResult = tuple[TrainingResult, dict[str, Any]]  # with the learned attributes, by name


@dataclass(kw_only=True, eq=False)
class Estimator:
    """Options are dataclass fields whose annotations hold their bounds.

    Learned attributes end in ``_``. It follows scikit-learn's protocol without its base class,
    which takes a second to import.
    """

    random_state: RandomState = None

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, unwrap_scalar(value))

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    @property
    def potential_name(self) -> str:
        """The description of the potential that a model file stores."""
        return "none"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the options by name."""
        return {option.name: getattr(self, option.name) for option in fields(self) if option.init}

    def set_params(self, **options: Any) -> Self:
        """Set options for the next ``fit``."""
        if unknown := options.keys() - (names := self.get_params()):
            raise InputError(f"unknown option {min(unknown)}; give one of {', '.join(names)}")
        for name, value in options.items():
            setattr(self, name, value)
        return self

    def validate_options(self) -> None:
        """Raise ``InputError`` for an invalid option. Subclasses add the joint constraints."""
        for name, value in self.get_params().items():
            validate_option(type(self), name, value)

    def get_learned_attributes(self) -> dict[str, Any]:
        """Return the attributes that ``fit`` set, by name."""
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def check_fitted(self) -> None:
        """Raise ``InputError`` if ``fit`` has not been called."""
        if not self.get_learned_attributes():
            raise InputError(f"this {type(self).__name__} is not fitted; call fit first")

    def validate_learned_attributes(self) -> None:
        """Raise ``InputError`` unless the learned arrays are finite and their shapes agree."""
        learned, sizes = self.get_learned_attributes(), dict[str, int]()
        for name, axes in self._get_learned_shapes().items():
            array = np.asarray(learned.get(name))
            if array.dtype.kind not in "fiu" or not array.size or not np.isfinite(array).all():
                raise InputError(f"{name} is missing, or is not an array of finite numbers")
            expected = tuple(
                sizes.setdefault(axis, size) if isinstance(axis, str) else axis
                for axis, size in zip(axes, array.shape, strict=False)
            )
            if array.ndim != len(axes) or array.shape != expected:
                shown = tuple(sizes.get(str(axis), axis) for axis in axes)
                raise InputError(f"{name} has shape {array.shape} and must have shape {shown}")

    def save(self, path: PathLike) -> None:
        """Write the fitted model to one ``.npz`` file, for :func:`scenestats.load`."""
        self.check_fitted()
        self.validate_learned_attributes()
        save_model(self, path)

    def _get_learned_shapes(self) -> Shapes:
        """Return the shape of each required array. Axes with the same name have the same size."""
        return {}

    def _create_rng(self, random_state: RandomState = None) -> np.random.Generator:
        """Return a generator seeded by ``random_state`` or, if it is None, by the option."""
        seed = self.random_state if random_state is None else unwrap_scalar(random_state)
        return np.random.default_rng(validate_option(Estimator, "random_state", seed))

    def _store_fit(self, training: TrainingResult, learned: dict[str, Any]) -> None:
        """Replace all learned attributes, and warn if training did not converge."""
        for name in self.get_learned_attributes():
            delattr(self, name)
        for name, value in learned.items():
            setattr(self, name, value)
        self.training_curve_, self.converged_ = training
        if not self.converged_:
            options = self.get_params()
            warnings.warn(
                f"{type(self).__name__} did not converge to tol={options.get('tol')} in "
                f"max_steps={options.get('max_steps')}; raise max_steps",
                ConvergenceWarning,
                stacklevel=3,
            )
