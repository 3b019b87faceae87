"""The page in real browsers. As a package, it closes them when its tests end."""
