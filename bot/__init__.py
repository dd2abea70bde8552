"""Triage of GPU and OpenMP regression reports.

The supported Python interface is `bot.api`. Every other module is internal and may change.
"""
