build: object  # a capsule, which only `_core` can open
