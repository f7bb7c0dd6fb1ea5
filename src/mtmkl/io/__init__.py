"""Stored files: how they are written, what their parts are called, and their migrations."""
