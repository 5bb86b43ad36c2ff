from saywell.components import Options
from saywell.simulation.course import simulate_cohort
from saywell.simulation.populations import sample_populations
from saywell_plugins.models.q_table import save_q_table
from saywell_plugins.policies.qlearning import QLearningOptions, QLearningPolicy
from saywell_plugins.policies.random import RandomPolicy
from saywell_plugins.training.policy.pretraining import pretrain_q_table


def test_pretrained_table_outperforms_random_policy(tmp_path):
    save_q_table(pretrain_q_table(gamma=0.85, learner_count=24), tmp_path)
    trained_gain, random_gain = (
        simulate_cohort(policy, sample_populations(15, "test"), learner_count=15, seed=1).gain
        for policy in (QLearningPolicy(QLearningOptions(weights=tmp_path)), RandomPolicy(Options()))
    )
    assert trained_gain > 1.1 * random_gain
