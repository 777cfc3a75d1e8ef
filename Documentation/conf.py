# SPDX-License-Identifier: GPL-2.0-only
"""Sphinx settings for the manual."""

project: str = "APMU driver"
highlight_language: str = "none"
html_show_copyright: bool = False
