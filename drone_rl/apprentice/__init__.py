"""Apprenticeship learning, after Abbeel, Coates, Quigley and Ng: a model and a cost from recorded flights."""
