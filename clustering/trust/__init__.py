"""How far a clustering can be believed: the evidence for k, and each cluster's stability."""
