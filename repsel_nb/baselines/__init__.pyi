from .completion import Completion as Completion
from .completion import fit_qmc as fit_qmc
from .completion import fit_rasch as fit_rasch
from .protocol import compare_predictions as compare_predictions
from .selectors import affinity_propagation as affinity_propagation
from .selectors import k_medoids as k_medoids
from .selectors import random_choice as random_choice
