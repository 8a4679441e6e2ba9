"""The trusted core: typed terms, their algebra, and the kernel that checks certificates."""
