"""Makes this interpreter behave as native Python does. Each package here has an `install`, run once for all layers."""
