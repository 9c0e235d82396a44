"""A check that the compiled modules in a checkout were built from its current source."""


def stale_modules(package):
    """Return the names of the compiled modules that are older than their source, or whose source is gone."""
    if not any(package.rglob("*.pyx")):  # An installed package has no Cython source to compare with.
        return []
    stale = []
    for module in sorted([*package.rglob("*.so"), *package.rglob("*.pyd")]):
        stem = module.name.partition(".")[0]
        candidates = [module.with_name(f"{stem}.{suffix}") for suffix in ("py", "pyx", "pxd")]
        sources = [path for path in candidates if path.exists()]
        if stem.startswith("kernels"):
            sources += [*module.parent.glob("kernels/*.pxi"), *module.parent.glob("*.h")]
        if stem == "lookup":
            sources += module.parent.glob("*.pxi")
        has_cython_source = any(source.suffix != ".py" for source in sources)
        if not has_cython_source or any(source.stat().st_mtime > module.stat().st_mtime for source in sources):
            stale.append(module.name)
    return stale
