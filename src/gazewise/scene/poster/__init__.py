"""Benfold and Reid's method (ICCV 2011): four factors, loopy belief propagation and EM."""
