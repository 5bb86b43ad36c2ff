from tests.support.classic import classic_engine  # noqa: F401
from tests.support.grid import grid_clip, grid_directory  # noqa: F401
