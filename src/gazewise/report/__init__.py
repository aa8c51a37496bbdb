"""The figures and pages of drives and studies."""
