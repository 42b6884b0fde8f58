"""Tests the ARM binary on emulated boards with real kernel drivers."""
