"""Registers the built-in feedback policies."""

from saywell.hookspecs import ComponentMap, hookimpl


@hookimpl
def saywell_policies() -> ComponentMap:
    return {
        "qlearning": "saywell_plugins.policies.qlearning:QLearningPolicy",
        "rules": "saywell_plugins.policies.rules:RuleBasedPolicy",
        "random": "saywell_plugins.policies.random:RandomPolicy",
    }
