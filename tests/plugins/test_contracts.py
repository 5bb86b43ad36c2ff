"""Every built-in component passes the contract check that third-party components use."""

import subprocess
import sys

import pytest

from saywell.engine.registry import Registry
from saywell.testing import check_component


@pytest.mark.parametrize("name", Registry({}).entries)
def test_built_in_component_satisfies_its_contract(name):
    check_component(name)


def test_instantiating_every_component_imports_no_training_code():
    script = """
import sys
from saywell.engine.registry import Registry

registry = Registry({})
for name in registry.entries:
    registry.get_component(name)
print(*sys.modules)
"""
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "saywell_plugins.aligners.neural" in modules
    assert not {"saywell_plugins.training", "torch"} & set(modules)
