"""The methods of Brandt and Hansson, "Adaptive Gaze Sector Analysis" (Chalmers, 2020).

Section and equation numbers in this package are that thesis's.
"""
