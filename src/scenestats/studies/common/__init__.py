"""Configuration, claims, reports and provenance shared by all chapters."""
