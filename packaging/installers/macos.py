"""The app's bundle on macOS, and the disk image that holds it."""

import plistlib
import re
import shutil
from pathlib import Path

from installers import apple_signing
from installers.app import build_launcher
from installers.icons import icon
from installers.mach_o import check_loading, mach_o_in, thin
from installers.steps import BuildError, fresh, put, remove, run, say
from installers.target import MACOS, TITLE, VERSION, Target
from studio.bundled import APP_ID

_TEAM = f"{APP_ID}.team"
_ICON = "app.icns"
# macOS can refuse while it is still looking through the new files.
_TRIES = 3


def bundle_of(target: Target) -> Path:
    return target.work / "image" / f"{TITLE}.app"


def finish_app(target: Target, outside: dict[str, Path]) -> None:
    """`outside` goes by names alone. Here a library is found by its path, so each path is followed."""
    bundle = bundle_of(target)
    fresh(bundle.parent)
    contents = bundle / "Contents"
    resources, programs = contents / "Resources", contents / "MacOS"
    shutil.copytree(target.app, resources, symlinks=True)
    programs.mkdir()
    # The Dock and the menu bar take the app's name only for a program in this folder.
    interpreter = (resources / target.interpreter.relative_to(target.app)).rename(programs / TITLE)
    remove(resources / "python/bin")
    # Python looks for its libraries in ../lib. Files that are not programs can be signed only in Resources.
    (contents / "lib").symlink_to("Resources/python/lib")
    build_launcher(programs / "studio", TITLE)
    # Apple's icons leave a tenth of each side free.
    put(resources / _ICON, icon(1024, "ICNS", margin=0.1))
    put(contents / "Info.plist", plistlib.dumps(_description()))
    put(contents / "PkgInfo", "APPL????")
    for framework in list(resources.rglob("*.framework")):
        _restore_links(framework)
    for path in mach_o_in(bundle):
        thin(path)
    check_loading(bundle, interpreter)


def _restore_links(framework: Path) -> None:
    """A wheel cannot hold a framework's links, and without them codesign does not know it for one."""
    versions = framework / "Versions"
    remove(versions / "Current", framework / "Resources", framework / framework.stem)
    (versions / "Current").symlink_to("A")
    for name in (framework.stem, "Resources"):
        (framework / name).symlink_to(f"Versions/Current/{name}")


def _description() -> dict[str, object]:
    numbers = ".".join(re.findall(r"\d+", VERSION)[:3])
    return {
        "CFBundleDevelopmentRegion": "en",
        "CFBundleDisplayName": TITLE,
        "CFBundleExecutable": "studio",
        "CFBundleIconFile": _ICON,
        "CFBundleIdentifier": APP_ID,
        "CFBundleInfoDictionaryVersion": "6.0",
        "CFBundleName": TITLE,
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": numbers,
        "CFBundleVersion": numbers,
        "LSApplicationCategoryType": "public.app-category.productivity",
        "LSMinimumSystemVersion": MACOS,
        "NSHighResolutionCapable": True,
        "NSHumanReadableCopyright": f"Copyright The {TITLE} contributors",
        "NSLocalNetworkUsageDescription": "A team can use models and servers that you name on your network.",
        "NSPrincipalClass": "NSApplication",
        # A team may also be a .json file. For those the app is only offered, under "Open With".
        "CFBundleDocumentTypes": [
            {
                "CFBundleTypeName": name,
                "CFBundleTypeRole": "Editor",
                "LSHandlerRank": rank,
                "LSItemContentTypes": [kind],
            }
            for name, kind, rank in ((f"{TITLE} team", _TEAM, "Owner"), ("JSON", "public.json", "Alternate"))
        ],
        "UTExportedTypeDeclarations": [
            {
                "UTTypeConformsTo": ["public.json"],
                "UTTypeDescription": f"{TITLE} team",
                "UTTypeIconFile": _ICON,
                "UTTypeIdentifier": _TEAM,
                "UTTypeTagSpecification": {"public.filename-extension": ["studio"]},
            }
        ],
    }


def make_installers(target: Target) -> list[Path]:
    bundle, image = bundle_of(target), target.installer(".dmg")
    remove(applications := bundle.with_name("Applications"))
    applications.symlink_to("/Applications")
    with apple_signing.signer() as signer:
        say(f"Signing {signer.manner}")
        signer.sign_app(bundle)
        # The app gets a ticket of its own, or its first start would need a network.
        signer.notarise(bundle)
        say("Making the disk image")
        _make_image(bundle.parent, image)
        signer.sign_image(image)
        signer.notarise(image)
    return [image]


def _make_image(folder: Path, image: Path) -> None:
    for left in reversed(range(_TRIES)):
        try:
            run(
                *("hdiutil", "create", "-ov", "-volname", TITLE, "-fs", "HFS+", "-format", "ULMO"),
                *("-srcfolder", folder, image),
            )
            return
        except BuildError:
            if not left:
                raise
