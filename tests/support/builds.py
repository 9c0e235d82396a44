"""Whether the compiled modules of a checkout are those of its source."""


def stale_modules(package):
    """The names of those that are older than their source, or have none. An installed package has no Cython source."""
    if not any(package.rglob("*.pyx")):
        return []
    stale = []
    for module in sorted([*package.rglob("*.so"), *package.rglob("*.pyd")]):
        stem = module.name.partition(".")[0]
        sources = [path for suffix in ("py", "pyx", "pxd") if (path := module.with_name(f"{stem}.{suffix}")).exists()]
        if stem.startswith("kernels"):
            sources += [*module.parent.glob("kernels/*.pxi"), *module.parent.glob("*.h")]
        sources += module.parent.glob("*.pxi") if stem == "lookup" else []
        is_built = any(source.suffix != ".py" for source in sources)
        if not is_built or any(source.stat().st_mtime > module.stat().st_mtime for source in sources):
            stale.append(module.name)
    return stale
