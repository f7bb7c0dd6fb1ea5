"""Other ways for classes to help each other, and a user's own estimator."""
