"""A user's own experiments: image or video sets × models × swept options × seeds."""
