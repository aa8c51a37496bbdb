"""The default method's model, shared by the offline and the live path."""
