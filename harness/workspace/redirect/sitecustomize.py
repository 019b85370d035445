"""Makes Python load a workspace's code wherever it is pointed at the checkout.

autosure puts this folder first on PYTHONPATH. Python runs this file at start-up, after the .pth files through
which an editable install adds the checkout to sys.path or installs an import hook that leads there.
"""
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def inside(path, folder):
    return (path + os.sep).startswith(folder + os.sep)


def install():
    from importlib import machinery

    # Two lists, of paths that end in NUL: the workspace and the checkouts, and then their ignored folders.
    with open(os.path.join(HERE, "paths"), "rb") as file:
        roots, _, rest = os.fsdecode(file.read()).partition("\0\0")
    workspace, checkouts = roots.split("\0")[0], roots.split("\0")[1:]
    ignored = [path for path in rest.split("\0") if path]

    def counterpart(path):
        """Gives the workspace's version of a path in a checkout, whether or not it exists, or else None."""
        if not isinstance(path, str) or not os.path.isabs(path):
            return None
        path = os.path.realpath(path)
        for checkout in checkouts:
            if inside(path, checkout):
                if any(inside(path, folder) for folder in ignored + [workspace]):
                    return None
                return workspace + path[len(checkout):]
        return None

    def path_hook(path):
        """Covers the folders that join sys.path or a package's __path__ later."""
        target = counterpart(path)
        if target is None:
            raise ImportError
        for hook in sys.path_hooks:
            if hook is not path_hook:
                try:
                    return hook(target)
                except ImportError:
                    pass
        return machinery.FileFinder(target)  # the workspace lacks it, so it holds nothing

    class Redirected:
        """Stands in for an installer's import hook, and moves what that finds."""

        def __init__(self, finder):
            self.finder = finder

        def __getattr__(self, name):
            return getattr(self.finder, name)

        def find_spec(self, name, path=None, target=None):
            spec = self.finder.find_spec(name, path, target)
            origin = spec and counterpart(spec.origin)
            if not origin:
                return spec
            from importlib.util import spec_from_file_location

            return spec_from_file_location(name, origin) if os.path.exists(origin) else None

    class Missing:
        """Python finds modules by listing folders. Asking for a missing one by name lets autosure see it."""

        @staticmethod
        def find_spec(name, path=None, target=None):
            for folder in path or sys.path:
                if isinstance(folder, str) and (not folder or inside(folder, workspace)):
                    for suffix in machinery.all_suffixes() + [""]:
                        os.path.exists(os.path.join(folder, name.rpartition(".")[2] + suffix))

    def leads_to_checkout(finder):
        """Tells an editable install's hook by the paths that it, or its module, holds."""
        module = sys.modules.get(getattr(finder, "__module__", None))
        for holder in (finder, module):
            for value in list(getattr(holder, "__dict__", {}).values()):
                if isinstance(value, dict) and value is not sys.modules:
                    if any(counterpart(path) for path in list(value.values())):
                        return True
        return False

    sys.path[:] = [counterpart(path) or path for path in sys.path]
    hooks = [finder for finder in sys.meta_path if hasattr(finder, "find_spec") and leads_to_checkout(finder)]
    sys.meta_path[:] = [Redirected(finder) if finder in hooks else finder for finder in sys.meta_path]
    sys.meta_path.append(Missing)
    sys.path_hooks.insert(0, path_hook)
    for path in list(sys.path_importer_cache):
        if counterpart(path):
            del sys.path_importer_cache[path]


def run_the_next_sitecustomize():
    """Runs the one that this file shadows, if there is one."""
    sys.path[:] = [path for path in sys.path if path != HERE]
    this = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError as error:
        sys.modules["sitecustomize"] = this
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise


if sys.version_info >= (3, 4):
    install()
    run_the_next_sitecustomize()
