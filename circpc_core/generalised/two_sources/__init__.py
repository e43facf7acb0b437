"""Semi-modular inference: a direction shared by a trusted sample and a suspect one with an unknown offset."""
