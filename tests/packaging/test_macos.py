"""Apple's programs are stand-ins here, so this shows what they are asked, and not that they agree."""

import plistlib
import shutil
import struct
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from PIL import Image

from installers import licences, macos, target
from installers.steps import BuildError, put
from studio.bundled import APP_ID
from tests.support.systems import only_on

pytestmark = only_on("posix", "a bundle holds links")

ARM, INTEL = 0x0100000C, 0x01000007
QT = "PySide6/Qt/lib/QtCore.framework"
SIGNING = {"MACOS_CERTIFICATE": "a2V5", "MACOS_CERTIFICATE_PASSWORD": "hunter2"}
NOTARISING = {"APPLE_API_KEY": "a2V5", "APPLE_API_KEY_ID": "ID", "APPLE_API_ISSUER": "ISSUER"}
APPLE = f"""#!/bin/sh
(IFS='|'; echo "${{0##*/}}|$*") >>"${{0%/*}}/asked"
case "${{0##*/}} $*" in
"$FAILING"*) exit 1 ;;
"security list-keychains -d user") echo '    "/Users/a b/login.keychain-db"' ;;
"security find-identity"*) echo '  1) {"A" * 40} "Developer ID Application: Us (TEAM)"' ;;
"xcrun notarytool submit"*) echo "{{\\"id\\": \\"7\\", \\"status\\": \\"$VERDICT\\"}}" ;;
"xcrun notarytool log 7"*) echo "A library is not signed." ;;
esac
"""


def mach_o(*needs, search=None, processor=ARM):
    def command(kind, fields, text):
        size = (8 + len(fields) + 4 + len(text) + 8) // 8 * 8
        return (struct.pack("<3I", kind, size, 12 + len(fields)) + fields + text.encode()).ljust(size, b"\0")

    commands = [command(0xC, bytes(12), need) for need in ("/usr/lib/libSystem.B.dylib", *needs)]
    commands += [command(0x8000001C, b"", search)] if search else []
    body = b"".join(commands)
    return struct.pack("<8I", 0xFEEDFACF, processor, 0, 8, len(commands), len(body), 0, 0) + body


def universal(intel, arm):
    index = struct.pack(">12I", 0xCAFEBABE, 2, INTEL, 3, 4096, len(intel), 12, ARM, 0, 8192, len(arm), 12)
    return index.ljust(4096, b"\0") + intel.ljust(4096, b"\0") + arm


@pytest.fixture
def app(tmp_path, monkeypatch):
    """A stand-in for what the builder assembles."""
    monkeypatch.setattr(target, "ROOT", tmp_path)
    monkeypatch.setattr(target, "DIST", tmp_path)
    app = target.TARGETS["macos"]
    put(app.interpreter, mach_o("@rpath/libz.dylib", search="@loader_path/../lib"))
    put(app.prefix / "lib/libz.dylib", mach_o())
    qt = mach_o("@rpath/QtCore.framework/Versions/A/QtCore", search="@loader_path/Qt/lib")
    put(app.packages / "PySide6/QtCore.so", qt)
    put(app.packages / QT / "Versions/A/QtCore", universal(mach_o(processor=INTEL), mach_o()))
    for folder in ("Resources", "Versions/A/Resources"):
        put(app.packages / QT / folder / "Info.plist", "Qt's")
    put(app.app / licences.FILE, "Others")
    return app


@pytest.fixture
def asked(app, tmp_path, monkeypatch):
    """What Apple's programs have been asked, with each path cut to its last name."""
    macos.finish_app(app, {})
    for name in ("codesign", "ditto", "hdiutil", "security", "xcrun"):
        put(tmp_path / "apple" / name, APPLE).chmod(0o755)
    log = put(tmp_path / "apple/asked", "")
    for name, value in {"PATH": str(log.parent), "VERDICT": "Accepted", "FAILING": "nothing"}.items():
        monkeypatch.setenv(name, value)
    for name in SIGNING | NOTARISING:
        monkeypatch.setenv(name, "")
    monkeypatch.setattr("secrets.token_hex", lambda: "RANDOM")
    monkeypatch.setattr("tempfile.tempdir", str(put(tmp_path / "scratch/empty", "").parent))
    return lambda: [
        " ".join(Path(word).name for word in line.split("|")).replace(app.installer("").name, "image")
        for line in log.read_text().splitlines()
    ]


def give(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


def test_the_bundle_describes_itself_and_holds_whole_frameworks(app):
    macos.finish_app(app, {})
    contents = macos.bundle_of(app) / "Contents"
    about = plistlib.loads((contents / "Info.plist").read_bytes())
    assert (about["CFBundleIdentifier"], about["CFBundleName"]) == (APP_ID, "Supervisor Studio")
    assert sorted(path.name for path in contents.glob("MacOS/*")) == [
        "Supervisor Studio",
        about["CFBundleExecutable"],
    ]
    assert Image.open(contents / "Resources" / about["CFBundleIconFile"]).size == (1024, 1024)
    (team,) = about["UTExportedTypeDeclarations"]
    assert team["UTTypeTagSpecification"] == {"public.filename-extension": ["studio"]}
    ranks = {kind["LSItemContentTypes"][0]: kind["LSHandlerRank"] for kind in about["CFBundleDocumentTypes"]}
    assert ranks == {team["UTTypeIdentifier"]: "Owner", "public.json": "Alternate"}
    framework = contents / f"lib/python{target.PYTHON}/site-packages" / QT
    assert [path.name for path in framework.iterdir() if not path.is_symlink()] == ["Versions"]
    assert (framework / "QtCore").read_bytes() == mach_o()
    assert (framework / "Resources/Info.plist").read_text() == "Qt's"
    assert all(plistlib.loads((target.PACKAGING / "macos/entitlements.plist").read_bytes()).values())


@only_on("linux", "its Python stands in for the app's, and macOS's own is a framework")
def test_python_finds_its_library_and_the_app_from_inside_the_bundle(app):
    macos.finish_app(app, {})
    contents = macos.bundle_of(app) / "Contents"
    (contents / "MacOS/Supervisor Studio").unlink()
    shutil.copy(Path(sys.executable).resolve(), contents / "MacOS/Supervisor Studio")
    library = contents / "lib" / Path(sysconfig.get_path("stdlib")).name
    library.mkdir(exist_ok=True)
    for part in Path(sysconfig.get_path("stdlib")).iterdir():
        if part.name != "site-packages":
            (library / part.name).symlink_to(part)
    put(library / "studio/bundled.py", (Path(__file__).parents[2] / "studio/bundled.py").read_bytes())
    put(library / "studio/__main__.py", "import sys\nfrom .bundled import APP\nprint(APP, *sys.argv[1:])")
    shared = {"LD_LIBRARY_PATH": str(Path(sys.base_prefix, "lib"))}
    said = subprocess.check_output([contents / "MacOS/studio", "doctor"], text=True, env=shared)
    assert said == f"{contents / 'Resources'} doctor\n"


@pytest.mark.parametrize(
    ("library", "complaint"),
    [
        (mach_o("/opt/homebrew/lib/libz.dylib"), "loads /opt/homebrew/lib/libz.dylib"),
        (mach_o("@loader_path/libz.dylib"), "loads @loader_path/libz.dylib"),
        (mach_o("@rpath/QtCore.so"), "loads @rpath/QtCore.so"),
        (mach_o(processor=INTEL), "is not for Apple silicon"),
    ],
    ids=["outside", "not beside it", "not searched", "intel"],
)
def test_a_library_that_another_mac_could_not_load_stops_the_build(app, library, complaint):
    put(app.packages / "odd.so", library)
    with pytest.raises(BuildError, match=f"odd.so {complaint}"):
        macos.finish_app(app, {})


def signing(who):
    start = f"codesign --force --sign {who} --options runtime"
    return [
        f"{start} libz.dylib QtCore.so QtCore.framework",
        f"{start} --entitlements entitlements.plist --identifier {APP_ID} Supervisor Studio",
        f"{start} --entitlements entitlements.plist Supervisor Studio.app",
        "codesign --verify --deep --strict Supervisor Studio.app",
    ]


PACKING = "hdiutil create -ov -volname Supervisor Studio -fs HFS+ -format ULMO -srcfolder image image.dmg"
TIDYING = [
    "security list-keychains -d user -s login.keychain-db",
    "security delete-keychain signing.keychain-db",
]


def test_without_credentials_the_app_is_signed_ad_hoc(app, asked):
    assert macos.make_installers(app) == [app.installer(".dmg")]
    assert asked() == [*signing("-"), PACKING]
    assert macos.bundle_of(app).with_name("Applications").readlink() == Path("/Applications")


def test_with_credentials_the_app_and_then_its_image_are_signed_and_notarised(app, asked, monkeypatch):
    give(monkeypatch, SIGNING | NOTARISING)
    macos.make_installers(app)
    who = f"{'A' * 40} --keychain signing.keychain-db --timestamp"
    account = "--key key.p8 --key-id ID --issuer ISSUER --wait --timeout 1h --output-format json"
    assert asked() == [
        "security list-keychains -d user",
        "security create-keychain -p RANDOM signing.keychain-db",
        "security list-keychains -d user -s signing.keychain-db login.keychain-db",
        "security unlock-keychain -p RANDOM signing.keychain-db",
        "security set-keychain-settings signing.keychain-db",
        "security import certificate.p12 -k signing.keychain-db -P hunter2 -T codesign",
        "security set-key-partition-list -S apple-tool:,apple: -s -k RANDOM signing.keychain-db",
        "security find-identity -v -p codesigning signing.keychain-db",
        *signing(who),
        "ditto -c -k --keepParent Supervisor Studio.app app.zip",
        f"xcrun notarytool submit app.zip {account}",
        "xcrun stapler staple Supervisor Studio.app",
        PACKING,
        f"codesign --force --sign {who} --identifier {APP_ID}.image image.dmg",
        f"xcrun notarytool submit image.dmg {account}",
        "xcrun stapler staple image.dmg",
        *TIDYING,
    ]


@pytest.mark.parametrize(
    ("trouble", "complaint"),
    [
        ({"VERDICT": "Invalid"}, "did not notarise Supervisor Studio.app.\nA library is not signed."),
        ({"FAILING": "security import"}, "security failed"),
        ({"FAILING": "hdiutil"}, "hdiutil failed"),
    ],
)
def test_a_failure_leaves_no_key_and_shows_no_password(app, asked, monkeypatch, capfd, trouble, complaint):
    give(monkeypatch, SIGNING | NOTARISING | trouble)
    with pytest.raises(BuildError, match=complaint) as caught:
        macos.make_installers(app)
    assert asked()[-2:] == TIDYING
    assert [path.name for path in target.ROOT.glob("scratch/*")] == ["empty"]
    assert "hunter2" not in f"{caught.value}{capfd.readouterr()}"


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [({"MACOS_CERTIFICATE": "a2V5"}, "needs MACOS_CERTIFICATE_PASSWORD"), (NOTARISING, "only a signed app")],
)
def test_some_of_the_credentials_are_not_taken_for_none(app, asked, monkeypatch, variables, complaint):
    give(monkeypatch, variables)
    with pytest.raises(BuildError, match=complaint):
        macos.make_installers(app)
    assert asked() == []
