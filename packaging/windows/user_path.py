"""Adds a folder to the user's PATH, or removes it: `user_path.py add|remove FOLDER`.

The installer runs this with the app's Python, because its own strings end at 1,024 characters.
"""

import sys


def without(path: str, folder: str) -> str:
    return ";".join(entry for entry in path.split(";") if _plain(entry) != _plain(folder))


def with_added(path: str, folder: str) -> str:
    """`without` undoes it to the letter."""
    if without(path, folder) != path:
        return path
    if not path:
        return folder
    return f"{path}{folder};" if path.endswith(";") else f"{path};{folder}"


def _plain(entry: str) -> str:
    return entry.strip('"').rstrip("\\").lower()


if sys.platform == "win32" and __name__ == "__main__":
    import winreg

    action, folder = sys.argv[1:]
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            before, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            before, kind = "", winreg.REG_EXPAND_SZ
        after = {"add": with_added, "remove": without}[action](before, folder)
        if after and after != before:
            winreg.SetValueEx(key, "Path", 0, kind, after)
        elif after != before:
            winreg.DeleteValue(key, "Path")
